// Package sharding holds the placement functions: binsync's own and those of Mycat, ShardingSphere
// and Vitess.
package sharding

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
	_ "time/tzdata" // a zone must mean the same on every machine, with or without zone files

	"github.com/binsync/binsync/pkg/config"
	"github.com/binsync/binsync/pkg/schema"
	"github.com/binsync/binsync/pkg/valuetext"
)

// Func maps a key to a position. It is safe for concurrent use.
type Func func(key []byte) (int, error)

// Function is a shard setting bound to a column and to its choices.
type Function struct {
	// Place takes a stored value, nil for NULL, and returns a valid position among the choices.
	Place Func
	// Slot is set for a function whose middleware keeps a slot number in the row.
	Slot Func
}

var (
	errNull       = errors.New("the key is NULL")
	errUncovered  = errors.New("the rule does not cover the key")
	errNotInteger = errors.New("the key is not an integer that the function accepts")
	errNotDate    = errors.New("the key is not a date that the function accepts")
)

// definition is a function by name. Its Func takes the key's text.
type definition struct {
	build func(*setup) Func
	// settings lists what it takes beside column, function, default and time_zone.
	settings string
	// prepare is what the middleware does to a key before its function sees it.
	prepare   func(*setup) func([]byte) []byte
	slot      Func
	takesNull bool
}

var definitions = map[string]definition{
	"mod":             {build: mod},
	"hash":            {build: hash},
	"consistent_hash": {build: consistentHash},
	"range":           {build: ranges, settings: "ranges"},
	"map":             {build: mapping, settings: "map"},
	"day":             {build: periods("1 day"), settings: "start cycle"},
	"month":           {build: periods("1 month"), settings: "start cycle"},
	"interval":        {build: periods(""), settings: "start cycle every"},

	"mycat.PartitionByMod":                {build: mycatMod, prepare: mycatKey, settings: "version"},
	"mycat.PartitionByLong":               {build: mycatLong, prepare: mycatKey, settings: "version"},
	"mycat.PartitionByString":             {build: mycatString, prepare: mycatKey, settings: "version"},
	"mycat.PartitionByHashMod":            {build: mycatHashMod, prepare: mycatKey, settings: "version"},
	"mycat.PartitionByJumpConsistentHash": {build: mycatJump, prepare: mycatKey, settings: "version"},
	"mycat.PartitionByMurmurHash":         {build: mycatMurmur, prepare: mycatKey, settings: "version lines"},
	"mycat.AutoPartitionByLong":           {build: mycatAutoLong, prepare: mycatKey, settings: "version lines"},
	"mycat.PartitionByRangeMod":           {build: mycatRangeMod, prepare: mycatKey, settings: "version lines"},
	"mycat.PartitionByFileMap":            {build: mycatFileMap, prepare: mycatKey, settings: "version lines"},
	"mycat.PartitionByCRC32PreSlot":       {build: mycatCRC32, prepare: mycatKey, settings: "version lines", slot: crcSlot},
	"mycat.PartitionByDate":               {build: mycatDate, prepare: mycatKey, settings: "version"},
	"mycat.PartitionByMonth":              {build: mycatMonth, prepare: mycatKey, settings: "version"},

	"shardingsphere.MOD":            {build: numbered(sphereMod), settings: "key_type"},
	"shardingsphere.HASH_MOD":       {build: numbered(sphereHashMod), settings: "key_type"},
	"shardingsphere.VOLUME_RANGE":   {build: numbered(sphereVolumeRange), settings: "key_type"},
	"shardingsphere.BOUNDARY_RANGE": {build: numbered(sphereBoundaryRange), settings: "key_type"},
	"shardingsphere.AUTO_INTERVAL":  {build: numbered(sphereAutoInterval), settings: "key_type"},
	"shardingsphere.INTERVAL":       {build: sphereInterval, settings: "key_type"},
	"shardingsphere.INLINE":         {build: sphereInline, settings: "key_type"},

	"vitess.hash":   {build: keyRanges(vitessHash)},
	"vitess.xxhash": {build: keyRanges(vitessXXHash), takesNull: true},
}

func find(name string) (definition, error) {
	for known, d := range definitions {
		if strings.EqualFold(known, name) {
			return d, nil
		}
	}
	return definition{}, fmt.Errorf("there is no function %q, only %s", name, strings.Join(slices.Sorted(maps.Keys(definitions)), ", "))
}

// Has reports whether there is a function of that name.
func Has(name string) bool {
	_, err := find(name)
	return err == nil
}

// New binds a shard setting. Its errors describe mistakes in the setting.
func New(spec *config.Shard, column *schema.Column, choices Choices) (Function, error) {
	d, err := find(spec.Function)
	if err != nil {
		return Function{}, err
	}
	s := newSetup(spec, column, choices)
	s.allow(d.settings)
	text, place := s.keyText(d), d.build(s)
	fallback := s.fallback()
	if err := s.finish(); err != nil {
		return Function{}, err
	}
	f := Function{Place: onStored(text, within(choices.Len(), place), d.takesNull)}
	if fallback >= 0 {
		f.Place = orElse(f.Place, fallback)
	}
	if d.slot != nil {
		f.Slot = onStored(text, d.slot, false)
	}
	return f, nil
}

func onStored(text valuetext.Converter, f Func, takesNull bool) Func {
	return func(v []byte) (int, error) {
		if v == nil {
			if takesNull {
				return f(nil)
			}
			return 0, errNull
		}
		key, err := text(v)
		if err != nil {
			return 0, err
		}
		return f(key)
	}
}

func within(count int, f Func) Func {
	return func(key []byte) (int, error) {
		i, err := f(key)
		if err == nil && (i < 0 || i >= count) {
			return 0, fmt.Errorf("the function gives position %d, and there are positions 0 to %d", i, count-1)
		}
		return i, err
	}
}

func orElse(f Func, fallback int) Func {
	return func(key []byte) (int, error) {
		if i, err := f(key); err == nil {
			return i, nil
		}
		return fallback, nil
	}
}

// keyText returns the conversion from a stored value to what the function receives.
func (s *setup) keyText(d definition) valuetext.Converter {
	text, err := valuetext.Reader(s.column)
	if s.column.Kind == schema.Float {
		err = errors.New("a floating-point value is approximate")
	}
	if err != nil {
		s.fail("column %s cannot be a shard key: %v", s.column.Name, err)
		return nil
	}
	if s.column.Kind == schema.Timestamp && s.zone != time.UTC {
		text = inZone(s.zone)
	}
	if d.prepare == nil {
		return text
	}
	prepare := d.prepare(s)
	return func(v []byte) ([]byte, error) {
		key, err := text(v)
		return prepare(key), err
	}
}

// inZone shows a TIMESTAMP as a session in that zone does.
func inZone(zone *time.Location) valuetext.Converter {
	return func(v []byte) ([]byte, error) {
		t, ok := parseStored(v)
		if !ok {
			return v, nil // the zero timestamp is the same in every zone
		}
		local := t.In(zone).AppendFormat(make([]byte, 0, len(v)), time.DateTime)
		return append(local, v[min(len(local), len(v)):]...), nil
	}
}
