package verify

import (
	"maps"
	"math"
	"slices"
	"strconv"

	"github.com/binsync/binsync/pkg/schema"
)

const (
	// keyOverhead is roughly what a key costs in a map, beyond its bytes.
	keyOverhead = 48
	// A block holds 2^firstShift integer keys at first, and more once there are over mostBlocks.
	firstShift = 14
	mostBlocks = 1024
)

// stamp orders changes and checks. A check covers the changes up to the stamp at its start.
type stamp uint64

// changes holds the keys of one table that have changed, and the blocks of keys that they are in.
// The blocks outlast an overflow and a restart. Only the order of integers is known without a
// server, so a table with any other key is one block.
type changes struct {
	numbered, signed bool

	keys   map[string]stamp
	bytes  int
	shift  uint
	blocks map[uint64]block
}

type block struct {
	// changed is the block's last change, and lost the last whose key was not kept.
	changed, lost stamp
}

func newChanges(def *schema.Table) *changes {
	first := def.Columns[def.Key[0]]
	return &changes{
		numbered: len(def.Key) == 1 && first.Kind == schema.Int, signed: !first.Unsigned,
		keys: map[string]stamp{}, shift: firstShift, blocks: map[uint64]block{},
	}
}

const signBit = 1 << 63

// blockOf maps integers to unsigned numbers in the same order.
func (c *changes) blockOf(key schema.Key) uint64 {
	if !c.numbered {
		return 0
	}
	digits, _ := key.Next()
	if c.signed {
		n, _ := strconv.ParseInt(string(digits), 10, 64)
		return (uint64(n) ^ signBit) >> c.shift
	}
	n, _ := strconv.ParseUint(string(digits), 10, 64)
	return n >> c.shift
}

func (c *changes) keyOf(n uint64) schema.Key {
	if c.signed {
		return schema.Key(nil).Append(strconv.AppendInt(nil, int64(n^signBit), 10))
	}
	return schema.Key(nil).Append(strconv.AppendUint(nil, n, 10))
}

// add notes a change, and reports whether it is in a new block.
func (c *changes) add(key schema.Key, now stamp) (grown bool) {
	before := len(c.keys)
	if c.keys[string(key)] = now; len(c.keys) > before {
		c.bytes += len(key) + keyOverhead
	}
	at := c.blockOf(key)
	b, known := c.blocks[at]
	c.blocks[at] = block{now, b.lost}
	for len(c.blocks) > mostBlocks {
		c.coarsen()
	}
	return !known
}

func (c *changes) coarsen() {
	merged := make(map[uint64]block, len(c.blocks))
	for at, b := range c.blocks {
		other := merged[at/2]
		merged[at/2] = block{max(b.changed, other.changed), max(b.lost, other.lost)}
	}
	c.blocks, c.shift = merged, c.shift+1
}

// overflow gives the keys up for their blocks.
func (c *changes) overflow() {
	for at, b := range c.blocks {
		c.blocks[at] = block{b.changed, b.changed}
	}
	c.keys, c.bytes = map[string]stamp{}, 0
}

// covers reports whether the key may have changed.
func (c *changes) covers(key schema.Key) bool {
	return c.keys[string(key)] != 0 || c.blocks[c.blockOf(key)].lost != 0
}

func (c *changes) list() []schema.Key {
	keys := make([]schema.Key, 0, len(c.keys))
	// Neighbours in byte order are mostly neighbours in the index, which saves the servers work.
	for _, key := range slices.Sorted(maps.Keys(c.keys)) {
		keys = append(keys, schema.Key(key))
	}
	return keys
}

// lostSpans returns the runs of blocks with changes whose keys are not known.
func (c *changes) lostSpans() []span {
	var spans []span
	for _, at := range slices.Sorted(maps.Keys(c.blocks)) {
		if c.blocks[at].lost == 0 {
			continue
		}
		if at == 0 {
			spans = append(spans, span{})
		} else if c.blocks[at-1].lost == 0 {
			spans = append(spans, span{after: c.keyOf(at<<c.shift - 1)})
		}
		last := &spans[len(spans)-1]
		if last.through = nil; c.numbered && at < math.MaxUint64>>c.shift {
			last.through = c.keyOf((at+1)<<c.shift - 1)
		}
	}
	return spans
}

// checked forgets the keys that a check has covered, and with scanned the lost ones too.
func (c *changes) checked(upTo stamp, scanned bool) {
	// A new map, since an emptied one keeps its memory.
	left := map[string]stamp{}
	c.bytes = 0
	for key, changed := range c.keys {
		if changed > upTo {
			left[key], c.bytes = changed, c.bytes+len(key)+keyOverhead
		}
	}
	c.keys = left
	for at, b := range c.blocks {
		if scanned && b.lost <= upTo {
			b.lost = 0
		}
		if c.blocks[at] = b; b.lost == 0 && b.changed <= upTo {
			delete(c.blocks, at)
		}
	}
	if len(c.blocks) == 0 {
		c.shift = firstShift
	}
}

// changeLog holds the changes of several tables within one budget.
type changeLog struct {
	tables map[string]*changes
	budget int
	bytes  int
	now    stamp
}

func (l *changeLog) add(c *changes, key schema.Key) (grown bool) {
	before := c.bytes
	grown = c.add(key, l.now)
	for l.bytes += c.bytes - before; l.bytes > l.budget; {
		largest := slices.MaxFunc(slices.Collect(maps.Values(l.tables)), func(a, b *changes) int { return a.bytes - b.bytes })
		l.bytes -= largest.bytes
		largest.overflow()
	}
	return grown
}

func (l *changeLog) checked(c *changes, upTo stamp, scanned bool) {
	l.bytes -= c.bytes
	c.checked(upTo, scanned)
	l.bytes += c.bytes
}
