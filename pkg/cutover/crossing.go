package cutover

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/binsync/binsync/pkg/preflight"
	"github.com/binsync/binsync/pkg/router"
	"github.com/binsync/binsync/pkg/schema"
)

// bodies selects what can name a table: its kind, its name, the table it belongs to, and its text.
var bodies = []string{
	"SELECT 'view', table_name, '', view_definition FROM information_schema.views WHERE table_schema = ?",
	"SELECT 'routine', routine_name, '', routine_definition FROM information_schema.routines WHERE routine_schema = ?",
	"SELECT 'event', event_name, '', event_definition FROM information_schema.events WHERE event_schema = ?",
	"SELECT 'trigger', trigger_name, event_object_table, action_statement FROM information_schema.triggers WHERE trigger_schema = ?",
}

var word = regexp.MustCompile("`[^`]+`|[\\pL\\pN_$]+")

// findCrossings lists what is not fenced itself but depends on a fenced table, or changes one.
func (a *Assessment) findCrossings(ctx context.Context) error {
	for _, h := range a.old.hosts {
		if err := a.crossingKeys(ctx, h); err != nil {
			return h.Explain(err)
		}
		if err := a.crossingBodies(ctx, h); err != nil {
			return h.Explain(err)
		}
	}
	return nil
}

func (h *host) tableSet() map[schema.Name]bool {
	set := make(map[schema.Name]bool, len(h.tables))
	for _, name := range h.tables {
		set[name] = true
	}
	return set
}

func (a *Assessment) crossingKeys(ctx context.Context, h *host) error {
	keys, err := h.query(ctx, `SELECT DISTINCT table_name, constraint_name, referenced_table_schema, referenced_table_name
		FROM information_schema.key_column_usage WHERE table_schema = ? AND referenced_table_name IS NOT NULL ORDER BY 1, 2`)
	moved := h.tableSet()
	for _, row := range keys {
		child, parent := schema.Name{DB: row[0], Table: row[1]}, schema.Name{DB: row[3], Table: row[4]}
		switch {
		case moved[parent] && !moved[child]:
			a.Crossing = append(a.Crossing, fmt.Sprintf("foreign key %s of %s will check the old copy of %s, and no change on the targets cascades to it", row[2], child, parent))
		case moved[child] && !moved[parent]:
			a.Crossing = append(a.Crossing, fmt.Sprintf("foreign key %s lets %s restrict or cascade into the old copy of %s, but not into the targets", row[2], parent, child))
		}
	}
	return err
}

func (a *Assessment) crossingBodies(ctx context.Context, h *host) error {
	moved, named := h.tableSet(), map[string]bool{}
	for name := range moved {
		named[strings.ToLower(name.Table)] = true
	}
	effect := map[bool]string{false: "will fail", true: "will see the old copy"}[a.Layout.External]
	for _, query := range bodies {
		rows, err := h.query(ctx, query+" ORDER BY 2")
		if err != nil {
			return err
		}
		for _, row := range rows {
			what, owner, body := row[1]+" "+row[0]+"."+row[2], schema.Name{DB: row[0], Table: row[3]}, strings.ToLower(row[4])
			words := word.FindAllString(body, -1)
			switch i := slices.IndexFunc(words, func(w string) bool { return named[strings.Trim(w, "`")] }); {
			case moved[owner]:
			case body == "":
				a.Crossing = append(a.Crossing, fmt.Sprintf("%s, whose text this account cannot read, %s if it uses one", what, effect))
			case i >= 0:
				a.Crossing = append(a.Crossing, fmt.Sprintf("%s names %s and %s", what, words[i], effect))
			}
		}
	}
	return nil
}

// localUniqueKeys lists the keys that no longer keep two shards from holding the same value.
func (a *Assessment) localUniqueKeys() []preflight.Leftover {
	var names []string
	for _, t := range a.plan.Tables {
		for _, index := range t.Def.Indexes {
			if index.Unique && slices.ContainsFunc(t.Placements, func(p *router.Placement) bool { return spreads(p, index) }) {
				names = append(names, t.ID+"."+index.Name)
			}
		}
	}
	if len(names) == 0 {
		return nil
	}
	return []preflight.Leftover{{Kind: "uniqueness across shards (these keys hold per shard only)", Names: names}}
}

// spreads reports whether rows that are equal on an index can be on different nodes.
func spreads(p *router.Placement, index schema.Index) bool {
	return len(p.Nodes) > 1 && slices.ContainsFunc(p.KeyColumns(), func(column int) bool {
		return !slices.ContainsFunc(index.Parts, func(part schema.IndexPart) bool { return part.Column == column && part.Prefix == 0 })
	})
}
