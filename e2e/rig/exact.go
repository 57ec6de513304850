package rig

import (
	"database/sql"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
)

type column struct{ name, dataType string }

func (c column) sameName(other column) bool { return strings.EqualFold(c.name, other.name) }

// columns includes invisible and generated ones.
func (d *DB) columns(table string) (columns []column) {
	d.t.Helper()
	session := d.Session()
	defer session.Close()
	session.scan("SELECT column_name, data_type FROM information_schema.columns"+
		" WHERE table_schema = DATABASE() AND table_name = ? ORDER BY ordinal_position", []any{table},
		func(row []sql.NullString) { columns = append(columns, column{row[0].String, row[1].String}) })
	return columns
}

// exactValues returns expressions that differ whenever the stored values do. A plain SELECT would round FLOAT,
// convert text, confuse ENUM 0 with an empty label, and hide the types inside JSON.
func (j *Job) exactValues(table string, columns []column) (values []string) {
	j.t.Helper()
	for _, c := range columns {
		name := quote(c.name)
		switch c.dataType {
		case "float", "double":
			values = append(values, name+" * 1e0")
		case "enum", "set", "bit", "year":
			values = append(values, "CAST("+name+" AS UNSIGNED)")
		case "json":
			values = append(values, j.jsonText(name), j.jsonTypes(table, name))
		default:
			values = append(values, "CAST("+name+" AS BINARY)")
		}
	}
	return values
}

func (j *Job) jsonText(name string) string {
	if j.Source.Server.Binary.Version != "5.7" || j.Targets[0].Server.Binary.Version == "5.7" {
		return name
	}
	// 5.7 prints the double 1.0 as 1. jsonTypes still tells it from the integer.
	return "REPLACE(REPLACE(REPLACE(CONCAT(" + name + ", ','), '.0,', ','), '.0]', ']'), '.0}', '}')"
}

// jsonTypes asks for the type at every path where some source document has a scalar.
func (j *Job) jsonTypes(table, name string) string {
	j.t.Helper()
	paths := map[string]bool{"$": true}
	for _, source := range j.Sources {
		for _, text := range source.Rows("SELECT " + name + " FROM " + quote(table) + " WHERE " + name + " IS NOT NULL") {
			decoder := json.NewDecoder(strings.NewReader(text))
			decoder.UseNumber()
			var document any
			check(j.t, decoder.Decode(&document))
			addScalarPaths(paths, "$", document)
		}
	}
	var types []string
	for _, path := range slices.Sorted(maps.Keys(paths)) {
		types = append(types, fmt.Sprintf("JSON_TYPE(JSON_EXTRACT(%s, _utf8mb4 x'%x'))", name, path))
	}
	return "CONCAT_WS(',', " + strings.Join(types, ", ") + ")"
}

func addScalarPaths(paths map[string]bool, path string, value any) {
	switch value := value.(type) {
	case map[string]any:
		for key, member := range value {
			quoted, _ := json.Marshal(key)
			addScalarPaths(paths, path+"."+string(quoted), member)
		}
	case []any:
		for i, element := range value {
			addScalarPaths(paths, fmt.Sprintf("%s[%d]", path, i), element)
		}
	default:
		paths[path] = true
	}
}
