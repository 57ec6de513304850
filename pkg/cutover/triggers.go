package cutover

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/binsync/binsync/pkg/fault"
	"github.com/binsync/binsync/pkg/mysqlconn"
	"github.com/binsync/binsync/pkg/schema"
)

// Trigger is all that it takes to create a trigger again.
type Trigger struct {
	Server string      `json:"server"`
	Name   schema.Name `json:"name"`
	// Create is in Charset.
	Create    []byte `json:"create"`
	SQLMode   string `json:"sql_mode"`
	Charset   string `json:"charset"`
	Collation string `json:"collation"`
}

// Is reports whether two triggers have the same name on the same server.
func (t Trigger) Is(o Trigger) bool { return t.Server == o.Server && t.Name == o.Name }

func (t Trigger) statements() []string {
	return []string{
		"USE " + schema.Quote(t.Name.DB),
		fmt.Sprintf("SET sql_mode = '%s', character_set_client = '%s', collation_connection = '%s'", t.SQLMode, t.Charset, t.Collation),
		string(t.Create),
	}
}

// TriggerScript returns a script for the mysql client that creates the triggers.
func TriggerScript(triggers []Trigger) string {
	var script strings.Builder
	script.WriteString("DELIMITER ;;\n")
	for _, t := range triggers {
		fmt.Fprintf(&script, "\n-- On %s\nSET NAMES utf8mb4;;\n%s\n;;\n", t.Server, strings.Join(t.statements(), ";;\n"))
	}
	return script.String()
}

type listedTrigger struct {
	name    schema.Name
	definer string
}

// triggers lists those of the tables under the given names, in the order in which they fire.
func (h *host) triggers(ctx context.Context, named func(schema.Name) schema.Name) ([]listedTrigger, error) {
	spell, err := h.spelling(ctx)
	if err != nil {
		return nil, err
	}
	own := map[schema.Name]bool{}
	for _, table := range h.tables {
		own[spell(named(table))] = true
	}
	rows, err := h.query(ctx, `SELECT event_object_table, trigger_name, definer FROM information_schema.triggers
		WHERE event_object_schema = ? ORDER BY action_order, trigger_name`)
	var found []listedTrigger
	for _, row := range rows {
		if own[spell(schema.Name{DB: row[0], Table: row[1]})] {
			found = append(found, listedTrigger{schema.Name{DB: row[0], Table: row[2]}, row[3]})
		}
	}
	return found, err
}

func unfenced(name schema.Name) schema.Name { return name }

// DropTriggers removes the triggers of the fenced tables, which would fire again on the rows that
// binsync writes there. They go to save first.
func (s *Side) DropTriggers(ctx context.Context, save func([]Trigger) error) error {
	for _, h := range s.hosts {
		triggers, err := h.readTriggers(ctx, s.layout.Fenced)
		if err != nil {
			return h.Explain(err)
		}
		if len(triggers) == 0 {
			continue
		}
		if err := save(triggers); err != nil {
			return err
		}
		for _, t := range triggers {
			if err := h.define(ctx, "DROP TRIGGER IF EXISTS "+t.Name.SQL()); err != nil {
				return h.Explain(err)
			}
		}
	}
	return nil
}

func (h *host) readTriggers(ctx context.Context, named func(schema.Name) schema.Name) ([]Trigger, error) {
	listed, err := h.triggers(ctx, named)
	if err != nil || len(listed) == 0 {
		return nil, err
	}
	defer h.hangUp()
	if err := h.define(ctx, "SET character_set_results = binary"); err != nil {
		return nil, err
	}
	triggers := make([]Trigger, len(listed))
	for i, one := range listed {
		t := Trigger{Server: h.Name, Name: one.name}
		var unused []byte
		err := h.ddl.QueryRowContext(ctx, "SHOW CREATE TRIGGER "+one.name.SQL()).
			Scan(&unused, &t.SQLMode, &t.Create, &t.Charset, &t.Collation, &unused, &unused)
		if err != nil {
			return nil, err
		}
		triggers[i] = t
	}
	return triggers, nil
}

// RestoreTriggers creates those of the triggers that are missing. The tables must still be fenced.
func (s *Side) RestoreTriggers(ctx context.Context, triggers []Trigger) error {
	if len(triggers) == 0 {
		return nil
	}
	return s.each(func(h *host) error {
		if err := h.connect(ctx); err != nil {
			return err
		}
		defer h.hangUp() // with the triggers' session settings
		present, err := h.query(ctx, "SELECT trigger_name FROM information_schema.triggers WHERE trigger_schema = ?")
		if err != nil {
			return err
		}
		for _, t := range triggers {
			exists := slices.ContainsFunc(present, func(row []string) bool { return row[0] == t.Name.DB && row[1] == t.Name.Table })
			if s.byName[t.Server] != h || exists {
				continue
			}
			if err := h.define(ctx, append([]string{"SET NAMES utf8mb4"}, t.statements()...)...); err != nil {
				return err
			}
		}
		return nil
	})
}

const triggerRemedy = "grant binsync's user TRIGGER and SUPER there, and SYSTEM_USER and SET_ANY_DEFINER where the server has them"

// RehearseTriggers proves, on a table of its own, that the account can drop the tables' triggers and
// create them again. Which privileges that takes depends on the server, its settings and the definer.
func (s *Side) RehearseTriggers(ctx context.Context) error {
	return s.each(func(h *host) error {
		listed, err := h.triggers(ctx, unfenced)
		tried := map[string]bool{}
		for _, t := range listed {
			if err == nil && !tried[t.definer] {
				tried[t.definer], err = true, h.rehearse(ctx, t)
			}
		}
		return err
	})
}

func (h *host) rehearse(ctx context.Context, t listedTrigger) error {
	probe := schema.Name{DB: t.name.DB, Table: "_binsync_probe"}.SQL()
	definer := schema.Quote(t.definer)
	if at := strings.LastIndex(t.definer, "@"); at >= 0 {
		definer = schema.Quote(t.definer[:at]) + "@" + schema.Quote(t.definer[at+1:])
	}
	drop := "DROP TABLE IF EXISTS " + probe
	err := h.define(ctx, drop, "CREATE TABLE "+probe+" (id INT PRIMARY KEY)",
		"CREATE DEFINER = "+definer+" TRIGGER "+probe+" BEFORE INSERT ON "+probe+" FOR EACH ROW SET NEW.id = 1", "DROP TRIGGER "+probe)
	if mysqlconn.Code(err) != 0 {
		err = fault.Halt(fmt.Sprintf("binsync could not put trigger %s back on %s in a rollback: %v", t.name, h, err), triggerRemedy+"; or pass --no-rollback")
	}
	return cmp.Or(err, h.define(ctx, drop))
}
