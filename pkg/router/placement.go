package router

import "github.com/binsync/binsync/pkg/schema"

// Placement is one copy of a table's rows, spread over its nodes.
type Placement struct {
	Table *Table
	// Def has the target's column names, and the same key columns, order and bytes as the source.
	Def   *schema.Table
	Nodes []*Node
}
