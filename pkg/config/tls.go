package config

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"os"

	"github.com/binsync/binsync/pkg/mysqlconn"
)

// TLS says how a connection is encrypted. The modes are the mysql client's.
type TLS struct {
	Mode       string `mapstructure:"mode"`
	CA         string `mapstructure:"ca"`
	Cert       string `mapstructure:"cert"`
	Key        string `mapstructure:"key"`
	ServerName string `mapstructure:"server_name"`
}

const (
	tlsDisabled       = "disabled"
	tlsPreferred      = "preferred"
	tlsRequired       = "required"
	tlsVerifyCA       = "verify_ca"
	tlsVerifyIdentity = "verify_identity"

	tlsRemedy = "mode is disabled, preferred, required, verify_ca or verify_identity; ca, cert and key are PEM files"
)

func (t TLS) mode(local bool) string {
	switch {
	case t.Mode != "":
		return t.Mode
	case t.CA != "" || t.ServerName != "":
		return tlsVerifyIdentity
	case t.Cert != "" || t.Key != "":
		return tlsRequired
	case local:
		return tlsDisabled
	default:
		return tlsPreferred
	}
}

func (c *Config) secure(ep *mysqlconn.Endpoint, t TLS) error {
	host := "localhost"
	if ep.Network == "tcp" {
		host, _, _ = net.SplitHostPort(ep.Address)
	}
	conf := &tls.Config{MinVersion: tls.VersionTLS12, ServerName: host}
	if t.ServerName != "" {
		conf.ServerName = t.ServerName
	}
	if err := c.loadCertificates(conf, t); err != nil {
		return err
	}
	switch mode := t.mode(host == "localhost" || net.ParseIP(host).IsLoopback()); mode {
	case tlsDisabled, tlsPreferred, tlsRequired:
		if t.CA != "" {
			return fmt.Errorf("mode %s would ignore the ca", mode)
		}
		if mode == tlsDisabled {
			return nil
		}
		conf.InsecureSkipVerify = true
		ep.TLSOptional = mode == tlsPreferred
	case tlsVerifyCA:
		if t.CA == "" {
			return errors.New("mode verify_ca needs a ca")
		}
		conf.InsecureSkipVerify = true
		conf.VerifyConnection = verifyChain(conf.RootCAs)
	case tlsVerifyIdentity:
	default:
		return fmt.Errorf("unknown mode %q", mode)
	}
	ep.TLS = conf
	return nil
}

func (c *Config) loadCertificates(conf *tls.Config, t TLS) error {
	if t.CA != "" {
		pem, err := os.ReadFile(c.Path(t.CA))
		if err != nil {
			return err
		}
		conf.RootCAs = x509.NewCertPool()
		if !conf.RootCAs.AppendCertsFromPEM(pem) {
			return fmt.Errorf("%s holds no certificate", t.CA)
		}
	}
	if (t.Cert == "") != (t.Key == "") {
		return errors.New("cert and key go together")
	}
	if t.Cert != "" {
		pair, err := tls.LoadX509KeyPair(c.Path(t.Cert), c.Path(t.Key))
		if err != nil {
			return err
		}
		conf.Certificates = []tls.Certificate{pair}
	}
	return nil
}

// verifyChain checks the issuer but not the host name, which the certificates
// that MySQL generates for itself do not carry.
func verifyChain(roots *x509.CertPool) func(tls.ConnectionState) error {
	return func(state tls.ConnectionState) error {
		options := x509.VerifyOptions{Roots: roots, Intermediates: x509.NewCertPool()}
		for _, cert := range state.PeerCertificates[1:] {
			options.Intermediates.AddCert(cert)
		}
		if _, err := state.PeerCertificates[0].Verify(options); err != nil {
			return &tls.CertificateVerificationError{UnverifiedCertificates: state.PeerCertificates, Err: err}
		}
		return nil
	}
}
