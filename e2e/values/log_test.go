package values

import (
	"bytes"
	"encoding/hex"
	"log/slog"
	"net"
	"slices"
	"strconv"
	"sync/atomic"
	"testing"

	"github.com/go-mysql-org/go-mysql/mysql"
	"github.com/go-mysql-org/go-mysql/replication"

	"github.com/binsync/binsync/pkg/rowimage"
	"github.com/binsync/binsync/pkg/schema"
)

// binlog follows a database's row events. The images in them are the server's own record of the
// stored bytes, so two tables hold the same values exactly if their images are equal.
type binlog struct {
	*database
	stream *replication.BinlogStreamer
}

var serverIDs atomic.Uint32

func (d *database) follow(t *testing.T) *binlog {
	t.Helper()
	d.exec(t, "CREATE TABLE marks (id SERIAL)", "FLUSH BINARY LOGS")
	logs, err := d.session.QueryContext(t.Context(), "SHOW BINARY LOGS")
	must(t, err)
	defer logs.Close()
	columns, _ := logs.Columns()
	var file string
	for logs.Next() {
		must(t, logs.Scan([]any{&file, new(string), new(string)}[:len(columns)]...))
	}
	must(t, logs.Err())

	endpoint, flavor := d.server.Endpoint(""), mysql.MySQLFlavor
	if d.info.MariaDB {
		flavor = mysql.MariaDBFlavor
	}
	host, portText, _ := net.SplitHostPort(endpoint.Address)
	port, _ := strconv.Atoi(portText)
	syncer := replication.NewBinlogSyncer(replication.BinlogSyncerConfig{
		ServerID: 1<<31 + serverIDs.Add(1), Flavor: flavor, Host: host, Port: uint16(port),
		User: endpoint.User, Password: string(endpoint.Password), Logger: slog.New(slog.DiscardHandler),
		RowsEventDecodeFunc: func(e *replication.RowsEvent, data []byte) error {
			start, err := e.DecodeHeader(data)
			e.Rows = [][]any{{bytes.Clone(data[start:])}}
			return err
		},
	})
	t.Cleanup(syncer.Close)
	stream, err := syncer.StartSync(mysql.Position{Name: file, Pos: 4})
	must(t, err)
	return &binlog{database: d, stream: stream}
}

// drain returns the rows that were logged for a table since the last call, and their distinct images.
func (b *binlog) drain(t failer, def *schema.Table) (rows []schema.Row, images []string) {
	t.Helper()
	b.exec(t, "INSERT INTO marks VALUES ()")
	for {
		event, err := b.stream.GetEvent(t.Context())
		must(t, err)
		e, ok := event.Event.(*replication.RowsEvent)
		if !ok || string(e.Table.Schema) != b.name {
			continue
		}
		if string(e.Table.Table) == "marks" {
			slices.Sort(images)
			return rows, slices.Compact(images)
		}
		if string(e.Table.Table) != def.Name.Table {
			continue
		}
		decoder, err := rowimage.NewDecoder(def, e.Table.ColumnType, e.Table.ColumnMeta)
		must(t, err)
		for rest := e.Rows[0][0].([]byte); len(rest) > 0; {
			r, used, err := decoder.Append(nil, rest)
			must(t, err)
			if columns := len(e.Table.ColumnType); columns%8 != 0 {
				rest[columns/8] &= 1<<(columns%8) - 1 // versions fill the NULL bitmap's spare bits differently
			}
			rows, images, rest = append(rows, r), append(images, hex.EncodeToString(rest[:used])), rest[used:]
		}
	}
}
