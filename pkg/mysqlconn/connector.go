package mysqlconn

import (
	"context"
	"database/sql/driver"
	"errors"
	"fmt"

	"github.com/go-sql-driver/mysql"
)

// connector bounds the handshake too, which the driver's own timeout does not.
type connector struct{ cfg *mysql.Config }

func (c connector) Connect(ctx context.Context) (driver.Conn, error) {
	inner, err := mysql.NewConnector(c.cfg)
	if err != nil {
		return nil, err
	}
	bounded, cancel := context.WithTimeout(ctx, connectTimeout)
	defer cancel()
	conn, err := inner.Connect(bounded)
	if errors.Is(err, context.DeadlineExceeded) && ctx.Err() == nil {
		return nil, fmt.Errorf("%s did not answer within %s", c.cfg.Addr, connectTimeout)
	}
	return conn, err
}

func (connector) Driver() driver.Driver { return mysql.MySQLDriver{} }
