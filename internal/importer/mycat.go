package importer

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/text/encoding"

	"github.com/binsync/binsync/pkg/config"
	"github.com/binsync/binsync/pkg/fault"
)

// MycatOptions names Mycat's files, and says what they do not.
type MycatOptions struct {
	SchemaFile, RuleFile string
	// Database chooses among several logical schemas.
	Database string
	Version  string
	TimeZone string
	// Encoding is that of the map files. XML declares its own.
	Encoding string
}

type mycatSchemaFile struct {
	Schemas []mycatSchema `xml:"schema"`
	Nodes   []mycatNode   `xml:"dataNode"`
	Hosts   []mycatHost   `xml:"dataHost"`
}

type mycatSchema struct {
	Name     string       `xml:"name,attr"`
	DataNode string       `xml:"dataNode,attr"`
	Tables   []mycatTable `xml:"table"`
}

type mycatTable struct {
	Name       string       `xml:"name,attr"`
	NameSuffix string       `xml:"nameSuffix,attr"`
	DataNode   string       `xml:"dataNode,attr"`
	Rule       string       `xml:"rule,attr"`
	Type       string       `xml:"type,attr"`
	SubTables  string       `xml:"subTables,attr"`
	JoinKey    string       `xml:"joinKey,attr"`
	ParentKey  string       `xml:"parentKey,attr"`
	Children   []mycatTable `xml:"childTable"`
}

type mycatNode struct {
	Name     string `xml:"name,attr"`
	Host     string `xml:"dataHost,attr"`
	Database string `xml:"database,attr"`
}

type mycatHost struct {
	Name    string `xml:"name,attr"`
	Writers []struct {
		URL  string `xml:"url,attr"`
		User string `xml:"user,attr"`
	} `xml:"writeHost"`
}

type mycatImport struct {
	*draft
	MycatOptions
	schema      mycatSchema
	rules       mycatRuleFile
	mapEncoding encoding.Encoding
}

// Mycat reads schema.xml, rule.xml and the map files beside rule.xml.
func Mycat(o MycatOptions) (Result, error) {
	file, schemaErr := readXML[mycatSchemaFile](o.SchemaFile)
	rules, ruleErr := readXML[mycatRuleFile](o.RuleFile)
	mapEncoding, encodingErr := findEncoding(o.Encoding)
	if err := errors.Join(schemaErr, ruleErr, encodingErr); err != nil {
		return Result{}, err
	}
	schema, err := file.choose(o)
	if err != nil {
		return Result{}, err
	}
	m := mycatImport{newDraft(schema.Name), o, schema, rules, mapEncoding}
	for _, node := range file.Nodes {
		if err := m.addNodes(node, file.Hosts); err != nil {
			return Result{}, fault.Config(fmt.Sprintf("%s: dataNode %s: %v", o.SchemaFile, node.Name, err), "correct the dataNode")
		}
	}
	for _, table := range schema.Tables {
		m.addTables(table)
	}
	if schema.DataNode != "" {
		m.add(config.Table{Name: "*", Placement: config.Placement{Targets: []string{strings.TrimSpace(schema.DataNode)}}}, nil)
	}
	return m.result()
}

func (f mycatSchemaFile) choose(o MycatOptions) (mycatSchema, error) {
	var names []string
	for _, schema := range f.Schemas {
		if strings.EqualFold(schema.Name, o.Database) || o.Database == "" && len(f.Schemas) == 1 {
			return schema, nil
		}
		names = append(names, schema.Name)
	}
	if len(names) == 0 {
		return mycatSchema{}, fault.Config(o.SchemaFile+" has no schema element", "name Mycat's schema.xml with --schema")
	}
	return mycatSchema{}, fault.Config(o.SchemaFile+" has the schemas "+strings.Join(names, ", "), "choose one with --database")
}

func (m *mycatImport) addNodes(node mycatNode, defined []mycatHost) error {
	names, nameErr := mycatList(node.Name)
	hosts, hostErr := mycatList(node.Host)
	databases, databaseErr := mycatList(node.Database)
	if err := cmp.Or(nameErr, hostErr, databaseErr); err != nil {
		return err
	}
	if len(names) != len(hosts)*len(databases) {
		return fmt.Errorf("it has %d names for %d hosts with %d databases each", len(names), len(hosts), len(databases))
	}
	for h, name := range hosts {
		i := slices.IndexFunc(defined, func(host mycatHost) bool { return host.Name == name })
		if i < 0 || len(defined[i].Writers) == 0 {
			return fmt.Errorf("there is no dataHost %s with a writeHost", name)
		}
		writers := defined[i].Writers
		if len(writers) > 1 {
			m.note("dataHost %s has several writeHosts: the first is used, so check that it is the one in service", name)
		}
		for k, database := range databases {
			m.addTarget(names[h*len(databases)+k], name, writers[0].User, writers[0].URL, database)
		}
	}
	return nil
}

func (m *mycatImport) addTables(t mycatTable) {
	names, err := mycatList(t.Name + t.NameSuffix)
	if err != nil {
		m.add(config.Table{Name: t.Name}, err)
	}
	for _, name := range names {
		placement, err := m.placement(name, t)
		m.add(config.Table{Name: name, Placement: placement}, err)
		m.addChildren(name, placement, t.Children)
	}
}

func (m *mycatImport) addChildren(parent string, root config.Placement, children []mycatTable) {
	for _, child := range children {
		placement := root
		if !root.Global {
			placement = config.Placement{Parent: &config.Parent{Table: parent, Column: child.JoinKey, References: child.ParentKey}}
		}
		var problem error
		if child.JoinKey == "" || child.ParentKey == "" {
			problem = errors.New("it lacks joinKey or parentKey")
		}
		m.add(config.Table{Name: child.Name, Placement: placement}, problem)
		m.addChildren(child.Name, root, child.Children)
	}
}

func (m *mycatImport) placement(name string, t mycatTable) (p config.Placement, err error) {
	if strings.Contains(t.DataNode, "distribute(") {
		return p, errors.New("distribute(...) orders its nodes by Java's hash order, so list them in the order that Mycat uses")
	}
	if p.Targets, err = mycatList(t.DataNode); err != nil {
		return p, err
	}
	subTables, err := mycatList(t.SubTables)
	switch {
	case err != nil:
		return p, err
	case len(p.Targets) == 0:
		return p, errors.New("it names no dataNode")
	case strings.EqualFold(t.Type, "global"):
		m.note("global tables get no _mycat_op_time column: add it with `columns` if server.xml turns useGlobleTableCheck on")
		p.Global = true
		return p, nil
	case len(subTables) > 0:
		p.Targets, p.Nodes = p.Targets[:1], compact(subTables)
	}
	if t.Rule != "" {
		p.Shard, err = m.shard(name, t.Rule)
	}
	return p, err
}
