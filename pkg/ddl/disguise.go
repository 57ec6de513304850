package ddl

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/binsync/binsync/pkg/schema"
	"github.com/binsync/binsync/pkg/sqltoken"
)

// disguise lets a scratch table stand beside the real ones. Constraint names are unique in a database, and the
// parents of foreign keys may be missing there or reshaped, so both get stand-ins.
type disguise struct {
	def     *schema.Table
	scratch schema.Name
	// constraints maps lower-case names to their stand-ins, and originals maps stand-ins back to SQL.
	constraints, originals map[string]string
}

func newDisguise(def *schema.Table, scratch schema.Name, checksShareNames bool) *disguise {
	d := &disguise{def: def, scratch: scratch, constraints: map[string]string{}, originals: map[string]string{}}
	for c := sqltoken.NewCursor(def.Create, sqltoken.Mode{}); !c.Done(); {
		if !c.Next().Is("CONSTRAINT") {
			continue
		}
		if name := c.Name(); checksShareNames || c.Peek().Is("FOREIGN") {
			d.constraints[strings.ToLower(name)] = d.constraintStandIn(name)
		}
	}
	return d
}

// constraintStandIn keeps the number of a generated name, so that the server numbers the next as the source did.
func (d *disguise) constraintStandIn(name string) string {
	for _, infix := range generatedInfixes {
		number, generated := strings.CutPrefix(name, d.def.Name.Table+infix)
		if _, err := strconv.Atoi(number); generated && err == nil {
			return d.scratch.Table + infix + number
		}
	}
	return d.standIn(schema.Quote(name))
}

var generatedInfixes = []string{"_ibfk_", "_chk_"}

func (d *disguise) standIn(original string) string {
	name := fmt.Sprintf("%s_%d", d.scratch.Table, len(d.originals))
	d.originals[name] = original
	return name
}

// hide rewrites a CREATE or ALTER of the table. normalize spells a name as the source stores it.
func (d *disguise) hide(sql string, mode sqltoken.Mode, normalize func(schema.Name) schema.Name) string {
	return sqltoken.Replace(sql, mode, func(c *sqltoken.Cursor, _ sqltoken.Token) string {
		ahead := *c
		if c.Accept("REFERENCES") {
			parent := schema.Name{DB: d.def.Name.DB, Table: c.Name()}
			if c.Accept(".") {
				parent = schema.Name{DB: parent.Table, Table: c.Name()}
			}
			if parent = normalize(parent); parent == d.def.Name {
				return "REFERENCES " + d.scratch.SQL()
			}
			return "REFERENCES " + schema.Name{DB: d.scratch.DB, Table: d.standIn(parent.SQL())}.SQL()
		}
		if !ahead.AcceptAny("CONSTRAINT", "CHECK") && !ahead.Accept("FOREIGN", "KEY") {
			return ""
		}
		_ = ahead.Accept("IF", "EXISTS") || ahead.Accept("IF", "NOT", "EXISTS")
		keywords := ahead.Since(c.Peek().Start)
		standIn, known := d.constraints[strings.ToLower(ahead.Name())]
		if known {
			*c = ahead
		}
		return keywords + " " + schema.Quote(standIn)
	})
}

// reveal turns the scratch table's definition into the source table's.
func (d *disguise) reveal(scratch *schema.Table) (*schema.Table, error) {
	create := sqltoken.Replace(scratch.Create, sqltoken.Mode{}, func(c *sqltoken.Cursor, _ sqltoken.Token) string {
		ahead := *c
		name := ahead.Name()
		if ahead.Accept(".") {
			name = ahead.Name()
		}
		rest, hidden := strings.CutPrefix(name, d.scratch.Table)
		if c.Peek().Kind != sqltoken.Quoted || !hidden {
			return ""
		}
		*c = ahead
		if original, found := d.originals[name]; found {
			return original
		}
		return schema.Quote(d.def.Name.Table + rest)
	})
	def, err := schema.Parse(d.def.Name, create, nil)
	if err != nil {
		return nil, err
	}
	def.EstimatedRows, def.EstimatedBytes = d.def.EstimatedRows, d.def.EstimatedBytes
	return def, nil
}
