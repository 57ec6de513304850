package binlog

import (
	"cmp"
	"strconv"
	"strings"
)

// Mode says what a Position resumes by.
type Mode string

// The modes. A job stays in the one it started in.
const (
	ByFile        Mode = ""
	ByGTID        Mode = "gtid"
	ByMariaDBGTID Mode = "mariadb-gtid"
)

// Position is a point between two transactions of a source's log. It is stored as JSON.
type Position struct {
	Mode   Mode   `json:"mode,omitempty"`
	File   string `json:"file"`
	Offset uint64 `json:"offset"`
	GTIDs  string `json:"gtids,omitempty"`
	// Server is the identity of the server that File and Offset belong to.
	Server string `json:"server,omitempty"`
	// Anchor is the offset of an earlier event in File and Sum is its fingerprint. They tell the
	// file from one that took its name after a reset or a restore.
	Anchor uint64 `json:"anchor,omitempty"`
	Sum    uint32 `json:"sum,omitempty"`
	// Logged marks a position of Source.Head, whose offset may be ahead of its GTIDs.
	Logged bool `json:"logged,omitempty"`
	// Prepared lists the spool files of XA transactions that await their outcome, with spaces between.
	Prepared string `json:"prepared,omitempty"`
}

func (p Position) String() string {
	switch {
	case p.GTIDs == "":
		return p.mark().String()
	case p.File == "":
		return p.GTIDs
	}
	return p.mark().String() + " (" + p.GTIDs + ")"
}

func (p Position) mark() mark { return mark{p.File, p.Offset, p.Anchor, p.Sum} }

func (p Position) at(m mark) Position {
	p.File, p.Offset, p.Anchor, p.Sum = m.file, m.offset, m.anchor, m.sum
	return p
}

// mark is a place in one server's log files.
type mark struct {
	file           string
	offset, anchor uint64
	sum            uint32
}

func (m mark) String() string { return m.file + ":" + strconv.FormatUint(m.offset, 10) }

func (m mark) compare(o mark) int {
	if m.file == o.file {
		return cmp.Compare(m.offset, o.offset)
	}
	return cmp.Compare(fileNumber(m.file), fileNumber(o.file))
}

// fileNumber orders files where their names do not: binlog.1000000 follows binlog.999999.
func fileNumber(file string) (n uint64) {
	for _, digit := range file[strings.LastIndexByte(file, '.')+1:] {
		n = n*10 + uint64(digit-'0')
	}
	return n
}
