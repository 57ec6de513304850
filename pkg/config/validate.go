package config

import (
	"errors"
	"fmt"
	"net"
	"regexp"
	"strconv"
	"time"

	"github.com/binsync/binsync/pkg/fault"
)

// Names end up in file names, lock names and metric labels.
var validName = regexp.MustCompile(`^\w[\w.-]{0,39}$`)

const nameRemedy = "give it a name of at most 40 ASCII letters, digits, dots, dashes and underscores"

func (c *Config) validate() error {
	var problems []error
	if !validName.MatchString(c.Name) {
		problems = append(problems, fault.Config(fmt.Sprintf("the job's name %q is not usable", c.Name), nameRemedy))
	}
	if c.DDL != DDLFollow && c.DDL != DDLHalt {
		problems = append(problems, fault.Config(fmt.Sprintf("ddl cannot be %q", c.DDL), "write follow or halt"))
	}
	problems = append(problems, c.validateListen(), c.validateCutover(), c.validateServers(), c.Tuning.validate(), c.Throttle.Validate(), c.Verify.validate())
	if len(c.Sources) > 0 && len(c.Targets) > 0 {
		problems = append(problems, c.validateTables()...)
	}
	return errors.Join(problems...)
}

func (c *Config) validateListen() error {
	if c.Listen == "" {
		return nil
	}
	_, port, _ := net.SplitHostPort(c.Listen)
	if _, err := strconv.ParseUint(port, 10, 16); err != nil {
		return fault.Config(fmt.Sprintf("listen cannot be %q", c.Listen), "write HOST:PORT, such as 127.0.0.1:9410")
	}
	return nil
}

func (c *Config) validateServers() error {
	var problems []error
	taken := map[string]bool{}
	claim := func(role, name string) {
		if !validName.MatchString(name) {
			problems = append(problems, fault.Config(fmt.Sprintf("a %s's name %q is not usable", role, name), nameRemedy))
		} else if taken[name] {
			problems = append(problems, fault.Config("two servers are named "+name,
				"give every source, target and replica its own name"))
		}
		taken[name] = true
	}
	resolve := func(role string, servers []Server) {
		if len(servers) == 0 {
			problems = append(problems, fault.Config("the config has no "+role+"s", "list at least one, with a name and a url"))
		}
		for i := range servers {
			claim(role, servers[i].Name)
			for _, replica := range servers[i].Replicas {
				claim("replica", replica.Name)
			}
			problems = append(problems, c.resolveServer(role, &servers[i]))
		}
	}
	resolve("source", c.Sources)
	resolve("target", c.Targets)
	return errors.Join(problems...)
}

func (t Tuning) validate() error {
	return errors.Join(
		require(t.Memory >= 1<<20, "tuning.memory", "1MiB or more"),
		require(t.CopyWorkers >= 1 && t.CopyWorkers <= 256, "tuning.copy_workers", "1 to 256"),
		require(t.Lanes >= 1 && t.Lanes <= 64, "tuning.lanes", "1 to 64"),
		require(t.ChunkRows >= 1, "tuning.chunk_rows", "1 or more"),
		require(t.Round > 0, "tuning.round", "a time above zero"),
		require(t.Timeout >= time.Second, "tuning.timeout", "1s or more"),
	)
}

// Validate checks limits, which can also be set while the daemon runs.
func (t Throttle) Validate() error {
	const allowed = "a limit above zero, or 0 for none"
	return errors.Join(
		require(t.RowsPerSecond >= 0, "throttle.rows_per_second", allowed),
		require(t.BytesPerSecond >= 0, "throttle.bytes_per_second", allowed),
		require(t.ThreadsRunning >= 0, "throttle.threads_running", allowed),
		require(t.HistoryLength >= 0, "throttle.history_length", allowed),
		require(t.ReplicaLag >= 0, "throttle.replica_lag", allowed),
	)
}

func require(ok bool, key, allowed string) error {
	if ok {
		return nil
	}
	return fault.Config(key+" is out of range", "write "+allowed)
}
