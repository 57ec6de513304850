package schema

import (
	"slices"
	"strings"
)

func (d *differ) indexes(mariaDB bool) (clauses []string) {
	find := func(in *outline, name string) (indexClause, bool) {
		at := slices.IndexFunc(in.indexes, func(index indexClause) bool { return strings.EqualFold(index.name, name) })
		if at < 0 {
			return indexClause{}, false
		}
		return in.indexes[at], true
	}
	has := func(in *outline, index indexClause) bool {
		found, ok := find(in, index.name)
		return ok && found.sql() == index.sql()
	}
	var gone []indexClause
	for _, index := range d.live.indexes {
		old, wasThere := find(d.before, index.name)
		wanted, isWanted := find(d.after, index.name)
		if !has(d.after, index) && (wasThere && !has(d.after, old) || !wasThere && isWanted && !has(d.live, wanted)) {
			gone = append(gone, index)
		}
	}
	for _, index := range d.after.indexes {
		if has(d.before, index) || has(d.live, index) {
			continue
		}
		current, taken := find(d.live, index.name)
		if taken && current.shown().sql() == index.shown().sql() {
			// A server takes dropping and adding such an index for no change.
			clauses = append(clauses, words("ALTER INDEX", Quote(index.name), visibility(index.hidden(), mariaDB)))
			gone = slices.DeleteFunc(gone, func(old indexClause) bool { return old.name == current.name })
			continue
		}
		twin := slices.IndexFunc(gone, func(old indexClause) bool {
			old.name = index.name
			return old.sql() == index.sql()
		})
		if twin < 0 || taken {
			clauses = append(clauses, "ADD "+index.sql())
			continue
		}
		clauses = append(clauses, words("RENAME INDEX", Quote(gone[twin].name), "TO", Quote(index.name)))
		gone = slices.Delete(gone, twin, twin+1)
	}
	for _, index := range gone {
		clauses = slices.Insert(clauses, 0, "DROP INDEX "+Quote(index.name))
	}
	return clauses
}

func visibility(hidden, mariaDB bool) string {
	switch {
	case hidden && mariaDB:
		return "IGNORED"
	case hidden:
		return "INVISIBLE"
	case mariaDB:
		return "NOT IGNORED"
	}
	return "VISIBLE"
}

func (d *differ) foreignKeys() (drop, add []string) {
	exactly := func(key ForeignKey) func(ForeignKey) bool {
		return func(other ForeignKey) bool { return other.sql() == key.sql() }
	}
	alike := func(key ForeignKey) func(ForeignKey) bool {
		return func(other ForeignKey) bool {
			other.Name = key.Name
			return strings.EqualFold(other.sql(), key.sql())
		}
	}
	var staying []ForeignKey
	for _, key := range d.live.foreignKeys {
		replaced := slices.ContainsFunc(d.before.foreignKeys, func(old ForeignKey) bool {
			return (old.Name == key.Name || alike(key)(old)) && !slices.ContainsFunc(d.after.foreignKeys, exactly(old))
		})
		if replaced && !slices.ContainsFunc(d.after.foreignKeys, exactly(key)) {
			drop = append(drop, "DROP FOREIGN KEY "+Quote(key.Name))
		} else {
			staying = append(staying, key)
		}
	}
	for _, key := range d.after.foreignKeys {
		if !slices.ContainsFunc(d.before.foreignKeys, exactly(key)) && !slices.ContainsFunc(staying, alike(key)) {
			add = append(add, "ADD "+key.sql())
		}
	}
	return drop, add
}

func (d *differ) checks(mariaDB bool) (drop, add []string) {
	verb := "DROP CHECK "
	if mariaDB {
		verb = "DROP CONSTRAINT "
	}
	var staying []string
	for _, check := range d.live.checks {
		if slices.ContainsFunc(d.before.checks, func(old clause) bool { return old.name == check.name && !slices.Contains(d.after.checks, old) }) {
			drop = append(drop, verb+Quote(check.name))
		} else {
			staying = append(staying, check.name)
		}
	}
	for _, check := range d.after.checks {
		if !slices.Contains(d.before.checks, check) && !slices.Contains(staying, check.name) {
			add = append(add, "ADD "+checkSQL(check))
		}
	}
	return drop, add
}
