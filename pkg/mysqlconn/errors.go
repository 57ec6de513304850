package mysqlconn

import (
	"errors"
	"fmt"

	protocol "github.com/go-mysql-org/go-mysql/mysql"
	"github.com/go-sql-driver/mysql"

	"github.com/binsync/binsync/pkg/fault"
)

// Code returns the server's error number, or 0 if err did not come from a server. The numbers are
// named in go-mysql's mysql package.
func Code(err error) uint16 {
	if e, ok := errors.AsType[*mysql.MySQLError](err); ok {
		return e.Number
	}
	if e, ok := errors.AsType[*protocol.MyError](err); ok {
		return e.Code
	}
	return 0
}

// Explain names the server in err, and turns denied access into a halt with its remedy.
func (e Endpoint) Explain(err error) error {
	if _, explained := fault.As(err); err == nil || explained {
		return err
	}
	switch Code(err) {
	case protocol.ER_ACCESS_DENIED_ERROR, protocol.ER_ACCESS_DENIED_NO_PASSWORD_ERROR, protocol.ER_HOST_NOT_PRIVILEGED:
		return fault.Halt(fmt.Sprintf("%s refused the login of user %q", e, e.User),
			"correct the user or password in its url, or allow that account from this host")
	case protocol.ER_DBACCESS_DENIED_ERROR, protocol.ER_TABLEACCESS_DENIED_ERROR,
		protocol.ER_COLUMNACCESS_DENIED_ERROR, protocol.ER_SPECIFIC_ACCESS_DENIED_ERROR:
		return fault.Halt(fmt.Sprintf("%s: %v", e, err), "run `binsync check`, which prints the missing GRANT statements")
	}
	return fmt.Errorf("%s: %w", e, err)
}
