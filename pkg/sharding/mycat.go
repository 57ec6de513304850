package sharding

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/twmb/murmur3"
)

// MycatVersion is the release whose functions apply unless `version` names another.
const MycatVersion = "1.6.7.6"

// since reports whether the configured Mycat is that release or a later one.
func (s *setup) since(release ...int) bool {
	var version []int
	for part := range strings.SplitSeq(strings.TrimSuffix(strings.ToUpper(cmp.Or(s.Version, MycatVersion)), "-RELEASE"), ".") {
		n, err := strconv.Atoi(part)
		if err != nil {
			n = -1
		}
		version = append(version, n)
	}
	if (len(version) < 2 || version[0] != 1 || version[1] != 6 || slices.Contains(version, -1)) && !s.failed() {
		s.fail("version %q is not a Mycat 1.6 release such as 1.6-RELEASE or %s", s.Version, MycatVersion)
	}
	return slices.Compare(version, release) >= 0
}

// mycatKey is what Mycat does to the value of an INSERT: since 1.6-RELEASE it trims and unquotes, twice.
func mycatKey(s *setup) func([]byte) []byte {
	if !s.since(1, 6, 1) {
		return func(key []byte) []byte { return key }
	}
	return func(key []byte) []byte {
		for range 2 {
			key = bytes.TrimFunc(key, func(r rune) bool { return r <= ' ' })
			if n := len(key); n > 1 && key[0] == key[n-1] && (key[0] == '\'' || key[0] == '`') {
				key = key[1 : n-1]
			}
		}
		return key
	}
}

func mycatMod(s *setup) Func {
	n, hashesText := s.count("count"), s.since(1, 6, 7, 6)
	return func(key []byte) (int, error) {
		r, err := remainder(asciiDigits(key), n)
		if err != nil && hashesText {
			return abs(int(stringHash(key))) % n, nil
		}
		return abs(r), err
	}
}

const partitionSlots = 1024

// partitions reads the runs that divide 1024 slots among shards.
func (s *setup) partitions() []int {
	counts, lengths := strings.Split(s.required("partitionCount"), ","), strings.Split(s.required("partitionLength"), ",")
	var shards []int
	shard, valid := 0, len(counts) == len(lengths)
	for i := 0; valid && i < len(counts); i++ {
		count, _ := strconv.Atoi(strings.TrimSpace(counts[i]))
		length, _ := strconv.Atoi(strings.TrimSpace(lengths[i]))
		valid = min(count, length) > 0 && max(count, length) <= partitionSlots && len(shards)+count*length <= partitionSlots
		for ; valid && count > 0; count-- {
			shards = append(shards, slices.Repeat([]int{shard}, length)...)
			shard++
		}
	}
	if !valid || len(shards) != partitionSlots {
		s.fail("the products of partitionCount and partitionLength must add up to %d", partitionSlots)
	} else if shard > s.choices.Len() {
		s.fail("partitionCount makes %d shards, but there are only %d to choose from (%s)", shard, s.choices.Len(), s.choices)
	}
	return shards
}

func mycatLong(s *setup) Func {
	if s.Version == "" {
		s.fail("function %s needs a version, since Mycat 1.6.7.4 changed where negative and large keys go", s.Function)
	}
	shards, folds := s.partitions(), s.since(1, 6, 7, 4)
	return onLong(func(k int) (int, error) {
		if folds {
			k = int(longHash(int64(k)))
		}
		return shards[k&(partitionSlots-1)], nil
	})
}

func mycatString(s *setup) Func {
	shards := s.partitions()
	slice := s.text("hashSlice", s.text("hashLength", "8"))
	from, to, pair := strings.Cut(slice, ":")
	if !pair && !strings.HasPrefix(slice, "-") {
		from, to = "", slice
	}
	a, aErr := strconv.Atoi(cmp.Or(strings.TrimSpace(from), "0"))
	b, bErr := strconv.Atoi(cmp.Or(strings.TrimSpace(to), "0"))
	if aErr != nil || bErr != nil {
		s.fail("property hashSlice is %q, not a slice such as 0:8 or -4:0", slice)
	}
	return func(key []byte) (int, error) {
		units := appendUnits(make([]uint16, 0, usualKeyLength), key)
		start, end := a, b
		if a < 0 {
			start = max(len(units)+a, 0)
		}
		if b <= 0 {
			end = max(len(units)+b, 0)
		}
		end = min(end, len(units))
		return shards[polynomial(units[min(start, end):end])&(partitionSlots-1)], nil
	}
}

func mycatHashMod(s *setup) Func {
	n := s.count("count")
	return func(key []byte) (int, error) {
		x := stringHash(key)*(1<<21-1) - 1
		x = (x ^ x>>24) * 265
		x = (x ^ x>>14) * 21
		x ^= x >> 28
		x += x << 31
		return abs(int(x)) % n, nil
	}
}

func mycatJump(s *setup) Func {
	n := s.count("totalBuckets")
	return func(key []byte) (int, error) { return jump(uint64(stringHash(key)), n), nil }
}

// mostRingPoints bounds one shard's points, whose names make the work grow with the square.
const mostRingPoints = 20000

func mycatMurmur(s *setup) Func {
	n, seed, times := s.count("count"), uint32(s.integer("seed", 0)), s.positive("virtualBucketTimes", 160)
	weights := map[string]int{}
	for shard, weight := range s.entries() {
		weights[shard] = min(s.lineNumber(weight), mostRingPoints+1)
	}
	ring := map[int32]int{}
	for shard := range n {
		count := min(times, mostRingPoints+1) * max(weights[strconv.Itoa(shard)], 1)
		if count > mostRingPoints {
			s.fail("virtualBucketTimes times a shard's weight may be at most %d", mostRingPoints)
			return nil
		}
		name := appendUTF16LE(nil, []byte("SHARD-"+strconv.Itoa(shard)))
		for point := range count {
			name = appendUTF16LE(name, []byte("-NODE-"+strconv.Itoa(point)))
			ring[int32(murmur3.SeedSum32(seed, name))] = shard
		}
	}
	points := slices.Sorted(maps.Keys(ring))
	return func(key []byte) (int, error) {
		i, _ := slices.BinarySearch(points, int32(murmur3.SeedSum32(seed, appendUTF16LE(make([]byte, 0, 2*usualKeyLength), key))))
		return ring[points[i%len(points)]], nil
	}
}

func appendUTF16LE(dst, text []byte) []byte {
	for _, u := range appendUnits(make([]uint16, 0, usualKeyLength), text) {
		dst = binary.LittleEndian.AppendUint16(dst, u)
	}
	return dst
}
