package binlog

// mostParsed bounds the cache of the GTID sets that a caller compares with.
const mostParsed = 64

// progress is how far a stream has got.
type progress struct {
	from     Position
	identity string
	at       mark    // on this server; zero until a stream that resumes by GTID has moved
	gtids    gtidSet // nil when resuming by file
	parsed   map[string]gtidSet
}

func newProgress(from Position, identity string) (p progress, err error) {
	p = progress{from: from, identity: identity, parsed: map[string]gtidSet{}}
	p.from.Logged, p.from.Prepared = false, ""
	if from.Mode == ByFile {
		p.at = from.mark()
	} else {
		p.gtids, err = parseGTIDs(from.Mode, from.GTIDs)
	}
	return p, err
}

func (p *progress) advance(t *transaction) {
	p.at = t.end
	if p.gtids != nil && t.gtid.number != 0 {
		p.gtids.add(&t.gtid)
	}
}

func (p *progress) position() Position {
	if p.at.file == "" {
		return p.from
	}
	now := Position{Mode: p.from.Mode, Server: p.identity}.at(p.at)
	if p.gtids != nil {
		now.GTIDs = p.gtids.String()
	}
	return now
}

// Reached reports whether every transaction up to o has been delivered. It is cheap.
func (p *progress) Reached(o Position) bool {
	if p.byOffset(o) || o.Mode != p.from.Mode {
		return p.ownFiles(o) && p.at.compare(o.mark()) >= 0
	}
	set := p.gtidsOf(o)
	return set != nil && p.gtids.covers(set)
}

// includes reports whether t is at or before o.
func (p *progress) includes(o Position, t *transaction) bool {
	if p.byOffset(o) || t.gtid.number == 0 {
		return p.ownFiles(o) && t.end.compare(o.mark()) <= 0
	}
	set := p.gtidsOf(o)
	return set != nil && set.has(&t.gtid)
}

func (p *progress) byOffset(o Position) bool { return o.Mode == ByFile || o.Logged && p.ownFiles(o) }

func (p *progress) ownFiles(o Position) bool { return o.Server == "" || o.Server == p.identity }

// gtidsOf returns nil for a set that does not parse, which is then never reached.
func (p *progress) gtidsOf(o Position) gtidSet {
	set, ok := p.parsed[o.GTIDs]
	if !ok {
		if len(p.parsed) >= mostParsed {
			clear(p.parsed)
		}
		var err error
		if set, err = parseGTIDs(o.Mode, o.GTIDs); err != nil {
			return nil
		}
		p.parsed[o.GTIDs] = set
	}
	return set
}
