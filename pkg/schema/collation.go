package schema

import (
	"context"
	"database/sql"
	"strings"
)

// Collations maps a server's character sets to their default collations, which differ between versions.
type Collations map[string]string

// LoadCollations asks a server for its default collations.
func LoadCollations(ctx context.Context, db Querier) (Collations, error) {
	defaults := Collations{}
	err := eachRow(ctx, db, func(rows *sql.Rows) error {
		var collation string
		err := rows.Scan(&collation)
		defaults[charsetOf(modernName(collation))] = modernName(collation)
		return err
	}, "SELECT default_collate_name FROM information_schema.character_sets")
	return defaults, err
}

// Of returns the default collation of a character set, or "" if there is no such set.
func (d Collations) Of(charset string) string { return d[modernName(charset)] }

func (d Collations) resolve(charset, collation string) string {
	if collation != "" {
		return modernName(collation)
	}
	if known := d.Of(charset); known != "" || charset == "" {
		return known
	}
	return everywhere(modernName(charset))
}

// everywhere returns a collation of a character set that every server has.
func everywhere(charset string) string {
	if charset == "binary" {
		return charset
	}
	return charset + "_bin"
}

// modernName spells utf8 as utf8mb3, which old servers accept and new ones print.
func modernName(name string) string {
	name = strings.ToLower(name)
	if name == "utf8" || strings.HasPrefix(name, "utf8_") {
		return "utf8mb3" + name[len("utf8"):]
	}
	return name
}

func charsetOf(collation string) string {
	charset, _, _ := strings.Cut(collation, "_")
	return charset
}
