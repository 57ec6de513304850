// Package locate answers where a key lives, from the config alone unless its rule looks something up.
package locate

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/binsync/binsync/pkg/config"
	"github.com/binsync/binsync/pkg/fault"
	"github.com/binsync/binsync/pkg/router"
	"github.com/binsync/binsync/pkg/schema"
	"github.com/binsync/binsync/pkg/valuetext"
)

// Answer is where each placement of a table keeps a key.
type Answer struct {
	Places []Place `json:"places"`
	// Note says what the answer assumes, if that matters.
	Note string `json:"note,omitempty"`
}

// Place is one table on one target.
type Place struct {
	Target   string `json:"target"`
	Database string `json:"database"`
	Table    string `json:"table"`
	// Key is what chose it, as in "customer_id=7".
	Key    string `json:"key,omitempty"`
	Orphan bool   `json:"orphan,omitempty"`
}

// Find takes one value for each column that decides, or values written as column=value. A single
// value stands for the key of every placement, and NULL for SQL's NULL.
func Find(ctx context.Context, cfg *config.Config, table string, values []string) (Answer, error) {
	cfg = withoutReshaping(cfg)
	var answers []Answer
	var firstErr error
	for _, guess := range guesses(values) {
		t, err := sketch(cfg, table, guess)
		if err == nil && len(t.Joins) > 0 {
			return findOnSource(ctx, cfg, table, values)
		}
		var places []Place
		if err == nil {
			places, err = placesOf(cfg, t, values, func(row []schema.Value) ([]schema.Value, error) { return row, nil })
		}
		switch {
		case err == nil:
			answers = append(answers, Answer{Places: places})
		case len(answers) == 0 && fault.ExitCode(err) == fault.ExitHalt:
			return Answer{}, err // the rule fits this guess, and does not cover the key
		case firstErr == nil:
			firstErr = err
		}
	}
	if len(answers) == 0 {
		return Answer{}, firstErr
	}
	if slices.ContainsFunc(answers, func(other Answer) bool { return !slices.Equal(other.Places, answers[0].Places) }) {
		answers[0].Note = "the place depends on the column's type, which was taken to be " + guesses(values)[0].describe()
	}
	return answers[0], nil
}

// completer appends the values of a table's joins to a row.
type completer func([]schema.Value) ([]schema.Value, error)

func placesOf(cfg *config.Config, t *router.Table, values []string, complete completer) ([]Place, error) {
	var places []Place
	var unanswered []error
	for _, p := range t.Placements {
		row, key, err := keyRow(p, values)
		if err != nil {
			unanswered = append(unanswered, err)
			continue
		}
		if row, err = complete(row); err != nil {
			return nil, err
		}
		nodes, err := p.Route(row)
		if unplaced, ok := errors.AsType[*router.UnplacedError](err); ok {
			return nil, fault.Halt(fmt.Sprintf("table %s has no place for %s: %v", t.ID, unplaced.Key, unplaced.Reason), "give the rule a default, or make it cover the key")
		} else if err != nil {
			return nil, err
		}
		for _, n := range nodes {
			places = append(places, Place{cfg.Targets[n.Target].Name, n.Name.DB, n.Name.Table, key, p.Orphan(row)})
		}
	}
	if len(places) == 0 {
		return nil, errors.Join(unanswered...)
	}
	return places, nil
}

// keyRow makes a row that has only the placement's deciding columns.
func keyRow(p *router.Placement, values []string) (row []schema.Value, key string, err error) {
	def := p.Table.Def
	row = make([]schema.Value, len(def.Columns))
	named := map[int]string{}
	for _, value := range values {
		if name, text, ok := strings.Cut(value, "="); ok && def.ColumnIndex(name) >= 0 {
			named[def.ColumnIndex(name)] = text
		}
	}
	var parts []string
	for i, index := range p.KeyColumns() {
		column := &def.Columns[index]
		text, given := named[index]
		if len(named) == 0 && i < len(values) {
			text, given = values[i], true
		}
		if !given {
			return nil, "", fault.Config(fmt.Sprintf("table %s needs a value for %s", p.Table.ID, column.Name), "give each value as column=value")
		}
		parts = append(parts, column.Name+"="+text)
		if text == "NULL" {
			continue
		}
		store, err := valuetext.Writer(column)
		if err == nil {
			row[index], err = store([]byte(text))
		}
		if err != nil {
			return nil, "", fault.Config(fmt.Sprintf("column %s: %v", column.Name, err), "give a value that the column can hold")
		}
	}
	return row, strings.Join(parts, ", "), nil
}

// withoutReshaping drops the settings that read other columns than the keys.
func withoutReshaping(cfg *config.Config) *config.Config {
	bare := *cfg
	bare.Tables = slices.Clone(cfg.Tables)
	for i := range bare.Tables {
		placements := bare.Tables[i].Placements()
		for k := range placements {
			placements[k].Filter, placements[k].Columns = "", nil
		}
		bare.Tables[i].Placement, bare.Tables[i].Also = placements[0], placements[1:]
	}
	return &bare
}
