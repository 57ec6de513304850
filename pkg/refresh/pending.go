package refresh

import (
	"slices"

	"github.com/binsync/binsync/pkg/checkpoint"
	"github.com/binsync/binsync/pkg/router"
	"github.com/binsync/binsync/pkg/schema"
)

// side says where rows are listed.
type side uint8

const (
	onTargets side = 1 << iota
	onSources
)

// entryOverhead is roughly what a key costs in a map and a slice, beyond its bytes.
const entryOverhead = 96

// keys is the pending keys of one table, in the order of their arrival.
type keys struct {
	table *router.Table
	list  []schema.Key
	// gone has every key of list. It is true where a cascade is known to have deleted the row.
	gone map[string]bool
}

// match stands for the rows of a step's child table that hold one of values.
type match struct {
	step
	side   side
	values []schema.Key
	listed int // how many of values are done
	known  map[string]bool
}

type pending struct {
	keys    []*keys
	byTable map[*router.Table]*keys
	matches []*match
	bytes   int
	// doubtful means that a row marked as gone may have been deleted later than the stream stands.
	doubtful bool
}

func (p *pending) addKey(t *router.Table, key schema.Key, gone bool) {
	k := p.byTable[t]
	if k == nil {
		if p.byTable == nil {
			p.byTable = map[*router.Table]*keys{}
		}
		k = &keys{table: t, gone: map[string]bool{}}
		p.keys, p.byTable[t] = append(p.keys, k), k
	}
	if _, known := k.gone[string(key)]; !known {
		k.list = append(k.list, slices.Clone(key))
		k.gone[string(key)] = gone
		p.bytes += 2*len(key) + entryOverhead
	}
}

func (p *pending) addMatch(s step, value schema.Key, where side) {
	for _, one := range [...]side{onTargets, onSources} {
		if where&one == 0 {
			continue
		}
		i := slices.IndexFunc(p.matches, func(m *match) bool { return m.step == s && m.side == one })
		if i < 0 {
			i = len(p.matches)
			p.matches = append(p.matches, &match{step: s, side: one, known: map[string]bool{}})
		}
		if m := p.matches[i]; !m.known[string(value)] {
			m.known[string(value)] = true
			m.values = append(m.values, slices.Clone(value))
			p.bytes += 2*len(value) + entryOverhead
		}
	}
}

// unlisted returns a match on that side with work left, or nil.
func (p *pending) unlisted(where side) *match {
	for _, m := range p.matches {
		if m.side&where != 0 && m.listed < len(m.values) {
			return m
		}
	}
	return nil
}

// lags reports whether the targets still wait for a change to t that the stream has passed.
func (p *pending) lags(t *router.Table) bool {
	return p.byTable[t] != nil ||
		slices.ContainsFunc(p.matches, func(m *match) bool { return m.child == t && m.side == onSources })
}

// Idle reports whether nothing is pending.
func (r *Refresher) Idle() bool { return len(r.pending.keys) == 0 && len(r.pending.matches) == 0 }

// Full reports whether what is pending should be drained before more is added.
func (r *Refresher) Full() bool { return r.pending.bytes > r.Memory/2 }

// Len counts the pending keys and parent values.
func (r *Refresher) Len() int {
	n := 0
	for _, k := range r.pending.keys {
		n += len(k.list)
	}
	for _, m := range r.pending.matches {
		n += len(m.values) - m.listed
	}
	return n
}

// Postpone keeps what is pending while the stream moves on. Past the memory budget, it gives the
// single rows up for passes over their tables.
func (r *Refresher) Postpone() {
	r.pending.doubtful = true
	if r.Full() {
		r.overflow()
	}
}

func (r *Refresher) overflow() {
	for _, k := range r.pending.keys {
		r.Stale(k.table, checkpoint.RowsMissing)
	}
	for _, m := range r.pending.matches {
		r.Stale(m.child, checkpoint.RowsMissing)
		r.Unseen(m.child)
	}
	r.pending = pending{}
}

// Export returns what a checkpoint must hold, by table ID. Collect has dealt with the rest.
func (r *Refresher) Export() map[string]checkpoint.Pending {
	saved := map[string]checkpoint.Pending{}
	for _, k := range r.pending.keys {
		saved[k.table.ID] = checkpoint.Pending{Keys: k.list}
	}
	for _, m := range r.pending.matches {
		if m.side != onSources || m.listed == len(m.values) {
			continue
		}
		entry := checkpoint.Match{Values: m.values[m.listed:]}
		for _, c := range m.childColumns {
			entry.Columns = append(entry.Columns, m.child.Def.Columns[c].Name)
		}
		table := saved[m.child.ID]
		table.Matches = append(table.Matches, entry)
		saved[m.child.ID] = table
	}
	return saved
}

// Import makes pending again what Export returned for t.
func (r *Refresher) Import(t *router.Table, saved checkpoint.Pending) {
	for _, key := range saved.Keys {
		r.pending.addKey(t, key, false)
	}
	for _, m := range saved.Matches {
		columns := columnIndexes(t.Def, m.Columns)
		if len(columns) == 0 { // changed since
			r.Stale(t, checkpoint.RowsMissing)
			r.Unseen(t)
			continue
		}
		s := step{link: &link{child: t, childColumns: columns}}
		for _, value := range m.Values {
			r.pending.addMatch(s, value, onSources)
		}
	}
}
