package binlog

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"slices"
	"testing"

	"github.com/go-mysql-org/go-mysql/mysql"
	"github.com/go-mysql-org/go-mysql/replication"

	"github.com/binsync/binsync/pkg/schema"
)

// madeLog is a log of events that no server can be made to write on demand.
type madeLog struct {
	packets [][]byte
	offset  uint64
}

func (m *madeLog) ReadPacketTo(w io.Writer) error {
	if len(m.packets) == 0 {
		return errEndOfLog
	}
	_, err := w.Write(m.packets[0])
	m.packets = m.packets[1:]
	return err
}

func (*madeLog) HandleErrorPacket([]byte) error { return errors.New("an error packet") }

func rawEvent(kind replication.EventType, flags uint16, logPos uint32, body []byte) []byte {
	le := binary.LittleEndian
	raw := le.AppendUint32(append(le.AppendUint32(nil, 1700000000), byte(kind)), 1)
	raw = le.AppendUint16(le.AppendUint32(le.AppendUint32(raw, uint32(headerSize+len(body))), logPos), flags)
	return append(raw, body...)
}

func (m *madeLog) add(kind replication.EventType, flags uint16, body []byte) *madeLog {
	m.offset += uint64(headerSize + len(body) + checksumSize)
	raw := rawEvent(kind, flags, uint32(m.offset), append(slices.Clone(body), 0, 0, 0, 0))
	binary.LittleEndian.PutUint32(raw[len(raw)-checksumSize:], crc32.ChecksumIEEE(raw[:len(raw)-checksumSize]))
	m.packets = append(m.packets, append([]byte{mysql.OK_HEADER}, raw...))
	return m
}

func queryBody(sql string) []byte { return append(make([]byte, 14), sql...) }

func tableMapBody(id byte, db, table string) []byte {
	return fmt.Appendf([]byte{id, 0, 0, 0, 0, 0, 0, 0}, "%c%s\x00%c%s\x00\x01%c\x00\x00", len(db), db, len(table), table, mysql.MYSQL_TYPE_TINY)
}

func insertBody(id, value byte) []byte {
	return []byte{id, 0, 0, 0, 0, 0, 1, 0, 2, 0, 1, 0xff, 0, value}
}

func (m *madeLog) query(sql string) *madeLog {
	return m.add(replication.QUERY_EVENT, 0, queryBody(sql))
}

func (m *madeLog) begin() *madeLog {
	return m.add(replication.ANONYMOUS_GTID_EVENT, 0, make([]byte, 42)).query("BEGIN")
}

func (m *madeLog) insert(value byte) *madeLog {
	return m.add(replication.TABLE_MAP_EVENT, 0, tableMapBody(1, "db", "t")).add(replication.WRITE_ROWS_EVENTv2, 0, insertBody(1, value))
}

func (m *madeLog) commit() *madeLog { return m.add(replication.XID_EVENT, 0, make([]byte, 8)) }

// play passes the log through a stream as the reading goroutine would, and returns the handler.
func (m *madeLog) play(t *testing.T, from uint64) (*fixture, error) {
	t.Helper()
	name := schema.Name{DB: "db", Table: "t"}
	def := &schema.Table{Name: name, Columns: []schema.Column{{Name: "id", Kind: schema.Int, DataType: "tinyint"}}, Key: []int{0}}
	start, sp := Position{File: "binlog.000001", Offset: from}, spool{t.TempDir(), 256}
	s := &Stream{source: &Source{}, queue: newQueue(1<<30, nil), progress: must(newProgress(start, ""))(t), prepared: must(loadPrepared(sp, start, nil))(t)}
	defer s.prepared.close()
	s.delivery = delivery{stream: s, tables: newTableMaps(false)}
	log := eventLog{source: m, checksummed: true, at: start.mark(), packet: packet{spool: sp}}
	defer log.packet.reset()
	a := newAssembler(func(schema.Name) bool { return true }, true, false, sp)
	defer a.close()
	f := &fixture{t: t, stream: s, defs: map[schema.Name]*schema.Table{name: def}}
	for {
		if tx, err := log.transaction(a); err != nil {
			s.queue.fail(err)
		} else {
			s.queue.push(&tx)
		}
		if _, err := s.Next(f); errors.Is(err, errEndOfLog) {
			return f, nil
		} else if err != nil {
			return f, err
		}
	}
}

