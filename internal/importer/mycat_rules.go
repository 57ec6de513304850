package importer

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/binsync/binsync/pkg/config"
	"github.com/binsync/binsync/pkg/sharding"
)

type mycatRuleFile struct {
	Rules     []mycatRule     `xml:"tableRule"`
	Functions []mycatFunction `xml:"function"`
}

type mycatRule struct {
	Name      string `xml:"name,attr"`
	Columns   string `xml:"rule>columns"`
	Algorithm string `xml:"rule>algorithm"`
}

type mycatFunction struct {
	Name       string `xml:"name,attr"`
	Class      string `xml:"class,attr"`
	Properties []struct {
		Name  string `xml:"name,attr"`
		Value string `xml:",chardata"`
	} `xml:"property"`
}

func (f mycatRuleFile) find(name string) (column string, function mycatFunction, err error) {
	i := slices.IndexFunc(f.Rules, func(r mycatRule) bool { return r.Name == name })
	if i < 0 {
		return "", function, fmt.Errorf("there is no tableRule %s", name)
	}
	column, algorithm := strings.TrimSpace(f.Rules[i].Columns), strings.TrimSpace(f.Rules[i].Algorithm)
	i = slices.IndexFunc(f.Functions, func(f mycatFunction) bool { return f.Name == algorithm })
	switch {
	case i < 0:
		return "", function, fmt.Errorf("there is no function %s", algorithm)
	case column == "" || strings.Contains(column, ","):
		return "", function, fmt.Errorf("tableRule %s must name one column", name)
	}
	return column, f.Functions[i], nil
}

func (m *mycatImport) shard(table, rule string) (*config.Shard, error) {
	column, function, err := m.rules.find(rule)
	if err != nil {
		return nil, err
	}
	class, own := strings.CutPrefix(strings.TrimSpace(function.Class), "io.mycat.route.function.")
	if !own || !sharding.Has("mycat."+class) {
		return nil, fmt.Errorf("binsync does not know the function %s", function.Class)
	}
	s := &config.Shard{
		Column: column, Function: "mycat." + class, Version: cmp.Or(m.Version, sharding.MycatVersion),
		TimeZone: m.TimeZone, Properties: map[string]string{},
	}
	for _, property := range function.Properties {
		switch value := strings.TrimSpace(property.Value); property.Name {
		case "mapFile", "weightMapFile":
			if s.Lines, err = readLines(filepath.Join(filepath.Dir(m.RuleFile), value), m.mapEncoding); err != nil {
				return nil, err
			}
		case "bucketMapPath": // a file that Mycat writes for debugging
		default:
			s.Properties[property.Name] = value
		}
	}
	if m.Version == "" {
		m.note("the functions are those of Mycat %s, and older releases place some keys elsewhere: give yours with --mycat-version", sharding.MycatVersion)
	}
	if m.TimeZone == "" && (class == "PartitionByDate" || class == "PartitionByMonth") {
		m.note("dates are counted in UTC: give the zone of Mycat's JVM with --time-zone if it has daylight saving or a key is a TIMESTAMP")
	}
	if class == "PartitionByCRC32PreSlot" {
		err = m.readSlots(s, table, rule)
	}
	return s, err
}

// readSlots reads the map that Mycat saves and then prefers to its formula.
func (m *mycatImport) readSlots(s *config.Shard, table, rule string) (err error) {
	name := rule + "_" + strings.ToUpper(table)
	if strings.TrimSuffix(strings.ToUpper(s.Version), "-RELEASE") != "1.6" {
		name = rule + "_" + m.schema.Name + "_" + strings.ToUpper(table)
		delete(s.Properties, "count") // later releases count the table's nodes
	}
	name = filepath.Join("ruledata", name+".properties")
	path := filepath.Join(filepath.Dir(m.RuleFile), name)
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		m.note("table %s: there is no %s beside the rules, so its slots are spread as on Mycat's first start", table, name)
		return nil
	}
	s.Lines, err = readLines(path, m.mapEncoding)
	return err
}
