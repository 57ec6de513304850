package main

import (
	"bytes"
	"database/sql"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/go-sql-driver/mysql"
)

const (
	rowsPerFile      = 50_000
	bytesPerFile     = 64 << 20
	rowsPerStatement = 5_000
)

// floor is a copy with nothing left to do but the target's own work: for each target table, the
// statements that create, fill and index it.
type floor struct {
	databases []string
	jobs      [][]string
	files     []string
}

// prepareFloor dumps the source. With load it makes files for LOAD DATA, else INSERT statements.
func (l *lab) prepareFloor(d dataset, databases []string, load bool) *floor {
	f := &floor{databases: databases}
	for _, t := range d.tables {
		for shard, database := range databases {
			name := database + "." + t.name
			job := []string{"CREATE TABLE " + name + " (" + t.columns + ")"}
			query := fmt.Sprintf("SELECT * FROM %s.%s WHERE %s", sourceDB, t.name, t.on(shard, len(databases)))
			if load {
				for _, file := range l.dump(query, name) {
					f.files = append(f.files, file)
					job = append(job, fmt.Sprintf("LOAD DATA LOCAL INFILE '%s' INTO TABLE %s CHARACTER SET %s", file, name, t.fileCharset()))
				}
			} else {
				job = append(job, l.sbtestStatements(query, "INSERT INTO "+name+" VALUES ", "")...)
			}
			if t.index != "" {
				job = append(job, "ALTER TABLE "+name+" ADD "+t.index)
			}
			f.jobs = append(f.jobs, job)
		}
	}
	return f
}

// fileCharset is the cheapest for the server, except that it will not parse JSON from bytes.
func (t table) fileCharset() string {
	if strings.Contains(t.columns, "JSON") {
		return "utf8mb4"
	}
	return "binary"
}

func (l *lab) dump(query, name string) (files []string) {
	whole := filepath.Join(l.dir, name)
	l.exec(l.source.DB(), query+" INTO OUTFILE '"+whole+"'")
	data := must(os.ReadFile(whole))
	check(os.Remove(whole))
	for len(data) > 0 {
		end := 0
		for rows := 0; rows < rowsPerFile && end < min(len(data), bytesPerFile); rows++ {
			end += lineLength(data[end:])
		}
		file := fmt.Sprint(whole, ".", len(files))
		writeSynced(file, data[:end])
		mysql.RegisterLocalFile(file)
		files, data = append(files, file), data[end:]
	}
	return files
}

// writeSynced leaves no write-back to fall into a timed run.
func writeSynced(path string, data []byte) {
	file := must(os.Create(path))
	must(file.Write(data))
	check(file.Sync())
	check(file.Close())
}

// lineLength skips the newlines that a backslash escapes.
func lineLength(data []byte) int {
	for i := 0; ; i += 2 {
		if i += bytes.IndexAny(data[i:], "\\\n"); data[i] == '\n' {
			return i + 1
		}
	}
}

// sbtestStatements turns a query's sysbench rows, which need no escaping, into multi-row statements.
func (l *lab) sbtestStatements(query, head, tail string) (statements []string) {
	rows, err := l.source.DB().QueryContext(l.ctx, query)
	check(err)
	defer func() { _ = rows.Close() }()
	var tuples []string
	finish := func() {
		statements, tuples = append(statements, head+strings.Join(tuples, ",")+tail), nil
	}
	for rows.Next() {
		var id, k, c, pad string
		check(rows.Scan(&id, &k, &c, &pad))
		if tuples = append(tuples, "("+id+","+k+",'"+c+"','"+pad+"')"); len(tuples) == rowsPerStatement {
			finish()
		}
	}
	check(rows.Err())
	if len(tuples) > 0 {
		finish()
	}
	return statements
}

func (f *floor) run(l *lab, db *sql.DB) measure {
	return measure{wall: timed(func() {
		for _, database := range f.databases {
			l.exec(db, "CREATE DATABASE IF NOT EXISTS "+database)
		}
		inTwo(f.jobs, func(job []string) { l.exec(db, job...) })
	})}
}

func (f *floor) discard() {
	for _, file := range f.files {
		check(os.Remove(file))
	}
}
