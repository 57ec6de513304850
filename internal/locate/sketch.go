package locate

import (
	"slices"
	"strings"

	"github.com/binsync/binsync/pkg/config"
	"github.com/binsync/binsync/pkg/fault"
	"github.com/binsync/binsync/pkg/router"
	"github.com/binsync/binsync/pkg/schema"
	"github.com/binsync/binsync/pkg/valuetext"
)

// guess is a type for the columns that rules name, whose real types only the source knows.
type guess schema.Column

func (g guess) describe() string {
	return strings.ToUpper(g.Type) + "; key_type in the rule settles it"
}

var (
	asText   = guess{Kind: schema.Text, DataType: "varchar", Type: "varchar", Charset: "utf8mb4", Collation: "utf8mb4_0900_bin"}
	asBigint = guess{Kind: schema.Int, DataType: "bigint", Type: "bigint"}
	asTime   = guess{Kind: schema.DateTime, DataType: "datetime", Type: "datetime"}
)

// guesses lists the types that could hold the first value, the likeliest first.
func guesses(values []string) []guess {
	text := values[0][strings.LastIndex(values[0], "=")+1:]
	_, fraction, _ := strings.Cut(text, ".")
	switch {
	case text == "NULL":
		return []guess{asBigint, asTime, asText}
	case valuetext.IsTime([]byte(text)):
		g := asTime
		g.Scale = len(fraction)
		return []guess{g, asText}
	case !valuetext.IsNumber([]byte(text)):
		return []guess{asText}
	case fraction != "":
		return []guess{{Kind: schema.Decimal, DataType: "decimal", Type: "decimal", Scale: len(fraction)}, asText}
	}
	return []guess{asBigint, asText}
}

// sketcher invents definitions that hold just the columns that a table's rules name.
type sketcher struct {
	cfg     *config.Config
	matcher *router.Matcher
	guess   guess
	inputs  map[string]*router.Input
}

// sketch builds a table's rules on invented definitions.
func sketch(cfg *config.Config, name string, g guess) (*router.Table, error) {
	s := sketcher{cfg, router.NewMatcher(cfg), g, map[string]*router.Input{}}
	id := s.table(name).ID
	var inputs []router.Input
	for _, input := range s.inputs {
		inputs = append(inputs, *input)
	}
	slices.SortFunc(inputs, func(a, b router.Input) int { return strings.Compare(a.ID, b.ID) })
	plan, err := router.Build(cfg, inputs)
	if err != nil {
		return nil, err
	}
	return synced(plan, id)
}

func synced(plan *router.Plan, id string) (*router.Table, error) {
	if t := plan.ByID(id); t != nil && len(t.Placements) > 0 {
		return t, nil
	}
	return nil, fault.Config("the config syncs no table "+id, "name a table as it is spelt under tables")
}

// origin returns a source table that the name stands for. A merged table's pattern matches itself.
func (s *sketcher) origin(name string) router.Origin {
	for _, pattern := range s.matcher.Patterns {
		if pattern.Entry.Name == name {
			name = pattern.Text
			break
		}
	}
	if db, table, qualified := strings.Cut(name, "."); qualified {
		return router.Origin{Name: schema.Name{DB: db, Table: table}}
	}
	return router.Origin{Name: schema.Name{DB: s.cfg.Sources[0].Endpoint.Database, Table: name}}
}

func (s *sketcher) table(name string) *router.Input {
	origin := s.origin(name)
	id := s.matcher.ID(origin, false)
	if input := s.inputs[id]; input != nil {
		return input
	}
	input := &router.Input{ID: id, Origins: []router.Origin{origin}, Def: &schema.Table{Name: origin.Name}}
	s.inputs[id] = input
	entry := s.matcher.Entry(origin, false)
	if entry == nil {
		return input
	}
	for _, p := range entry.Placements() {
		for _, shard := range []*config.Shard{p.Shard, p.TableShard} {
			if shard != nil {
				s.column(input, shard.Column, s.suit(shard))
			}
		}
		if parent := p.Parent; parent != nil {
			s.column(input, parent.Column, s.column(s.table(parent.Table), parent.References, s.guess))
		}
		if lookup := p.Lookup; lookup != nil {
			s.column(input, lookup.Column, s.column(s.table(lookup.Table), lookup.References, s.guess))
			s.column(s.table(lookup.Table), lookup.TargetColumn, asText)
		}
	}
	return input
}

// suit returns the guess if a rule works on it, and otherwise a type that it does work on: the rule
// may be that of a column other than the one that the first value is for.
func (s *sketcher) suit(shard *config.Shard) guess {
	var literals []string
	for _, r := range shard.Ranges {
		literals = append(literals, slices.DeleteFunc([]string{r.From, r.Below}, func(bound string) bool { return bound == "" })...)
	}
	for _, m := range shard.Map {
		literals = append(literals, m.Values...)
	}
	if shard.Start != "" {
		literals = append(literals, shard.Start)
	}
	candidates := []guess{s.guess, asBigint, asTime}
	if s.guess.Kind == schema.Text && len(literals) > 0 {
		candidates = candidates[1:]
	}
	for _, g := range candidates {
		class := valuetext.ClassOf((*schema.Column)(&g))
		misfits := slices.ContainsFunc(literals, func(text string) bool { return class.Check([]byte(text)) != nil })
		if !misfits && (len(literals) > 0 || class != valuetext.Time || !strings.HasSuffix(strings.ToLower(shard.Function), "mod")) {
			return g
		}
	}
	return asText
}

// column adds a unique column unless the table has it, and returns its type.
func (s *sketcher) column(input *router.Input, name string, g guess) guess {
	def := input.Def
	if i := def.ColumnIndex(name); i >= 0 {
		return guess(def.Columns[i])
	}
	g.Name, g.Nullable = name, true
	def.Indexes = append(def.Indexes, schema.Index{Unique: true, Parts: []schema.IndexPart{{Column: len(def.Columns)}}})
	def.Columns = append(def.Columns, schema.Column(g))
	return g
}

// CheckRules reports the mistakes in a table's rules that no type of column would cure.
func CheckRules(cfg *config.Config, table string) error {
	_, err := sketch(cfg, table, asText)
	return err
}
