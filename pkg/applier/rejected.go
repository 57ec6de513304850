package applier

import (
	protocol "github.com/go-mysql-org/go-mysql/mysql"

	"github.com/binsync/binsync/pkg/mysqlconn"
)

const (
	mariaDBConnectionKilled = 1927
	diskFullNoWait          = 3675
)

// Rejected reports whether a server refused a statement for what it says, and would do so again.
func Rejected(err error) bool {
	switch mysqlconn.Code(err) {
	case 0, protocol.ER_LOCK_WAIT_TIMEOUT, protocol.ER_LOCK_DEADLOCK, protocol.ER_QUERY_INTERRUPTED, protocol.ER_SERVER_SHUTDOWN,
		protocol.ER_OPTION_PREVENTS_STATEMENT, protocol.ER_READ_ONLY_MODE, protocol.ER_DISK_FULL, protocol.ER_RECORD_FILE_FULL,
		protocol.ER_GET_ERRNO, protocol.ER_OUT_OF_RESOURCES, mariaDBConnectionKilled, diskFullNoWait,
		protocol.ER_TABLEACCESS_DENIED_ERROR, protocol.ER_DBACCESS_DENIED_ERROR: // these two have their own remedy
		return false
	}
	return true
}
