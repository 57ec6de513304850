package sharding

import (
	"crypto/des" //nolint:gosec // Vitess spreads keys with it; nothing is kept secret
	"encoding/binary"
	"encoding/hex"
	"math"
	"math/bits"
	"strconv"
	"strings"

	"github.com/cespare/xxhash/v2"

	"github.com/binsync/binsync/pkg/schema"
)

// vindex maps a key to its keyspace id, read as a big-endian number.
type vindex func(key []byte) (uint64, error)

func vitessHash(s *setup) vindex {
	cipher, err := des.NewCipher(make([]byte, des.BlockSize)) //nolint:gosec // as above
	if err != nil {
		s.fail("%v", err)
	}
	signed := s.column.Kind == schema.Int && !s.column.Unsigned
	return func(key []byte) (uint64, error) {
		k, err := strconv.ParseUint(string(key), 10, 64)
		if err != nil {
			negative, err := strconv.ParseInt(string(key), 10, 64)
			if err != nil || !signed {
				return 0, errNotInteger
			}
			k = uint64(negative)
		}
		block := binary.BigEndian.AppendUint64(make([]byte, 0, des.BlockSize), k)
		cipher.Encrypt(block, block)
		return binary.BigEndian.Uint64(block), nil
	}
}

func vitessXXHash(*setup) vindex {
	return func(key []byte) (uint64, error) { return bits.ReverseBytes64(xxhash.Sum64(key)), nil }
}

// keyRange holds the keyspace ids from first through last.
type keyRange struct{ first, last uint64 }

func (r keyRange) holds(id uint64) bool { return r.first <= id && id <= r.last }

func parseKeyRange(name string) (keyRange, bool) {
	start, end, ok := strings.Cut(name, "-")
	if name == "0" {
		return keyRange{0, math.MaxUint64}, true
	}
	var ids [2]uint64
	for i, digits := range []string{start, end} {
		id, err := hex.DecodeString(digits)
		ok = ok && err == nil && len(id) <= 8
		ids[i] = binary.BigEndian.Uint64(append(id, make([]byte, 8)...))
	}
	return keyRange{ids[0], ids[1] - 1}, ok && ids[0] <= ids[1]-1 // an open end wraps to the greatest id
}

func keyRanges(build func(*setup) vindex) func(*setup) Func {
	return func(s *setup) Func {
		var shards []keyRange
		next, whole := uint64(0), true
		for name := range strings.SplitSeq(s.required("shards"), ",") {
			r, ok := parseKeyRange(strings.TrimSpace(name))
			whole = whole && ok && r.first == next && (next != 0 || len(shards) == 0)
			shards, next = append(shards, r), r.last+1
		}
		if !whole || next != 0 || len(shards) != s.choices.Len() {
			s.fail("property shards must cover all keyspace ids in order, like \"-80,80-\", with one range for each of %s", s.choices)
		}
		keyspaceID := build(s)
		return func(key []byte) (int, error) {
			id, err := keyspaceID(key)
			i := 0
			for !shards[i].holds(id) {
				i++
			}
			return i, err
		}
	}
}
