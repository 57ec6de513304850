package localdb

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
)

// baseFlags are those that initialising and serving share.
func baseFlags(b Binary, dataDir string) []string {
	redo := "--loose-innodb-redo-log-capacity=32M"
	if b.Version == "5.7" || b.Version == MariaDB {
		redo = "--innodb-log-file-size=16M"
	}
	flags := []string{
		"--no-defaults", // must come first
		"--basedir=" + b.baseDir(),
		"--datadir=" + dataDir,
		"--innodb-buffer-pool-size=64M",
		redo,
		"--loose-innodb-use-native-aio=OFF", // many servers at once would exhaust the kernel's slots
	}
	if os.Geteuid() == 0 {
		flags = append(flags, "--user=root")
	}
	return flags
}

// flags leave everything that replication can observe at the server's default.
func (s *Server) flags() []string {
	o := s.options
	host, port, _ := net.SplitHostPort(s.Addr)
	flags := append(baseFlags(o.Binary, s.DataDir()),
		"--bind-address="+host,
		"--port="+port,
		"--socket=mysqld.sock", // relative to the data directory, whose path may be too long for a socket
		"--pid-file="+s.pidFile(),
		"--log-error="+s.logFile(),
		"--init-file="+s.initFile(),
		"--tmpdir="+s.dir,
		"--secure-file-priv="+filepath.Join(s.dir, "files"),
		"--skip-name-resolve",
		"--loose-mysqlx=OFF",
		"--max-connections=1000",
		fmt.Sprint("--server-id=", s.id),
		"--log-bin=binlog",
		"--binlog-format=ROW",
	)
	if o.Binary.Version != MariaDB {
		mode := "OFF" // said outright, since 9.6 has them on by default
		if o.GTID {
			mode = "ON"
		}
		flags = append(flags, "--gtid-mode="+mode, "--enforce-gtid-consistency="+mode)
	}
	if o.Binary.Version == "5.7" { // conda-forge's build looks in the wrong place
		flags = append(flags, "--plugin-dir="+filepath.Join(o.Binary.baseDir(), "lib", "plugin"))
	}
	if !o.Durable {
		flags = append(flags, "--sync-binlog=0", "--innodb-flush-log-at-trx-commit=2", "--innodb-doublewrite=OFF", "--loose-innodb-flush-method=nosync")
	}
	return append(flags, o.Flags...)
}
