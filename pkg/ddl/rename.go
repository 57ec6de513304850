package ddl

import (
	"fmt"
	"reflect"

	"github.com/binsync/binsync/pkg/router"
	"github.com/binsync/binsync/pkg/schema"
	"github.com/binsync/binsync/pkg/sqlscan"
)

// netRenames returns where each table ends up, leaving out the names that it had in between.
func netRenames(steps []sqlscan.Rename, normalize func(schema.Name) schema.Name) []sqlscan.Rename {
	var net []sqlscan.Rename
	holders := map[schema.Name]int{}
	for _, step := range steps {
		from, to := normalize(step.From), normalize(step.To)
		at, moved := holders[from]
		if !moved {
			at, net = len(net), append(net, sqlscan.Rename{From: from})
		}
		delete(holders, from)
		net[at].To, holders[to] = to, at
	}
	return net
}

// rename follows a table to its new name, unless another takes its old one: a rule belongs to the name, and so the
// job then holds the newcomer's rows. That is how online schema change tools end.
func (e *edit) rename() error {
	renames := netRenames(e.scanned.Renames, e.source.normalize)
	taken := map[schema.Name]bool{}
	for _, r := range renames {
		taken[r.To] = true
	}
	for _, r := range renames {
		if r.From == r.To {
			continue
		}
		n := e.current(r.From)
		var err error
		switch {
		case n == nil:
			e.appeared(r.To)
		case taken[r.From]:
			err = e.displace(n, r.To)
		case len(n.was.Origins) > 1:
			n.readAgain("one of the tables that it is made of was renamed")
			e.appeared(r.To)
		case e.find(r.To) != nil:
			n.gone, n.replaces = true, true
			e.appeared(r.To)
		case router.IsShadow(r.To.Table):
			// Such a tool may swap in two statements. The table waits for its successor.
		default:
			err = e.move(n, r.To)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// displace deals with a table whose name goes to another. Foreign keys follow it, so it may have to be watched.
func (e *edit) displace(n *entry, to schema.Name) error {
	e.appeared(to)
	if router.IsShadow(to.Table) {
		return nil // the tool points them at the newcomer next
	}
	for _, child := range e.entries {
		if child != n && !child.ahead && child.was.CascadesFrom(n.was.Origins[0]) && e.find(to) == nil {
			e.wanted = append(e.wanted, e.origin(to))
		}
	}
	return e.tellChildren(n, to, nil)
}

func (e *edit) move(n *entry, to schema.Name) error {
	origin, fold := e.origin(to), e.source.LowerCaseNames
	moved := n.Input
	moved.Origins, moved.ID = []router.Origin{origin}, e.matcher.ID(origin, fold)
	if moved.Duplicate {
		moved.ID += "@" + e.Config.Sources[origin.Source].Name
	}
	if moved.Formerly == nil {
		moved.Formerly = &n.was.Origins[0]
	}
	old, now := e.matcher.EntryOf(n.was), e.matcher.EntryOf(moved)
	if err := e.tellChildren(n, to, nil); err != nil {
		return err
	}
	if now != old && (old == nil || now == nil || !reflect.DeepEqual(old.Placements(), now.Placements())) {
		// Under its new name it begins anew, synced or watched.
		n.gone = true
		e.wanted = append(e.wanted, origin)
		if old == nil {
			return nil
		}
		return e.refuse(fmt.Sprintf("the config has another rule for the new name of table %s, or excludes it", n.ID),
			"stop the daemon, give the new name the old rule in the config, and start it again; or "+leave)
	}
	var err error
	if moved.Def, err = n.Input.Def.WithName(to); err != nil {
		return err
	}
	n.Input, n.ID = moved, moved.ID
	return nil
}
