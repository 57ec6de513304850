package config

import (
	"strings"
	"testing"

	"github.com/binsync/binsync/pkg/fault"
)

func TestBadCutoverSettingsAreNamed(t *testing.T) {
	for want, spoil := range map[string]func(*Cutover){
		"cutover.fence":         func(c *Cutover) { c.Fence = "lock" },
		"cutover.ids":           func(c *Cutover) { c.IDs = "uuid" },
		"cutover.max_lag":       func(c *Cutover) { c.MaxLag = 0 },
		"cutover.linger":        func(c *Cutover) { c.Linger = -1 },
		"cutover.hooks.timeout": func(c *Cutover) { c.Hooks.Timeout = 0 },
		"use only shard":        func(c *Cutover) { c.OldRules = []Table{{Name: "t", Placement: Placement{Filter: "id > 1"}}} },
		"dn0":                   func(c *Cutover) { c.OldRules = []Table{{Name: "t", Placement: Placement{Targets: []string{"dn0"}}}} },
	} {
		c := Config{Sources: []Server{{Name: "old"}}, Targets: []Server{{Name: "dn0"}}, Cutover: defaultCutover()}
		spoil(&c.Cutover)
		if err := c.validateCutover(); fault.ExitCode(err) != fault.ExitConfig || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want a mistake that names %s", err, want)
		}
	}
}
