package config

import (
	"errors"
	"fmt"
	"reflect"
	"time"

	"github.com/binsync/binsync/pkg/fault"
)

// Values of Cutover.Fence and Cutover.IDs.
const (
	FenceRename   = "rename"
	FenceExternal = "external"

	IDsAutoIncrement = "auto_increment"
	IDsExternal      = "external"
)

// Cutover says how the application is moved to the targets, and back.
type Cutover struct {
	Fence string `mapstructure:"fence"`
	// IDs says where the ids of new rows come from after the switch.
	IDs string `mapstructure:"ids"`
	// MaxLag is the most that the stream, or a target's replica, may be behind.
	MaxLag time.Duration `mapstructure:"max_lag"`
	// Linger is how long the targets stay fenced after a rollback, for clients that are slow to hear of it.
	Linger time.Duration `mapstructure:"linger"`
	Hooks  Hooks         `mapstructure:"hooks"`
	// OldRules says how rows are spread over several sources, which its rules call targets.
	OldRules []Table `mapstructure:"old_rules"`
}

// Hooks are shell commands.
type Hooks struct {
	BeforeFence string        `mapstructure:"before_fence"`
	Switch      string        `mapstructure:"switch"`
	Abandoned   string        `mapstructure:"abandoned"`
	Timeout     time.Duration `mapstructure:"timeout"`
}

func defaultCutover() Cutover {
	return Cutover{Fence: FenceRename, IDs: IDsAutoIncrement, MaxLag: 2 * time.Second, Linger: 3 * time.Second, Hooks: Hooks{Timeout: 30 * time.Second}}
}

func (c *Config) validateCutover() error {
	s := c.Cutover
	problems := []error{
		require(s.MaxLag > 0, "cutover.max_lag", "a time above zero"),
		require(s.Linger >= 0, "cutover.linger", "a time, or 0s"),
		require(s.Hooks.Timeout > 0, "cutover.hooks.timeout", "a time above zero"),
	}
	if s.Fence != FenceRename && s.Fence != FenceExternal {
		problems = append(problems, fault.Config(fmt.Sprintf("cutover.fence cannot be %q", s.Fence), "write rename or external"))
	}
	if s.IDs != IDsAutoIncrement && s.IDs != IDsExternal {
		problems = append(problems, fault.Config(fmt.Sprintf("cutover.ids cannot be %q", s.IDs), "write auto_increment or external"))
	}
	p := tableProblems{targets: map[string]bool{}}
	for _, source := range c.Sources {
		p.targets[source.Name] = true
	}
	for i := range s.OldRules {
		t := &s.OldRules[i]
		p.entry = "cutover.old_rules: table " + t.Name
		onlyRule := Placement{Shard: t.Shard, Parent: t.Parent, Targets: t.Targets, Nodes: t.Nodes, TableShard: t.TableShard}
		if !reflect.DeepEqual(*t, Table{Name: t.Name, Placement: onlyRule}) {
			p.add("it has a setting that does not say where an old row is", "use only shard, parent, targets, nodes and table_shard")
		} else {
			p.table(t)
		}
	}
	return errors.Join(append(problems, p.list...)...)
}
