package e2e

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/binsync/binsync/e2e/rig"
	"github.com/binsync/binsync/internal/localdb"
)

type identity struct {
	cert *x509.Certificate
	key  *rsa.PrivateKey
}

// issue writes dir/name.pem and dir/name.key, signed by issuer or, as a CA, by itself.
func issue(t *testing.T, dir, name string, issuer *identity) *identity {
	t.Helper()
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	must(t, err)
	own := &identity{key: key, cert: &x509.Certificate{
		Subject: pkix.Name{CommonName: name}, NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().Add(time.Hour),
		IsCA: issuer == nil, BasicConstraintsValid: true, IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)},
	}}
	if issuer == nil {
		issuer = own
	}
	der, err := x509.CreateCertificate(rand.Reader, own.cert, issuer.cert, &key.PublicKey, issuer.key)
	must(t, err)
	for suffix, block := range map[string]*pem.Block{
		".pem": {Type: "CERTIFICATE", Bytes: der}, ".key": {Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)},
	} {
		must(t, os.WriteFile(filepath.Join(dir, name+suffix), pem.EncodeToMemory(block), 0o600))
	}
	return own
}

// connectBy adds settings to every server of the config, and takes the password from a file.
func connectBy(j *rig.Job, settings string) {
	j.Edit = func(config string) string {
		return regexp.MustCompile(`:\$\{DB_PASSWORD\}(.*)`).ReplaceAllString(config, "$1\n    password_file: password\n    "+settings)
	}
}

// One server is source and target, and insists on a client certificate, so every connection proves the settings.
func TestTLSSocketsAndPasswordFiles(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	ca := issue(t, dir, "ca", nil)
	issue(t, dir, "server", ca)
	issue(t, dir, "client", ca)
	issue(t, dir, "stranger", nil)
	server := rig.Private(t, "", true, "--ssl-ca="+dir+"/ca.pem", "--ssl-cert="+dir+"/server.pem", "--ssl-key="+dir+"/server.key")
	j := ordersJob(t, rig.Options{Source: server, Targets: []*localdb.Server{server}})
	must(t, os.WriteFile(filepath.Join(j.Dir, "password"), []byte(rig.Password+"\r\n"), 0o600))
	demand := func(what string) {
		j.Source.Admin(fmt.Sprintf("ALTER USER %s, %s REQUIRE %s", j.Source.User, j.Targets[0].User, what))
	}
	syncs := func(settings string) {
		t.Helper()
		connectBy(j, settings)
		j.Source.Exec("UPDATE orders SET customer_id = customer_id + 1")
		j.Once()
		j.Same("orders", rig.Mod("customer_id"))
	}
	tls := func(ca, more string) string {
		return fmt.Sprintf("tls: {ca: %s/%s.pem, cert: %[1]s/client.pem, key: %[1]s/client.key, %[3]s}", dir, ca, more)
	}

	if !strings.Contains(j.Source.Value("SELECT @@tls_version"), "1.2") { // MySQL 5.7 built with yaSSL
		connectBy(j, "tls: {mode: preferred}")
		j.Run("run").Expect(3, "needs TLS 1.2")
		syncs("tls: {mode: disabled}")
		return
	}
	demand("X509")
	for settings, message := range map[string]string{
		"tls: {mode: required}":                  "refused the login",
		tls("stranger", ""):                      "unknown authority",
		tls("stranger", "mode: verify_ca"):       "unknown authority",
		tls("ca", "server_name: db.example.com"): "tls.server_name",
	} {
		connectBy(j, settings)
		j.Run("run").Expect(3, message)
	}
	syncs(tls("ca", ""))
	syncs(tls("ca", "mode: verify_ca, server_name: db.example.com"))
	demand("SSL")
	syncs("tls: {mode: preferred}")

	demand("NONE")
	closed := closedPort(t)
	j.Source.Addr, j.Targets[0].Addr, j.Targets[1].Addr = closed, closed, closed
	syncs("socket: " + filepath.Join(server.DataDir(), "mysqld.sock"))
	j.Must("recopy")
	j.Once()
	j.Same("orders", rig.Mod("customer_id"))
}
