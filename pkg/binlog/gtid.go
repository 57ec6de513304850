package binlog

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/go-mysql-org/go-mysql/mysql"
)

// gtid names one transaction. Its number is 0 where the log has no GTIDs.
type gtid struct {
	number         uint64
	uuid           [16]byte // MySQL
	tag            mysql.Tag
	domain, server uint32 // MariaDB
}

// gtidSet is the transactions before a position. Two sets that meet are of one flavor.
type gtidSet interface {
	add(*gtid)
	has(*gtid) bool
	covers(gtidSet) bool
	// String is in the server's syntax.
	String() string
}

func parseGTIDs(mode Mode, text string) (gtidSet, error) {
	switch mode {
	case ByGTID:
		set, err := mysql.ParseMysqlGTIDSet(text)
		if err != nil {
			return nil, fmt.Errorf("reading the GTID set %q: %w", text, err)
		}
		return mysqlGTIDs{set.(*mysql.MysqlGTIDSet)}, nil
	case ByMariaDBGTID:
		list, err := parseMariaDBGTIDs(text)
		set := mariadbGTIDs{}
		for i := range list {
			set.add(&list[i])
		}
		return set, err
	default:
		return nil, fmt.Errorf("a position of mode %q has no GTIDs", mode)
	}
}

type mysqlGTIDs struct{ *mysql.MysqlGTIDSet }

func (s mysqlGTIDs) add(g *gtid) {
	// Nearly every transaction extends the last interval, which needs no allocation or sort.
	intervals := (*s.MysqlGTIDSet)[g.uuid][g.tag]
	if n := len(intervals); n > 0 && intervals[n-1].Stop == int64(g.number) {
		intervals[n-1].Stop++
		return
	}
	s.AddGTIDWithTag(g.uuid, g.tag, int64(g.number))
}

func (s mysqlGTIDs) has(g *gtid) bool {
	return slices.ContainsFunc((*s.MysqlGTIDSet)[g.uuid][g.tag], func(in mysql.Interval) bool {
		return in.Start <= int64(g.number) && int64(g.number) < in.Stop
	})
}

func (s mysqlGTIDs) covers(o gtidSet) bool { return s.Contain(o.(mysqlGTIDs).MysqlGTIDSet) }

// mariadbGTIDs holds the last transaction of each replication domain.
type mariadbGTIDs map[uint32]gtid

func parseMariaDBGTIDs(text string) ([]gtid, error) {
	var list []gtid
	for one := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == ',' }) {
		g, err := mysql.ParseMariadbGTID(one)
		if err != nil {
			return nil, fmt.Errorf("reading the GTID list %q: %w", text, err)
		}
		list = append(list, gtid{number: g.SequenceNumber, domain: g.DomainID, server: g.ServerID})
	}
	return list, nil
}

func (s mariadbGTIDs) add(g *gtid) { s[g.domain] = *g }

func (s mariadbGTIDs) has(g *gtid) bool { return s[g.domain].number >= g.number }

func (s mariadbGTIDs) covers(o gtidSet) bool {
	for _, g := range o.(mariadbGTIDs) {
		if !s.has(&g) {
			return false
		}
	}
	return true
}

func (s mariadbGTIDs) String() string {
	var parts []string
	for _, domain := range slices.Sorted(maps.Keys(s)) {
		parts = append(parts, fmt.Sprintf("%d-%d-%d", domain, s[domain].server, s[domain].number))
	}
	return strings.Join(parts, ",")
}
