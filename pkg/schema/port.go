package schema

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/binsync/binsync/pkg/fault"
	"github.com/binsync/binsync/pkg/mysqlconn"
	"github.com/binsync/binsync/pkg/sqltoken"
)

// The first MySQL versions with each feature.
const (
	mysql8            = 80000
	mysqlExpressions  = 80013
	mysqlChecks       = 80016
	mysqlHiddenColumn = 80023
	mysqlVector       = 90000
)

// Transactional reports whether the table's engine can roll back.
func (t *Table) Transactional() bool {
	return slices.Contains([]string{"INNODB", "ROCKSDB", "TOKUDB"}, strings.ToUpper(t.Engine))
}

// port respells the outline for a server, and drops what that server lacks if no stored value depends on it.
func (o *outline) port(t *Table, server mysqlconn.Server) error {
	mysqlFrom := func(version int) bool { return !server.MariaDB && server.Number >= version }
	var problems []error
	for i := range o.columns {
		if missing := lacks(server, t.Columns[i]); missing != "" {
			problems = append(problems, fault.Halt(
				fmt.Sprintf("column %s of %s needs %s, which server version %s lacks", t.Columns[i].Name, t.Name, missing, server.Version),
				"use a target that has it, or create the target table yourself with a column that holds the same values"))
		}
		o.columns[i].port(t.Columns[i], server)
	}
	for i := range o.indexes {
		index := o.indexes[i].shown()
		if o.indexes[i].hidden() && (server.MariaDB || mysqlFrom(mysql8)) {
			index.tail = words(index.tail, visibility(true, server.MariaDB))
		}
		o.indexes[i] = index
	}
	if !mysqlFrom(mysqlExpressions) {
		o.indexes = slices.DeleteFunc(o.indexes, func(index indexClause) bool {
			return slices.ContainsFunc(index.parts, func(part string) bool { return strings.HasPrefix(part, "(") })
		})
	}
	if !mysqlFrom(mysqlChecks) {
		o.checks = slices.DeleteFunc(o.checks, func(check clause) bool { return !server.MariaDB || hasWord(check.text, "ENFORCED") })
	}
	if server.MariaDB {
		for i := range o.checks {
			o.checks[i].text = withoutIntroducers(o.checks[i].text)
		}
	}
	o.portOptions(t, server)
	return errors.Join(problems...)
}

func (o *outline) portOptions(t *Table, server mysqlconn.Server) {
	if !hasCollation(server, o.option("COLLATE")) {
		// Every column names its own collation, so this one matters only to columns added later.
		charset := charsetOf(o.option("COLLATE"))
		o.dropOptions("COLLATE")
		o.options = append(o.options, clause{"COLLATE", charset + "_general_ci"})
	}
	if !t.Transactional() {
		// A write and its ledger entry have to commit together.
		o.dropOptions("ENGINE", "ROW_FORMAT", "PAGE_CHECKSUM", "TRANSACTIONAL", "KEY_BLOCK_SIZE")
		o.options = slices.Insert(o.options, 0, clause{"ENGINE", "InnoDB"})
		o.partitions = sqltoken.Replace(o.partitions, sqltoken.Mode{}, func(c *sqltoken.Cursor, _ sqltoken.Token) string {
			if c.Accept("ENGINE", "=") {
				c.Next()
			}
			return ""
		})
	}
	if server.MariaDB {
		o.dropOptions("COMPRESSION", "AUTOEXTEND_SIZE", "ENGINE_ATTRIBUTE", "SECONDARY_ENGINE_ATTRIBUTE")
	} else {
		o.periods = nil
		o.dropOptions("`PAGE_COMPRESSED`", "`PAGE_COMPRESSION_LEVEL`", "PAGE_CHECKSUM", "TRANSACTIONAL")
	}
	o.dropOptions("SECONDARY_ENGINE", "SECONDARY_LOAD")
}

func (c *columnClause) port(column Column, server mysqlconn.Server) {
	edit := func(change func(string) string) { c.lead, c.tail = change(c.lead), change(c.tail) }
	if column.DataType == "geometrycollection" {
		c.typ = column.DataType
	}
	if server.MariaDB || server.Number < mysql8 {
		edit(func(sql string) string {
			return sqltoken.Replace(sql, sqltoken.Mode{}, func(c *sqltoken.Cursor, _ sqltoken.Token) string {
				if c.Accept("SRID") {
					c.Next()
				}
				return ""
			})
		})
	}
	if server.MariaDB {
		if column.Generated {
			edit(withoutNullability)
		}
		edit(withoutIntroducers)
		c.initial = withoutIntroducers(c.initial)
		return
	}
	edit(func(sql string) string { return without(sql, "COMPRESSED") })
	if server.Number < mysqlHiddenColumn {
		edit(func(sql string) string { return without(sql, "INVISIBLE") })
	}
	isLarge := strings.HasSuffix(column.DataType, "text") || strings.HasSuffix(column.DataType, "blob")
	if isLarge && column.Default != "" && !strings.HasPrefix(c.initial, "(") {
		c.initial = "(" + c.initial + ")"
	}
	if server.Number < mysqlExpressions && strings.HasPrefix(c.initial, "(") {
		c.initial = ""
	}
}

// withoutIntroducers serves MariaDB, which garbles a non-ASCII literal that has one when it stores an expression.
func withoutIntroducers(sql string) string {
	return sqltoken.Replace(sql, sqltoken.Mode{}, func(c *sqltoken.Cursor, _ sqltoken.Token) string {
		if ahead := *c; ahead.AcceptAny("_utf8mb4", "_utf8mb3", "_utf8") && ahead.Peek().Kind == sqltoken.String {
			c.Next()
		}
		return ""
	})
}

// withoutNullability serves MariaDB, whose generated columns are always nullable.
func withoutNullability(sql string) string {
	c := read(sql)
	c.SkipTo("VIRTUAL", "STORED")
	c.Next()
	head := c.Since(0)
	c.Accept("NOT")
	c.Accept("NULL")
	return words(head, c.Rest())
}

// without removes keywords outside parentheses.
func without(sql string, keywords ...string) string {
	var kept []string
	for c := read(sql); !c.Done(); c.Next() {
		start := c.Peek().Start
		c.SkipTo(keywords...)
		kept = append(kept, c.Since(start))
	}
	return words(kept...)
}

// lacks names what a server would need to hold the column.
func lacks(server mysqlconn.Server, c Column) string {
	switch {
	case !hasCollation(server, c.Collation):
		return "the collation " + c.Collation
	case c.Kind == JSON && server.MariaDB:
		return "MySQL's binary JSON type"
	case slices.Contains([]string{"uuid", "inet4", "inet6"}, c.DataType) && !server.MariaDB,
		c.DataType == "vector" && !server.MariaDB && server.Number < mysqlVector:
		return "the type " + c.Type
	}
	return ""
}

func hasCollation(server mysqlconn.Server, collation string) bool {
	const mariaDBAliases = 110405
	switch {
	case strings.Contains(collation, "_0900_"):
		return server.Number >= mariaDBAliases || !server.MariaDB && server.Number >= mysql8
	case strings.Contains(collation, "_uca1400_"), strings.Contains(collation, "_nopad_"):
		return server.MariaDB
	}
	return true
}
