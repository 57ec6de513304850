package config

// Table is one entry of `tables:`. The first entry that matches a source table decides.
type Table struct {
	// Name is "orders", or "db.orders" outside the URL's database. It may be a glob.
	Name    string `mapstructure:"name" yaml:"name"`
	Exclude bool   `mapstructure:"exclude" yaml:"exclude,omitempty"`
	// Merge lists patterns of source tables that together form the table Name.
	Merge     []string `mapstructure:"merge" yaml:"merge,omitempty,flow"`
	Placement `mapstructure:",squash" yaml:",inline"`
	// Also places the same rows again, each time under another table name.
	Also []Placement `mapstructure:"also" yaml:"also,omitempty"`
}

// Placements returns the table's own placement, then those of `also`.
func (t *Table) Placements() []Placement {
	return append([]Placement{t.Placement}, t.Also...)
}

// Placement says where one copy of a table's rows goes and what they look like there.
// At most one of Shard, Parent, Lookup and Global is set; with none the table is unsharded.
type Placement struct {
	Rename string  `mapstructure:"rename" yaml:"rename,omitempty" json:",omitempty"`
	Shard  *Shard  `mapstructure:"shard" yaml:"shard,omitempty" json:",omitempty"`
	Parent *Parent `mapstructure:"parent" yaml:"parent,omitempty,flow" json:",omitempty"`
	Lookup *Lookup `mapstructure:"lookup" yaml:"lookup,omitempty,flow" json:",omitempty"`
	Global bool    `mapstructure:"global" yaml:"global,omitempty" json:",omitempty"`
	// Targets narrows the rule to these targets, in this order.
	Targets []string `mapstructure:"targets" yaml:"targets,omitempty,flow" json:",omitempty"`
	// Nodes lists the target tables of a table split by name: "dn0.orders_{0..31}", or
	// "orders_{0..3}" for those tables on every target.
	Nodes []string `mapstructure:"nodes" yaml:"nodes,omitempty,flow" json:",omitempty"`
	// TableShard picks the table once the rule has picked the target. Without it the rule
	// picks among all of Nodes.
	TableShard *Shard   `mapstructure:"table_shard" yaml:"table_shard,omitempty" json:",omitempty"`
	Filter     string   `mapstructure:"filter" yaml:"filter,omitempty" json:",omitempty"`
	Columns    []Column `mapstructure:"columns" yaml:"columns,omitempty" json:",omitempty"`
}

// Shard is a placement function applied to one column.
type Shard struct {
	Column   string `mapstructure:"column" yaml:"column"`
	Function string `mapstructure:"function" yaml:"function"`
	// Default takes NULL and every key that the function does not cover.
	Default string `mapstructure:"default" yaml:"default,omitempty" json:",omitempty"`

	Ranges []Range   `mapstructure:"ranges" yaml:"ranges,omitempty" json:",omitempty"`
	Map    []Mapping `mapstructure:"map" yaml:"map,omitempty" json:",omitempty"`

	// Start, Every and Cycle belong to the date functions.
	Start string `mapstructure:"start" yaml:"start,omitempty" json:",omitempty"`
	Every string `mapstructure:"every" yaml:"every,omitempty" json:",omitempty"`
	Cycle bool   `mapstructure:"cycle" yaml:"cycle,omitempty" json:",omitempty"`
	// TimeZone is the zone in which the application sees TIMESTAMP keys and counts days.
	TimeZone string `mapstructure:"time_zone" yaml:"time_zone,omitempty" json:",omitempty"`

	// The rest belongs to the middleware functions. Property names are the middleware's own,
	// in any case. Lines holds the function's map file.
	Version    string            `mapstructure:"version" yaml:"version,omitempty" json:",omitempty"`
	KeyType    string            `mapstructure:"key_type" yaml:"key_type,omitempty" json:",omitempty"`
	Properties map[string]string `mapstructure:"properties" yaml:"properties,omitempty" json:",omitempty"`
	Lines      []string          `mapstructure:"lines" yaml:"lines,omitempty" json:",omitempty"`
}

// Range sends From <= key < Below to Target. An empty bound is open.
type Range struct {
	From   string `mapstructure:"from" yaml:"from,omitempty"`
	Below  string `mapstructure:"below" yaml:"below,omitempty"`
	Target string `mapstructure:"target" yaml:"target"`
}

// Mapping sends the listed keys to Target.
type Mapping struct {
	Values []string `mapstructure:"values" yaml:"values,flow"`
	Target string   `mapstructure:"target" yaml:"target"`
}

// Parent keeps a row with the row of Table whose References equals its Column.
type Parent struct {
	Table      string `mapstructure:"table" yaml:"table"`
	Column     string `mapstructure:"column" yaml:"column"`
	References string `mapstructure:"references" yaml:"references"`
	// Placement is the `rename` of the parent's placement to follow; the first by default.
	Placement string `mapstructure:"placement" yaml:"placement,omitempty" json:",omitempty"`
}

// Lookup reads a row's place from a routing table on the source: the row of Table whose
// References equals Column names the target in TargetColumn.
type Lookup struct {
	Table        string `mapstructure:"table" yaml:"table"`
	Column       string `mapstructure:"column" yaml:"column"`
	References   string `mapstructure:"references" yaml:"references"`
	TargetColumn string `mapstructure:"target_column" yaml:"target_column"`
	// Default takes the keys without an entry, which otherwise wait on the first target.
	Default string `mapstructure:"default" yaml:"default,omitempty" json:",omitempty"`
}

// Column renames, drops, overwrites or (with Type) adds a column.
type Column struct {
	Name       string `mapstructure:"name" yaml:"name"`
	Rename     string `mapstructure:"rename" yaml:"rename,omitempty" json:",omitempty"`
	Drop       bool   `mapstructure:"drop" yaml:"drop,omitempty" json:",omitempty"`
	Expression string `mapstructure:"expression" yaml:"expression,omitempty" json:",omitempty"`
	Type       string `mapstructure:"type" yaml:"type,omitempty" json:",omitempty"`
}
