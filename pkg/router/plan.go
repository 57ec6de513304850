// Package router decides which target tables hold a row and what the row looks like there.
// It knows no connection.
package router

import (
	"slices"
	"strings"

	"github.com/binsync/binsync/pkg/schema"
)

// Origin is a table on one of the config's sources, named as that server spells it.
type Origin struct {
	Source int         `json:"source"`
	Name   schema.Name `json:"name"`
}

// Folded returns the origin as a server that ignores the case of table names compares it.
func (o Origin) Folded() Origin {
	return Origin{o.Source, schema.Name{DB: strings.ToLower(o.Name.DB), Table: strings.ToLower(o.Name.Table)}}
}

// Input is a table that a job reads. It has several origins if it is on several sources, or if
// source shards are merged into it.
type Input struct {
	// ID is the name that users see: "orders", or "db.orders" outside the URL's database.
	ID      string        `json:"id"`
	Def     *schema.Table `json:"def"` // of the first origin
	Origins []Origin      `json:"origins"`
	// FoldCase is set where the source ignores the case of table names.
	FoldCase bool `json:"fold_case,omitempty"`
	// Duplicate marks a later source's copy of a global table, watched only for its cascades.
	Duplicate bool `json:"duplicate,omitempty"`
	// Formerly is the name under which a table joined the job, if it has been renamed since. The
	// config may go on calling it that.
	Formerly *Origin `json:"formerly,omitempty"`
}

// CascadesFrom reports whether a foreign key lets changes to that table alter the input's rows.
func (in Input) CascadesFrom(parent Origin) bool {
	return slices.ContainsFunc(in.Def.ForeignKeys, func(key schema.ForeignKey) bool {
		own := Origin{in.Origins[0].Source, key.Parent}
		return key.Cascades() && (own == parent || in.FoldCase && own.Folded() == parent.Folded())
	})
}

// Plan is a config's rules applied to table definitions.
type Plan struct {
	Tables []*Table
	Nodes  []*Node

	byOrigin map[Origin]*Table
	byID     map[string]*Table
}

// Find returns the table that an origin feeds, or nil.
func (p *Plan) Find(origin Origin) *Table {
	if t := p.byOrigin[origin]; t != nil {
		return t
	}
	if t := p.byOrigin[origin.Folded()]; t != nil && t.FoldCase {
		return t
	}
	return nil
}

// ByID returns the table of that name, or nil.
func (p *Plan) ByID(id string) *Table {
	if t := p.byID[id]; t != nil {
		return t
	}
	if t := p.byID[strings.ToLower(id)]; t != nil && t.FoldCase {
		return t
	}
	return nil
}

// Table is an input with its rules.
type Table struct {
	Input
	// Placements is empty for a table that is only watched.
	Placements []*Placement
	// Rule is a fingerprint of what decides where rows go and their shape.
	Rule string
	// Joins is not empty for a looked-up table. Route then needs their values after the row's own.
	Joins []schema.Join
	// Dependents lists the looked-up tables that join directly to this one.
	Dependents []Dependent

	merge   []string
	joinsAt map[Origin][]schema.Join
}

// JoinsAt returns Joins with the names that the joined tables have beside the given origin.
func (t *Table) JoinsAt(origin Origin) []schema.Join { return t.joinsAt[origin] }

// Dependent is a looked-up table whose rows may move when a row of its parent changes.
type Dependent struct {
	Child                     *Table
	ChildColumn, ParentColumn int
	// Watch lists the parent's columns that decide the child's place, ParentColumn among them.
	Watch []int
}

// Node is one table on one target.
type Node struct {
	ID        int // index in Plan.Nodes
	Target    int
	Name      schema.Name
	Placement *Placement
	// Def starts as the placement's. The applier replaces it to suit a table that already exists.
	Def *schema.Table
	// ForeignKeys lists those that stay on one shard, with the target's names.
	ForeignKeys []schema.ForeignKey
	// Suffix keeps constraint names unique where a database holds a table more than once.
	Suffix string
}
