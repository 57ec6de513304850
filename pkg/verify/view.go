package verify

import (
	"bytes"
	"slices"

	"github.com/binsync/binsync/pkg/mysqljson"
	"github.com/binsync/binsync/pkg/router"
	"github.com/binsync/binsync/pkg/schema"
	"github.com/binsync/binsync/pkg/snapshot"
	"github.com/binsync/binsync/pkg/window"
)

// view is a table as one request compares it.
type view struct {
	*router.Table
	full bool
	// source is the definition that the origins are read by.
	source *schema.Table
	sites  []*site
	// firstNode is the ID of the first site's node. A table's other nodes are found from it.
	firstNode int
	byNode    []*site
}

// site is a node with the way to read and compare its rows.
type site struct {
	*router.Node
	index int // in view.sites
	// read is the definition that the node is read by. Its last columns repeat those in converted,
	// as they are stored.
	read      *schema.Table
	converted []int
	columns   []int
	// verbatim is set where a row as read is its own image.
	verbatim bool
}

// newView takes the nodes' definitions from defs, by node ID, or if that is nil from the plan.
func newView(t *router.Table, r Request, defs []*schema.Table) *view {
	v := &view{Table: t, full: r.full(), firstNode: t.Placements[0].Nodes[0].ID}
	needed := make([]bool, len(t.Def.Columns))
	for _, p := range t.Placements {
		columns := r.columns(p)
		for at := range needed {
			needed[at] = needed[at] || p.Reshapes() || p.Filters() || slices.Contains(columns, at) || slices.Contains(p.KeyColumns(), at)
		}
		for _, node := range p.Nodes {
			def := node.Def
			if defs != nil {
				def = defs[node.ID]
			}
			v.sites = append(v.sites, newSite(node, len(v.sites), def, columns))
			v.firstNode = min(v.firstNode, node.ID)
		}
	}
	for _, s := range v.sites {
		at := s.ID - v.firstNode
		v.byNode = append(v.byNode, make([]*site, max(0, at+1-len(v.byNode)))...)
		v.byNode[at] = s
	}
	v.source = narrowed(t.Def, func(at int) bool { return needed[at] })
	return v
}

func newSite(node *router.Node, index int, def *schema.Table, columns []int) *site {
	s := &site{Node: node, index: index, columns: columns, verbatim: len(columns) == len(def.Columns)}
	s.read = narrowed(def, func(at int) bool { return slices.Contains(columns, at) })
	for _, at := range columns {
		c := def.Columns[at]
		if c.StoredCharset != "" && !c.Virtual {
			c.Charset, c.StoredCharset = c.StoredCharset, ""
			s.read.Columns, s.converted = append(s.read.Columns, c), append(s.converted, at)
		}
		s.verbatim = s.verbatim && c.Kind != schema.JSON && s.converted == nil
	}
	return s
}

// narrowed returns a definition by which the columns that are not needed read as NULL.
func narrowed(def *schema.Table, needed func(column int) bool) *schema.Table {
	narrow := *def
	narrow.Columns = slices.Clone(def.Columns)
	for at := range narrow.Columns {
		if !needed(at) {
			narrow.Columns[at].Virtual = true
		}
	}
	return &narrow
}

func (v *view) siteOf(node *router.Node) *site { return v.byNode[node.ID-v.firstNode] }

func (v *view) sourceQuery(origin router.Origin) snapshot.Query {
	return snapshot.Query{Table: origin.Name, Def: v.source, Joins: v.JoinsAt(origin)}
}

func (s *site) query() snapshot.Query { return snapshot.Query{Table: s.Name, Def: s.read} }

// imager turns rows into images: the compared values, each framed by its length, in a form that is
// equal on both sides exactly if the stored values are. What it returns is valid until its next use.
type imager struct {
	source, values []schema.Value
	shaped, image  schema.Row
	key            schema.Key
	document       []byte
}

// of returns the image of a row that was read from a site or is meant for it.
func (im *imager) of(s *site, row schema.Row) schema.Row {
	if s.verbatim {
		return row
	}
	im.values = row.Split(im.values)
	columns := s.Placement.Def.Columns
	for i, stored := range im.values[len(columns):] {
		if at := s.converted[i]; lostInConversion(columns[at].Charset, stored, im.values[at]) {
			im.values[at] = slices.Concat(stored, []byte(" (not "+columns[at].Charset+")"))
		}
	}
	im.image = im.image[:0]
	for _, at := range s.columns {
		value := im.values[at]
		if columns[at].Kind == schema.JSON && mysqljson.Typed(value) {
			im.document = mysqljson.Comparable(im.document[:0], value)
			value = im.document
		}
		im.image = im.image.Append(value)
	}
	return im.image
}

// lostInConversion reports whether the server put a question mark for a stored UTF-8 character that
// the source's character set lacks, which would pass for a question mark on the source.
func lostInConversion(charset string, stored, converted []byte) bool {
	switch charset {
	case "ascii", "latin1":
		return bytes.Count(converted, []byte("?")) > bytes.Count(stored, []byte("?"))
	case "utf8mb3", "ucs2":
		return slices.ContainsFunc(stored, func(b byte) bool { return b >= 0xf0 })
	}
	return false
}

// keyOf returns the key of a row that has def's columns.
func (im *imager) keyOf(def *schema.Table, row schema.Row) schema.Key {
	im.values = row.Split(im.values)
	im.key = im.key[:0].Pick(im.values, def.Key)
	return im.key
}

// split takes in a source row for place, and returns its key.
func (im *imager) split(v *view, row schema.Row) schema.Key {
	im.source = row.Split(im.source)
	im.key = im.key[:0].Pick(im.source, v.Def.Key)
	return im.key
}

// place calls expect with each site that should hold the row that was last split, and its image there.
func (im *imager) place(v *view, row schema.Row, expect func(*site, schema.Row)) error {
	for _, p := range v.Placements {
		nodes, shaped, err := window.Place(p, window.Image{Row: row, Values: im.source}, &im.shaped)
		if err != nil {
			return err
		}
		for _, node := range nodes {
			s := v.siteOf(node)
			expect(s, im.of(s, shaped))
		}
	}
	return nil
}
