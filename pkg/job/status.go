package job

import (
	"time"

	"github.com/binsync/binsync/pkg/config"
	"github.com/binsync/binsync/pkg/engine"
	"github.com/binsync/binsync/pkg/status"
)

// Modes tell the application which side to use.
const (
	ModeOld              = "old"
	ModeDualWriteReadOld = "dual-write-read-old"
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
		Job: j.cfg.Name, Running: j.running, Phase: status.PhaseNew, Mode: ModeOld, Paused: j.control.Paused, Retries: j.retries,
		Sources: []status.Source{}, Tables: []status.Table{},
	}
	if halt := j.control.Halt; halt != nil {
		r.Halt = &status.Problem{Cause: halt.Cause, Remedy: halt.Remedy}
	}
	e := j.engine
	if j.lastError != nil && (e == nil || time.Since(j.engineSince) < healthyAfter) {
		r.LastError = j.lastError.Error()
	}
	j.mu.Unlock()

	if e != nil {
		e.Describe(&r)
	} else if progress, err := j.progress(); err != nil {
		r.LastError = err.Error()
	} else if progress != nil {
		engine.Describe(progress, &j.tables, &r)
		r.CheckpointAt = progress.SavedAt
		for _, t := range progress.Tables {
			r.PendingRefreshes += len(t.Pending.Keys)
		}
	}
	if r.Phase == status.PhaseStreaming {
		r.Mode = ModeDualWriteReadOld
	}
	for i, target := range j.cfg.Targets {
		counted := &j.targets[i]
		r.Targets = append(r.Targets, status.Target{
			Name: target.Name, RowsWritten: counted.Written.Load(), RowsDeleted: counted.Deleted.Load(), Commits: counted.Commits.Load(),
		})
	}
	if journal, err := j.journal(forwardFlow); err == nil {
		r.Verify = journal.Status()
	}
	held := j.throttle.Reason()
	r.Throttled, r.WaitingFor = held != "", waitingFor(&r, held, e != nil)
	return r
}

func waitingFor(r *status.Report, throttled string, connected bool) string {
	switch {
	case r.Halt != nil:
		return "an operator: the job is halted"
	case r.Paused:
		return "`binsync resume`"
	case !r.Running:
		return "`binsync run`"
	case !connected && r.LastError != "":
		return "a retry"
	case !connected:
		return "the servers: connecting and preparing the target tables"
	case throttled != "":
		return throttled
	case r.Phase == status.PhaseCopying:
		return "the copy"
	case r.Phase == status.PhaseIndexing:
		return "indexes being built on the targets"
	}
	return "changes on the source"
}
