package job

import (
	"cmp"
	"time"

	"github.com/binsync/binsync/pkg/config"
	"github.com/binsync/binsync/pkg/engine"
	"github.com/binsync/binsync/pkg/fault"
	"github.com/binsync/binsync/pkg/status"
)

// ReadStatus describes a job from its state file alone, without locking it.
func ReadStatus(cfg *config.Config) (status.Report, error) {
	j, err := peek(cfg)
	if err != nil {
		return status.Report{}, err
	}
	defer j.Close()
	return j.Status(), nil
}

// Status describes the job.
func (j *Job) Status() status.Report {
	j.mu.Lock()
	r := status.Report{
		Job: j.cfg.Name, Running: j.running, Phase: status.PhaseNew, Mode: status.ModeOld, Paused: j.control.Paused, Retries: j.retries,
		Sources: []status.Source{}, Tables: []status.Table{},
	}
	s, l := j.stage, j.leg
	stuck, _ := fault.As(j.stuck)
	if halt := cmp.Or(j.control.Halt, s.HookFailure, stuck); halt != nil {
		r.Halt = &status.Problem{Cause: halt.Cause, Remedy: halt.Remedy}
	}
	e := j.engine
	if j.lastError != nil && (e == nil || time.Since(j.engineSince) < healthyAfter) {
		r.LastError = j.lastError.Error()
	}
	if j.stuck != nil && r.Halt == nil {
		r.LastError = j.stuck.Error()
	}
	j.mu.Unlock()

	altering := ""
	if e != nil {
		e.Describe(&r)
	} else if progress, err := j.progressOf(l); err != nil {
		r.LastError = err.Error()
	} else if progress != nil && !s.idle() {
		engine.Describe(progress, &l.tables, &r)
		r.CheckpointAt = progress.SavedAt
		if progress.Change != nil {
			altering = progress.Change.Statement
		}
		for _, t := range progress.Tables {
			r.PendingRefreshes += len(t.Pending.Keys)
		}
	}
	if s.Phase != forward {
		r.Phase = string(s.Phase)
	}
	if s.Phase != forward || s.RolledBack || r.Phase == status.PhaseStreaming {
		r.Mode = phases[s.Phase].mode
	}
	for i, target := range l.cfg.Targets {
		counted := &l.targets[i]
		r.Targets = append(r.Targets, status.Target{
			Name: target.Name, RowsWritten: counted.Written.Load(), RowsDeleted: counted.Deleted.Load(), Commits: counted.Commits.Load(),
		})
	}
	if journal, err := j.journal(l.flow); err == nil {
		r.Verify = journal.Status()
	}
	j.retention.describe(&r)
	held := cmp.Or(j.throttle.Reason(), j.replicas.waitingFor())
	r.Throttled, r.WaitingFor = held != "", waitingFor(&r, s, held, altering, e != nil)
	return r
}

func waitingFor(r *status.Report, s stage, throttled, altering string, connected bool) string {
	switch {
	case r.Halt != nil:
		return "an operator: the job is halted"
	case r.Paused:
		return "`binsync resume`"
	case s.Phase == finished:
		return "nothing: the job is finished"
	case !r.Running:
		return "`binsync run`"
	case s.idle():
		return "`binsync finish`"
	case s.unsettled() && r.LastError == "":
		return "the end of the switch"
	case !connected && r.LastError != "":
		return "a retry"
	case altering != "":
		return "the targets, to follow: " + altering
	case !connected:
		return "the servers: connecting and preparing the target tables"
	case throttled != "":
		return throttled
	case r.Phase == status.PhaseCopying:
		return "the copy"
	case r.Phase == status.PhaseIndexing:
		return "indexes being built on the targets"
	case s.Phase != forward:
		return "changes on the targets"
	}
	return "changes on the source"
}
