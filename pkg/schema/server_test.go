package schema_test

import (
	"database/sql"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/binsync/binsync/internal/localdb"
	"github.com/binsync/binsync/internal/localdb/dbtest"
	"github.com/binsync/binsync/pkg/fault"
	"github.com/binsync/binsync/pkg/mysqlconn"
	"github.com/binsync/binsync/pkg/schema"
	"github.com/binsync/binsync/pkg/snapshot"
)

func TestMain(m *testing.M) { dbtest.Main(m) }

// database is a fresh database on a test server. In statements, "$." stands for its name.
type database struct {
	*testing.T
	pool   *sql.DB
	name   string
	server mysqlconn.Server
}

func newDatabase(t *testing.T, srv *localdb.Server) database {
	t.Helper()
	d := database{T: t, name: dbtest.Database(t, srv)}
	d.pool = srv.Endpoint(d.name).Open()
	t.Cleanup(func() { _ = d.pool.Close() })
	d.server = must(mysqlconn.Inspect(t.Context(), d.pool))
	return d
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func (d database) table(name string) schema.Name { return schema.Name{DB: d.name, Table: name} }

func (d database) exec(statements ...string) {
	d.Helper()
	for _, statement := range statements {
		if _, err := d.pool.ExecContext(d.Context(), strings.ReplaceAll(statement, "$.", d.name+".")); err != nil {
			d.Fatalf("%v\n%.200s", err, statement)
		}
	}
}

func (d database) value(query string) (value string) {
	d.Helper()
	if err := d.pool.QueryRowContext(d.Context(), strings.ReplaceAll(query, "$.", d.name+".")).Scan(&value); err != nil {
		d.Fatalf("%v\n%s", err, query)
	}
	return value
}

// load also passes the definition through JSON, as a checkpoint does.
func (d database) load(name string) *schema.Table {
	d.Helper()
	loaded := must(schema.Load(d.Context(), d.pool, d.table(name)))[0]
	var saved schema.Table
	if err := json.Unmarshal(must(json.Marshal(loaded)), &saved); err != nil || !reflect.DeepEqual(&saved, loaded) {
		d.Fatalf("the definition did not survive JSON (%v):\n%s", err, loaded.Create)
	}
	return &saved
}

func (d database) create(def *schema.Table, name string, options schema.CreateOptions) *schema.Table {
	d.Helper()
	options.Name, options.Server = d.table(name), d.server
	d.exec(must(def.CreateSQL(options)))
	return d.load(name)
}

const awkwardTable = "CREATE TABLE $.t (" + `
	id int(5) unsigned zerofill NOT NULL AUTO_INCREMENT, b binary(4) DEFAULT x'00FF275C', vb varbinary(5) DEFAULT x'80000A',
	l varchar(5) CHARSET latin1 DEFAULT 'é', e enum('é','😀','a''b','c\\d','x,y','why?') COLLATE utf8mb4_bin DEFAULT '😀',
	s set('😀','b') COLLATE utf8mb4_bin NOT NULL DEFAULT '😀,b', eb enum(x'FF',x'41') CHARSET binary DEFAULT x'FF',
	u varchar(5) NOT NULL DEFAULT '😀' COMMENT 'NOT NULL, DEFAULT (', u3 char(3) CHARSET utf8, g varchar(3) CHARSET gbk DEFAULT x'955C',
	w varchar(3) CHARSET utf16 DEFAULT '😀', ts timestamp(3) NULL DEFAULT '2020-01-01 00:00:00' ON UPDATE CURRENT_TIMESTAMP(3),
	made datetime NOT NULL DEFAULT CURRENT_TIMESTAMP, bt bit(3) DEFAULT b'101', f float NOT NULL DEFAULT 1.25, y year,
	d decimal(9,2) DEFAULT -1.5, z date DEFAULT '0000-00-00', gen varchar(20) AS (concat(u, 'é')) VIRTUAL, twice int AS (d * 2) STORED,
	pid int, tx text, gc geometrycollection, ` + "`a``b, KEY` int," + `
	PRIMARY KEY (id), UNIQUE KEY uq (l(2), u3), KEY by_made (made, y), FULLTEXT KEY ft (tx),
	CONSTRAINT fk FOREIGN KEY (pid) REFERENCES $.p (id) ON DELETE CASCADE, CONSTRAINT positive CHECK (y <> 1999)
) COLLATE utf8mb4_general_ci COMMENT 'hé' AUTO_INCREMENT 50`

const (
	awkwardValues = "SELECT CONCAT_WS(' ', HEX(b), HEX(vb), HEX(l), HEX(e), HEX(s), HEX(eb), HEX(u), HEX(g), HEX(w), ts, bt+0, f*1e0, d, z, HEX(gen)) FROM $."
	awkwardWant   = "00FF275C 80000A E9 F09F9880 F09F98802C62 FF F09F9880 955C D83DDE00 2020-01-01 00:00:00.000 5 1.25 -1.50 0000-00-00 F09F9880C3A9"
	parentTable   = "CREATE TABLE $.p (id int PRIMARY KEY)"
)

func TestCopiesKeepTheirDefinitionOnEveryVersion(t *testing.T) {
	dbtest.EachVersion(t, func(t *testing.T, srv *localdb.Server) {
		source := newDatabase(t, srv)
		source.exec(parentTable, awkwardTable)
		def := source.load("t")
		if want := []string{"é", "😀", "a'b", `c\d`, "x,y", "why?"}; !slices.Equal(def.Columns[4].Labels, want) {
			t.Errorf("labels are %q, want %q", def.Columns[4].Labels, want)
		}
		dbtest.EachVersion(t, func(t *testing.T, srv *localdb.Server) {
			target := newDatabase(t, srv)
			key := def.ForeignKeys[0]
			key.Parent = target.table("p")
			target.exec(parentTable)
			for _, name := range []string{"t_0", "t_1"} {
				options := schema.CreateOptions{ForeignKeys: []schema.ForeignKey{key}, Suffix: "_" + strings.Repeat("x", 70) + name}
				options.Without = def.Deferrable(options.ForeignKeys)
				bare := target.create(def, name, options)
				target.exec(def.AddIndexesSQL(target.table(name), options.Without))
				made := target.load(name)
				if !made.SameShape(def) || len(made.Indexes) != 5 || len(bare.Indexes) != 4 || made.ForeignKeys[0].OnDelete != schema.Cascade {
					t.Fatalf("the copy differs:\n%s\n%s", def.Create, made.Create)
				}
				must(schema.Adapt(def, made))
			}
			target.exec("INSERT INTO $.t_1 () VALUES ()")
			if got := target.value(awkwardValues + "t_1 WHERE id = 1"); got != awkwardWant {
				t.Errorf("the defaults are\n%s, want\n%s", got, awkwardWant)
			}
		})
	})
}

func TestColumnsAgreeWithInformationSchema(t *testing.T) {
	dbtest.EachVersion(t, func(t *testing.T, srv *localdb.Server) {
		d := newDatabase(t, srv)
		d.exec(parentTable, awkwardTable, "ALTER TABLE $.t ADD j json, ADD plain char(2) CHARSET utf8mb4, ADD mb mediumblob")
		for i, c := range d.load("t").Columns {
			got := fmt.Sprintf("%s %s %t %s %t", c.Name, c.DataType, c.Nullable, strings.TrimPrefix(c.Collation, "binary"), c.Virtual)
			want := d.value(fmt.Sprintf(`SELECT CONCAT_WS(' ', column_name, REPLACE(data_type, 'geomc', 'geometryc'), IF(is_nullable = 'YES', 'true', 'false'),
				REPLACE(REPLACE(IFNULL(collation_name, ''), 'utf8_', 'utf8mb3_'), 'binary', ''), IF(extra LIKE 'VIRTUAL%%', 'true', 'false'))
				FROM information_schema.columns WHERE table_schema = '%s' AND table_name = 't' AND ordinal_position = %d`, d.name, i+1))
			if got != want {
				t.Errorf("got %q, want %q", got, want)
			}
		}
	})
}

func TestVersionsOwnFeatures(t *testing.T) {
	dbtest.EachVersion(t, func(t *testing.T, srv *localdb.Server) {
		d := newDatabase(t, srv)
		d.pool.SetMaxOpenConns(1)
		wantKey := "id"
		switch {
		case d.server.MariaDB:
			d.exec(`CREATE TABLE $.t (id int PRIMARY KEY, h int INVISIBLE DEFAULT 3, x text DEFAULT concat('é', h), n int DEFAULT h, tx text DEFAULT 'a',
				KEY k (n) IGNORED, j json) CHARSET latin1 PARTITION BY HASH (id) PARTITIONS 3`)
		case d.server.Number < 80000:
			d.exec(`CREATE TABLE $.t (id int PRIMARY KEY, h int DEFAULT 3) ENGINE MyISAM ROW_FORMAT FIXED CHARSET latin1
				PARTITION BY RANGE (id) (PARTITION a VALUES LESS THAN (5), PARTITION b VALUES LESS THAN MAXVALUE)`)
		default:
			wantKey = "my_row_id"
			d.exec("SET sql_generate_invisible_primary_key = ON, show_gipk_in_create_table_and_information_schema = OFF",
				`CREATE TABLE $.t (id int, h int INVISIBLE DEFAULT 3, x int DEFAULT (id + 1), p point SRID 4326, g int AS (id) STORED NOT NULL,
				KEY k ((h + 1)), KEY hidden (x DESC) INVISIBLE, CHECK (h < 0) NOT ENFORCED)`)
		}
		def := d.load("t")
		if got := def.KeyNames(); !slices.Equal(got, []string{wantKey}) {
			t.Errorf("the key is %v, want %s", got, wantKey)
		}
		if made := d.create(def, "twin", schema.CreateOptions{Suffix: "_twin"}); !made.SameShape(def) || len(made.Indexes) != len(def.Indexes) {
			t.Errorf("the copy differs:\n%s\n%s", def.Create, made.Create)
		}
		dbtest.EachVersion(t, func(t *testing.T, srv *localdb.Server) {
			target := newDatabase(t, srv)
			reshaped := must(def.Reshape([]schema.ColumnEdit{{Name: "ID", Rename: "h"}, {Name: "h", Rename: "id"}}))
			must(schema.Adapt(reshaped, target.create(reshaped, "t", schema.CreateOptions{})))
			target.exec("INSERT INTO $.t (h) VALUES (1)")
			if got := target.value("SELECT id FROM $.t"); got != "3" {
				t.Errorf("the renamed column holds %s, want its default 3", got)
			}
		})
	})
}

func TestListAndLoadSkipWhatIsNoTable(t *testing.T) {
	dbtest.EachVersion(t, func(t *testing.T, srv *localdb.Server) {
		d := newDatabase(t, srv)
		d.exec(parentTable, "CREATE VIEW $.v AS SELECT 1", "INSERT INTO $.p VALUES (1), (2), (3)", "ANALYZE TABLE $.p")
		if got := must(schema.List(t.Context(), d.pool, d.name)); !slices.Equal(got, []string{"p"}) {
			t.Errorf("List = %v", got)
		}
		if got := must(schema.List(t.Context(), d.pool, "absent")); got != nil {
			t.Errorf("List of a missing database = %v", got)
		}
		got := must(schema.Load(t.Context(), d.pool, d.table("v"), d.table("absent"), schema.Name{DB: "absent", Table: "p"}, d.table("p")))
		if len(got) != 1 || got[0].EstimatedRows != 3 || got[0].EstimatedBytes == 0 {
			t.Errorf("Load = %+v", got)
		}
	})
}

func TestUnsupported(t *testing.T) {
	dbtest.EachVersion(t, func(t *testing.T, srv *localdb.Server) {
		d := newDatabase(t, srv)
		d.exec("CREATE TABLE $.t (id int, b int, UNIQUE (b))", "CREATE TABLE $.u (a int, b int NOT NULL, UNIQUE (a), UNIQUE (b))")
		if u := d.load("u"); u.Unsupported() != nil || u.KeyIndex != "b" {
			t.Errorf("a unique key on NOT NULL columns was not taken: %v", u.Unsupported())
		}
		problem, refused := fault.As(d.load("t").Unsupported())
		if !refused {
			t.Fatal("a nullable unique key was taken for an identity")
		}
		d.exec(problem.Remedy)
		if err := d.load("t").Unsupported(); err != nil {
			t.Errorf("the remedy did not help: %v", err)
		}
		if d.server.MariaDB {
			d.exec("ALTER TABLE $.t ADD SYSTEM VERSIONING")
			if d.load("t").Unsupported() == nil {
				t.Error("a system-versioned table was accepted")
			}
		}
	})
}

func TestLabelsThatCannotBeReadAreRefused(t *testing.T) {
	srv := dbtest.Shared(t)
	d := newDatabase(t, srv)
	d.exec("CREATE TABLE $.t (id int PRIMARY KEY, e enum('😀'))", "CREATE USER reader IDENTIFIED BY 'secret'", "GRANT SELECT ON $.* TO reader")
	defer d.exec("DROP USER reader")
	endpoint := srv.Endpoint(d.name)
	endpoint.User, endpoint.Password = "reader", "secret"
	reader := d
	reader.pool = endpoint.Open()
	defer func() { _ = reader.pool.Close() }()
	if err := reader.load("t").Unsupported(); err == nil || !strings.Contains(err.Error(), "CREATE TEMPORARY TABLES") {
		t.Errorf("got %v, want the missing grant", err)
	}
}

func TestAdaptedTableReadsAsItsSource(t *testing.T) {
	dbtest.EachVersion(t, func(t *testing.T, srv *localdb.Server) {
		d := newDatabase(t, srv)
		d.exec("CREATE TABLE $.t (id int PRIMARY KEY, a decimal(5,2), b decimal(3) unsigned, c datetime, d time(1), e enum('😀') COLLATE utf8mb4_bin)",
			"CREATE TABLE $.wide (id bigint, a decimal(9,4), b decimal(6,2) zerofill, c datetime(3), d time(6), e enum('😀', 'b') COLLATE utf8mb4_bin, UNIQUE own (id))",
			"INSERT INTO $.t VALUES (1, 100, 100, '2020-01-02 03:04:00', '-00:00:00.5', 1), (2, NULL, 0, '0000-00-00', NULL, NULL), (3, 1.23, 1, NULL, NULL, NULL)",
			"INSERT INTO $.wide SELECT * FROM $.t", "UPDATE $.wide SET a = 1.2301 WHERE id = 3")
		reader := snapshot.NewReader(srv.Endpoint(d.name))
		defer reader.Close()
		read := func(table string, def *schema.Table) []schema.Row {
			var page snapshot.Rows
			if err := reader.Read(t.Context(), snapshot.Query{Table: d.table(table), Def: def, Limit: 9}, &page); err != nil {
				t.Fatal(err)
			}
			return page.Rows
		}
		want, got := read("t", d.load("t")), read("wide", must(schema.Adapt(d.load("t"), d.load("wide"))))
		if !reflect.DeepEqual(got[:2], want[:2]) || reflect.DeepEqual(got[2], want[2]) {
			t.Errorf("got %q, want %q with only the last row different", got, want)
		}
	})
}