func TestOffsetsPassFourGiB(t *testing.T) {
	const from = 1<<32 - 150
	log := (&madeLog{offset: from}).begin().insert(1).commit().begin().insert(2).commit()
	f, err := log.play(t, from)
	if p := f.stream.Position(); err != nil || p.Offset != log.offset || p.Offset < 1<<32 || !slices.Equal(f.got, []string{"t +1", "t +2"}) {
		t.Fatalf("at %s with %q and %v, want offset %d", p, f.got, err, log.offset)
	}
	if !f.stream.Reached(Position{File: "binlog.000001", Offset: from}) || f.stream.Reached(Position{File: "binlog.1000000", Offset: 4}) {
		t.Error("positions are out of order")
	}
}

func TestWhatCannotBeReadHaltsInLogOrder(t *testing.T) {
	for cause, write := range map[string]func(*madeLog){
		"event type 99 is unknown": func(m *madeLog) { m.begin().insert(2).add(99, 0, nil) },
		`incident, so changes may be missing from the log: "lost"`: func(m *madeLog) {
			m.add(replication.INCIDENT_EVENT, 0, []byte("\x01\x00\x04lost"))
		},
		"is damaged":              func(m *madeLog) { m.begin().insert(2).packets[len(m.packets)-1][33] ^= 1 },
		"starts inside another":   func(m *madeLog) { m.begin().insert(2).begin() },
		"outside any transaction": func(m *madeLog) { m.insert(2) },
		"has no table map":        func(m *madeLog) { m.begin().add(replication.WRITE_ROWS_EVENTv2, 0, insertBody(7, 2)) },
		"the log does not show":   func(m *madeLog) { m.begin().insert(2).query("ROLLBACK TO `s`") },
		"compressed transaction": func(m *madeLog) {
			m.begin().add(replication.TRANSACTION_PAYLOAD_EVENT, 0, []byte("\x02\x01\x00\x00junk"))
		},
	} {
		t.Run(cause, func(t *testing.T) {
			log := new(madeLog).begin().insert(1).add(99, replication.LOG_EVENT_IGNORABLE_F, nil).commit()
			good := log.offset
			write(log)
			f, err := log.commit().play(t, 0)
			wantHalt(t, err, cause, fmt.Sprint("binlog.000001:", good), "`binsync recopy`")
			if !slices.Equal(f.got, []string{"t +1"}) {
				t.Errorf("got %q before the halt", f.got)
			}
		})
	}
}

func TestRolledBackRowsAreDroppedAndStatementsKept(t *testing.T) {
	log := new(madeLog).begin().insert(1).query("UPDATE myisam SET n = 1").query("ROLLBACK")
	log.begin().insert(2).query("SAVEPOINT a").insert(3).query("SAVEPOINT b").insert(4).query("ROLLBACK TO b").insert(5).
		query("ROLLBACK TO `A`").insert(6).query("SAVEPOINT a").insert(7).query("ROLLBACK TO a").insert(8).query("COMMIT")
	log.begin().insert(9) // cut off by a crash
	log.add(replication.ROTATE_EVENT, 0, []byte("\x04\x00\x00\x00\x00\x00\x00\x00binlog.000002")).offset = 4
	f, err := log.begin().insert(10).commit().play(t, 0)
	if want := []string{"UPDATE myisam SET n = 1", "t +2", "t +6", "t +8", "t +10"}; err != nil || !slices.Equal(f.got, want) {
		t.Fatalf("got %q and %v, want %q", f.got, err, want)
	}
}

func TestSpoolFileOfAnotherVersionIsRefused(t *testing.T) {
	content := []byte("binsync xa 2\n\x01\x00x")
	_, _, err := checkPreparedFile(bytes.NewReader(binary.LittleEndian.AppendUint32(content, crc32.ChecksumIEEE(content))))
	if err == nil || err.Error() != "another version of binsync wrote it" {
		t.Fatalf("got %v", err)
	}
}
