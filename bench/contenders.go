package main

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"

	"github.com/binsync/binsync/internal/localdb"
)

// job is a binsync config with no state yet.
type job struct {
	*lab
	config    string
	databases []string
}

// addresses are where contenders reach the two servers.
type addresses struct{ source, target string }

func (l *lab) direct() addresses { return addresses{l.source.Addr, l.target.Addr} }

func (l *lab) newJob(d dataset, via addresses) *job {
	j := &job{lab: l, config: filepath.Join(must(os.MkdirTemp(l.dir, "job-")), "binsync.yaml"), databases: shardNames("binsync", d.shards)}
	var text strings.Builder
	tls := map[bool]string{true: ", tls: {mode: required}"}[d.tls]
	fmt.Fprintf(&text, "name: bench\nstate_dir: state\nsources:\n  - {name: old, url: 'mysql://root:${SOURCE_PASSWORD}@%s/%s'%s}\ntargets:\n", via.source, sourceDB, tls)
	for _, database := range j.databases {
		fmt.Fprintf(&text, "  - {name: %s, url: 'mysql://root:${TARGET_PASSWORD}@%s/%s'%s}\n", database, via.target, database, tls)
	}
	text.WriteString("tables:\n")
	for _, t := range d.tables {
		fmt.Fprintf(&text, "  - {name: %s, %s}\n", t.name, t.rule)
	}
	if *tuning != "" {
		fmt.Fprintf(&text, "tuning: %s\n", *tuning)
	}
	check(os.WriteFile(j.config, []byte(text.String()), 0o600))
	return j
}

func (j *job) command(args ...string) *process {
	return j.start(*binsyncPath, append(args, "-c", j.config)...)
}

// Lines that the peers log.
const (
	spiritCopied      = "Copy complete; entering continuous sync"
	spiritChecksummed = "continuous checksum pass complete"
	ghostferryCopied  = "data copy is complete"
)

func dsn(server *localdb.Server, database string) string {
	return fmt.Sprintf("root:%s@tcp(%s)/%s?tls=false", string(server.Endpoint("").Password), server.Addr, database)
}

func (l *lab) startSpirit(database string) *process {
	return l.start(*spiritPath, "sync", "--source-dsn", dsn(l.source, sourceDB), "--target-dsn", dsn(l.target, database),
		"--defer-secondary-indexes", "--flush-interval", "1s")
}

func (l *lab) startGhostferry(database string) *process {
	server := func(s *localdb.Server) string {
		host, port, err := net.SplitHostPort(s.Addr)
		check(err)
		return fmt.Sprintf(`{"Host": %q, "Port": %s, "User": "root", "Pass": %q, "Collation": "utf8mb4_0900_ai_ci", "Params": {"charset": "utf8mb4"}}`,
			host, port, string(s.Endpoint("").Password))
	}
	path := filepath.Join(l.dir, "ghostferry.json")
	check(os.WriteFile(path, fmt.Appendf(nil, `{"Source": %s, "Target": %s,
		"Databases": {"Whitelist": [%q], "Rewrites": {%[3]q: %q}}, "SkipTargetVerification": true, "LogLevel": "info",
		"ControlServerConfig": {"Enabled": false, "ServerBindAddr": "127.0.0.1:0"}}`, server(l.source), server(l.target), sourceDB, database), 0o600))
	return l.start(*ghostferryPath, path)
}

// replicate makes the target a replica that applies the source's changes to database. Its threads
// are stopped.
func (l *lab) replicate(database string) {
	host, port, err := net.SplitHostPort(l.source.Addr)
	check(err)
	position := "SELECT LOCAL ->> '$.binary_log_%s' FROM performance_schema.log_status"
	l.exec(l.target.DB(),
		fmt.Sprintf("CHANGE REPLICATION SOURCE TO SOURCE_HOST='%s', SOURCE_PORT=%s, SOURCE_USER='root', SOURCE_PASSWORD='%s', GET_SOURCE_PUBLIC_KEY=1, SOURCE_LOG_FILE='%s', SOURCE_LOG_POS=%d",
			host, port, string(l.source.Endpoint("").Password),
			scalar[string](l, l.source.DB(), fmt.Sprintf(position, "file")), scalar[int64](l, l.source.DB(), fmt.Sprintf(position, "position"))),
		fmt.Sprintf("CHANGE REPLICATION FILTER REPLICATE_REWRITE_DB=((%s, %s))", sourceDB, database))
}
