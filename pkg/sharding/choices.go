package sharding

import (
	"fmt"
	"strings"
)

const ambiguous = -1

// Choices lists what a function chooses among: targets, or tables.
type Choices struct {
	names []string
	index map[string]int
}

// NewChoices makes a list from each choice's names, the usual one first. A name that several
// choices share identifies none.
func NewChoices(names [][]string) Choices {
	c := Choices{names: make([]string, len(names)), index: make(map[string]int, len(names))}
	for i, aliases := range names {
		c.names[i] = aliases[0]
		for _, name := range aliases {
			if other, taken := c.index[name]; taken && other != i {
				c.index[name] = ambiguous
			} else {
				c.index[name] = i
			}
		}
	}
	return c
}

// Len returns the number of choices.
func (c Choices) Len() int { return len(c.names) }

// Find returns the position of a name.
func (c Choices) Find(name []byte) (int, error) {
	i, ok := c.index[string(name)]
	switch {
	case !ok:
		return 0, fmt.Errorf("%q is not one of %s", string(name), c)
	case i == ambiguous:
		return 0, fmt.Errorf("%q names several nodes, so it must be written as target.table", string(name))
	}
	return i, nil
}

func (c Choices) String() string {
	const shown = 6
	if len(c.names) > shown {
		return strings.Join(c.names[:shown-1], ", ") + " … " + c.names[len(c.names)-1]
	}
	return strings.Join(c.names, ", ")
}
