package binlog

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"slices"
	"testing"

	"github.com/go-mysql-org/go-mysql/replication"
	"github.com/klauspost/compress/zstd"

	"github.com/binsync/binsync/pkg/fault"
)

// FuzzEvent puts one arbitrary event in a transaction. The stream passes it or halts, and what came
// before arrives either way.
func FuzzEvent(f *testing.F) {
	inner := slices.Concat(rawEvent(replication.WRITE_ROWS_EVENTv2, 0, 0, insertBody(1, 3)), rawEvent(replication.XID_EVENT, 0, 0, make([]byte, 8)))
	for kind, bodies := range map[replication.EventType][]string{
		replication.QUERY_EVENT: {string(queryBody("XA COMMIT X'61',X'',1")), string(queryBody("ROLLBACK TO `a`")),
			"\x00\x00\x00\x00\x00\x00\x00\x00\x01\x00\x00\x0d\x00\x05\x01Z\x0c\x01d\x00\x0b\x00\x00\x07\x00\x00d\x00DO 1"},
		replication.TABLE_MAP_EVENT:                        {string(tableMapBody(1, "db", "t"))},
		replication.WRITE_ROWS_EVENTv2:                     {string(insertBody(1, 3))},
		replication.MARIADB_WRITE_ROWS_COMPRESSED_EVENT_V1: {"\x01\x00\x00\x00\x00\x00\x01\x00\x01\xff\x81\x02\x78\x9c\x63\x60\x06\x00\x00\x05\x00\x04"},
		replication.XA_PREPARE_LOG_EVENT:                   {"\x00\x01\x00\x00\x00\x01\x00\x00\x00\x00\x00\x00\x00a"},
		replication.GTID_TAGGED_LOG_EVENT:                  {"\x02\x70\x00\x00\x02\x02" + string(make([]byte, 16)) + "\x04\x04\x06\x02t\x08\x00\x0a\x04\x0c\x02"},
		replication.MARIADB_GTID_EVENT:                     {"\x01\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x40\x01\x00\x00\x00\x01\x00a\x02"},
		replication.TRANSACTION_PAYLOAD_EVENT: {"\x02\x03\xfc\xff\x00\x00" + string(inner),
			"\x02\x01\x00\x00" + string(must(zstd.NewWriter(nil))(f).EncodeAll(inner, nil))},
	} {
		for _, body := range bodies {
			f.Add(byte(kind), []byte(body), true)
			f.Add(byte(kind), []byte(body), false)
		}
	}
	f.Fuzz(func(t *testing.T, kind byte, body []byte, inside bool) {
		log := new(madeLog).begin().insert(1).commit()
		if inside {
			log.begin().insert(2)
		}
		h, err := log.add(replication.EventType(kind), 0, body).add(replication.WRITE_ROWS_EVENTv2, 0, insertBody(1, 4)).commit().play(t, 0)
		if len(h.got) == 0 || h.got[0] != "t +1" || err != nil && fault.ExitCode(err) != fault.ExitHalt {
			t.Fatalf("got %q and %v", h.got, err)
		}
	})
}

// FuzzPacket checks that an event is the same whether it fits in memory or not.
func FuzzPacket(f *testing.F) {
	f.Add(new(madeLog).query("a statement that is longer than the memory").packets[0], true)
	f.Add(append([]byte{0}, rawEvent(replication.XID_EVENT, 0, 0, make([]byte, 14))...), false)
	f.Fuzz(func(t *testing.T, data []byte, checksummed bool) {
		read := func(limit int) []byte {
			log := eventLog{source: &madeLog{packets: [][]byte{data}}, checksummed: checksummed, packet: packet{spool: spool{t.TempDir(), limit}}}
			defer log.packet.reset()
			if log.read() != nil || log.event.load() != nil {
				return nil
			}
			return append([]byte{byte(log.event.kind)}, log.event.body...)
		}
		if whole, split := read(1<<20), read(32); !bytes.Equal(whole, split) && data[5] != byte(replication.FORMAT_DESCRIPTION_EVENT) {
			t.Fatalf("%q in memory, %q through a file", whole, split)
		}
	})
}

func FuzzPreparedFile(f *testing.F) {
	f.Add([]byte(preparedMagic+"\x01\x00x"), uint(3))
	f.Fuzz(func(t *testing.T, content []byte, flip uint) {
		content = binary.LittleEndian.AppendUint32(slices.Clone(content), crc32.ChecksumIEEE(content))
		if _, records, err := checkPreparedFile(bytes.NewReader(content)); err == nil && records.end != int64(len(content)-checksumSize) {
			t.Fatalf("the records are at %v of %d bytes", records, len(content))
		}
		content[flip/8%uint(len(content))] ^= 1 << (flip % 8)
		if _, _, err := checkPreparedFile(bytes.NewReader(content)); err == nil {
			t.Fatal("a flipped bit went unnoticed")
		}
	})
}
