// Package grants tells which privileges an account lacks, as the statements that give them.
package grants

import (
	"context"
	"database/sql"
	"fmt"
	"slices"
	"strings"

	"github.com/binsync/binsync/pkg/mysqlconn"
	"github.com/binsync/binsync/pkg/schema"
)

// Need is a set of privileges on one database, or global ones if Database is empty.
type Need struct {
	Database   string
	Privileges []string
}

// Account is what the connected user may do, through its active roles too.
type Account struct {
	name     string
	grants   []grant
	foldCase bool
}

// Read asks the server about the connected user.
func Read(ctx context.Context, db *sql.DB, server mysqlconn.Server) (*Account, error) {
	var user string
	if err := db.QueryRowContext(ctx, "SELECT CURRENT_USER()").Scan(&user); err != nil {
		return nil, err
	}
	rows, err := mysqlconn.Strings(ctx, db, "SHOW GRANTS")
	if err != nil {
		return nil, err
	}
	at := strings.LastIndex(user, "@")
	account := &Account{name: quote(user[:at]) + "@" + quote(user[at+1:]), foldCase: server.LowerCaseNames}
	for _, row := range rows {
		if g, ok := parse(row[0]); ok {
			account.grants = append(account.grants, g)
		}
	}
	return account, nil
}

func quote(text string) string {
	return "'" + strings.NewReplacer(`'`, `''`, `\`, `\\`).Replace(text) + "'"
}

// Has reports whether the privilege holds on the table. An empty table name asks about the whole
// database, an empty database name about the server.
func (a *Account) Has(privilege string, on schema.Name) bool {
	var global, revoked bool
	for _, g := range a.grants {
		switch {
		case !g.includes(privilege):
		case g.database == "":
			global = true
		case on.DB == "":
		case g.revoke:
			revoked = revoked || a.same(g.database, on.DB)
		case g.table != "":
			if a.same(g.database, on.DB) && a.same(g.table, on.Table) {
				return true
			}
		case g.matches(on.DB, a.foldCase):
			return true
		}
	}
	return global && !revoked
}

func (a *Account) same(x, y string) bool { return x == y || a.foldCase && strings.EqualFold(x, y) }

// Missing returns the GRANT statements that meet the needs; none if they are met.
func (a *Account) Missing(needs ...Need) []string {
	var statements []string
	for _, need := range needs {
		lacking := slices.DeleteFunc(slices.Clone(need.Privileges), func(privilege string) bool {
			return a.Has(privilege, schema.Name{DB: need.Database})
		})
		if len(lacking) == 0 {
			continue
		}
		object := "*"
		if need.Database != "" {
			object = schema.Quote(a.pattern(need.Database))
		}
		statement := fmt.Sprintf("GRANT %s ON %s.* TO %s;", strings.Join(lacking, ", "), object, a.name)
		if !slices.Contains(statements, statement) {
			statements = append(statements, statement)
		}
	}
	return statements
}

// pattern is what to grant on. A server applies only the closest pattern that matches a database,
// so a new, closer one would hide the privileges that the account has under the old one.
func (a *Account) pattern(database string) string {
	closest := ""
	for _, g := range a.grants {
		if g.database != "" && g.table == "" && !g.revoke && len(g.database) > len(closest) && g.matches(database, a.foldCase) {
			closest = g.database
		}
	}
	if closest == "" {
		return database
	}
	return closest
}
