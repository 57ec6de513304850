// Package e2e tests the binsync program as its users run it, against real servers.
package e2e

import (
	"testing"

	"github.com/binsync/binsync/e2e/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }
