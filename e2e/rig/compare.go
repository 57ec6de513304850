package rig

import (
	"crypto/sha256"
	"database/sql"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Place says where a table's rows belong. It is Global, Anywhere, or an SQL expression that the source evaluates
// for each row and that gives the index of its target (NULL for none). In it, {n} is the number of targets.
type Place string

const (
	// Global is a copy on every target.
	Global Place = "global"
	// Anywhere is exactly one copy, on any target: for rules that SQL cannot restate.
	Anywhere Place = "anywhere"
)

// Mod is the non-negative remainder of column by the number of targets.
func Mod(column string) Place { return Place("(" + column + " % {n} + {n}) % {n}") }

// On is one target.
func On(target int) Place { return Place(strconv.Itoa(target)) }

// Same fails the test unless the targets hold exactly the sources' rows of table, with the same stored values,
// each in its place. It returns the number of source rows.
func (j *Job) Same(table string, place Place) int {
	j.t.Helper()
	rows, differences := j.Diff(table, place)
	if len(differences) > 0 {
		j.t.Errorf("%s: %d differences in %d rows:\n%s", table, len(differences), rows,
			strings.Join(differences[:min(len(differences), 10)], "\n"))
	}
	return rows
}

// Diff returns the number of source rows, and a line for each row that a target lacks or should not have.
// A changed or misplaced row is one of each.
func (j *Job) Diff(table string, place Place) (rows int, differences []string) {
	j.t.Helper()
	columns := j.Source.columns(table)
	if len(columns) == 0 {
		j.t.Fatalf("the source has no table %s", table)
	}
	values := j.exactValues(table, columns)
	balance := tally{}
	for _, source := range j.Sources {
		source.eachRow(table, j.placeSQL(place), values, func(where string, row []sql.NullString) {
			rows++
			for _, target := range j.targetsAt(place, where) {
				balance.add(target, row, +1)
			}
		})
	}
	found := false
	for _, target := range j.Targets {
		if !slices.Contains(target.Tables(), table) {
			continue
		}
		found = true
		if got := target.columns(table); !slices.EqualFunc(got, columns, column.sameName) {
			return rows, []string{fmt.Sprintf("%s has the columns %v, and the source has %v", target.Name, got, columns)}
		}
		name := target.Name
		if place == Anywhere {
			name = string(Anywhere)
		}
		target.eachRow(table, "NULL", values, func(_ string, row []sql.NullString) { balance.add(name, row, -1) })
	}
	if !found {
		return rows, []string{"no target has the table"}
	}
	return rows, balance.differences()
}

func (j *Job) placeSQL(place Place) string {
	if place == Global || place == Anywhere {
		return "NULL"
	}
	return strings.ReplaceAll(string(place), "{n}", strconv.Itoa(len(j.Targets)))
}

func (j *Job) targetsAt(place Place, index string) (names []string) {
	if place == Anywhere {
		return []string{string(Anywhere)}
	}
	for i, target := range j.Targets {
		if place == Global || index == strconv.Itoa(i) {
			names = append(names, target.Name)
		}
	}
	return names
}

func (d *DB) eachRow(table, place string, values []string, visit func(place string, row []sql.NullString)) {
	d.t.Helper()
	session := d.Session()
	defer session.Close()
	session.Exec("SET time_zone = '+00:00', sql_mode = 'ALLOW_INVALID_DATES'")
	session.scan(fmt.Sprintf("SELECT CAST((%s) AS SIGNED), %s FROM %s", place, strings.Join(values, ", "), quote(table)), nil,
		func(row []sql.NullString) { visit(row[0].String, row[1:]) })
}

// tally counts each row of each target up for the source and down for the target.
type tally map[placedRow]rowCount

type placedRow struct {
	target string
	digest [sha256.Size]byte
}

type rowCount struct {
	n       int
	preview string
}

func (t tally) add(target string, row []sql.NullString, n int) {
	hash := sha256.New()
	for _, value := range row {
		fmt.Fprintf(hash, "%t %d %s", value.Valid, len(value.String), value.String)
	}
	key := placedRow{target, [sha256.Size]byte(hash.Sum(nil))}
	count, seen := t[key]
	if !seen {
		count.preview = preview(row)
	}
	if count.n += n; count.n == 0 {
		delete(t, key)
	} else {
		t[key] = count
	}
}

func preview(row []sql.NullString) string {
	values := make([]string, len(row))
	for i, value := range row {
		if values[i] = "NULL"; value.Valid {
			values[i] = fmt.Sprintf("%.120q", value.String)
		}
	}
	return strings.Join(values, " ")
}

func (t tally) differences() (lines []string) {
	for key, count := range t {
		verdict := "is missing from"
		if count.n < 0 {
			verdict = "should not be on"
		}
		lines = append(lines, fmt.Sprintf("(%s) %s %s", count.preview, verdict, key.target))
	}
	slices.Sort(lines)
	return lines
}
