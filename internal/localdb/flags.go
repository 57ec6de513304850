package localdb

import (
	"fmt"
	"os"
	"path/filepath"
)

// baseFlags are those that initialising and serving share.
func baseFlags(b Binary, dataDir string) []string {
	flags := []string{
		"--no-defaults", // must come first
		"--basedir=" + b.baseDir(),
		"--datadir=" + dataDir,
		"--innodb-buffer-pool-size=64M",
		"--innodb-log-file-size=16M",
		"--loose-innodb-use-native-aio=OFF", // many servers at once would exhaust the kernel's slots
	}
	if b.Version != "5.7" && b.Version != MariaDB {
		flags[4] = "--loose-innodb-redo-log-capacity=32M"
	}
	if os.Geteuid() == 0 {
		flags = append(flags, "--user=root")
	}
	return flags
}

// flags leave everything that replication can observe at the server's default.
func (s *Server) flags(port int) []string {
	o := s.options
	flags := append(baseFlags(o.Binary, s.DataDir()),
		"--bind-address=127.0.0.1",
		fmt.Sprint("--port=", port),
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
	if o.GTID && o.Binary.Version != MariaDB {
		flags = append(flags, "--gtid-mode=ON", "--enforce-gtid-consistency=ON")
	}
	if !o.Durable {
		flags = append(flags, "--sync-binlog=0", "--innodb-flush-log-at-trx-commit=2", "--innodb-doublewrite=OFF", "--loose-innodb-flush-method=nosync")
	}
	return append(flags, o.Flags...)
}
