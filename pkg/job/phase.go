package job

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/binsync/binsync/pkg/checkpoint"
	"github.com/binsync/binsync/pkg/cutover"
	"github.com/binsync/binsync/pkg/fault"
	"github.com/binsync/binsync/pkg/status"
)

// phase is where a job stands between its two sides. It is saved before the step that it names.
type phase string

const (
	forward        phase = ""
	fencing        phase = status.PhaseFencing
	announcing     phase = status.PhaseAnnouncing
	switched       phase = status.PhaseSwitched
	fencingTargets phase = status.PhaseFencingTargets
	returning      phase = status.PhaseReturning
	returned       phase = status.PhaseReturned
	finishing      phase = status.PhaseFinishing
	finished       phase = status.PhaseFinished
)

// phases says what the application is told in each phase, which stream runs, and what may follow.
// A phase that is passing ends by itself, also after a restart: see settle.
var phases = map[phase]struct {
	mode, flow string
	passing    bool
	next       []phase
}{
	forward:        {status.ModeReadOld, forwardFlow, false, []phase{fencing}},
	fencing:        {status.ModeSwitching, forwardFlow, true, []phase{forward, announcing, switched}},
	announcing:     {status.ModeSwitching, reverseFlow, true, []phase{switched, fencingTargets}},
	switched:       {status.ModeReadNew, reverseFlow, false, []phase{fencingTargets, finishing}},
	fencingTargets: {status.ModeSwitching, reverseFlow, true, []phase{switched, announcing, returning}},
	returning:      {status.ModeSwitching, "", true, []phase{returned}},
	returned:       {status.ModeReadOld, "", true, []phase{forward}},
	finishing:      {status.ModeNew, "", true, []phase{finished}},
	finished:       {status.ModeNew, "", false, nil},
}

// stage is the phase with what its steps need. It is never modified once the job has it.
type stage struct {
	Phase  phase           `json:"phase,omitempty"`
	Layout *cutover.Layout `json:"layout,omitempty"`
	// Triggers were dropped from the old tables.
	Triggers []cutover.Trigger `json:"triggers,omitempty"`
	// HookFailure is set while the outcome of the switch hook is unknown.
	HookFailure *fault.Error `json:"hook_failure,omitempty"`
	RolledBack  bool         `json:"rolled_back,omitempty"`
}

// unsettled reports whether the job has steps to take without being asked.
func (s stage) unsettled() bool {
	return phases[s.Phase].passing && (s.HookFailure == nil || s.Phase == fencingTargets)
}

// streams reports whether rows move in this stage.
func (s stage) streams() bool {
	flow := phases[s.Phase].flow
	return flow == forwardFlow || flow == reverseFlow && !s.Layout.OneWay
}

// idle reports whether no rows will move until the operator acts.
func (s stage) idle() bool { return !s.streams() && !s.unsettled() }

func (j *Job) currentStage() stage {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.stage
}

// enter saves a phase, and any change to the rest of the stage, before it takes effect.
func (j *Job) enter(to phase, changes ...func(*stage)) error {
	return j.restage(func(s *stage) error {
		if !slices.Contains(phases[s.Phase].next, to) {
			return fmt.Errorf("a job cannot go from phase %q to %q", s.Phase, to)
		}
		if j.control.Paused && (to == fencing || to == fencingTargets) {
			return errPaused
		}
		s.Phase = to
		for _, change := range changes {
			change(s)
		}
		return nil
	})
}

func (j *Job) restage(change func(*stage) error) (err error) {
	j.update(func() {
		next := j.stage
		if err = change(&next); err == nil {
			err = checkpoint.Put(j.store, stageRecord, next)
		}
		if err == nil {
			j.adopt(next)
		}
	})
	return err
}

// adopt makes a saved stage the job's. It is called with mu held.
func (j *Job) adopt(s stage) {
	var behindFence map[string][]cutover.Table
	switch {
	case s.Layout == nil || s.Layout.External:
	case s.Phase == fencing:
		behindFence = s.Layout.Old
	case s.Phase == fencingTargets:
		behindFence = s.Layout.New
	}
	j.detour.Expect(behindFence)
	if reversed := phases[s.Phase].flow == reverseFlow; !reversed {
		j.leg = j.forward
	} else if j.leg == j.forward {
		j.leg = j.reverseLeg(s.Layout)
	}
	j.stage, j.stuck = s, nil
}

var errPaused = fault.Halt("the job is paused, and this needs its stream", "run `binsync resume` first")

// refuse explains why a command is not for the job's phase.
func (s stage) refuse(command string) error {
	remedy := map[phase]string{
		forward:  "run `binsync cutover` first, or give the job up with `binsync abort`",
		switched: "the targets hold the live data; run `binsync rollback` first, or `binsync finish`",
		finished: "the job is over; `binsync abort` removes its state",
	}[s.Phase]
	if s.HookFailure != nil {
		remedy = s.HookFailure.Remedy
	}
	where := "before the cutover"
	if s.Phase != forward {
		where = "in phase " + string(s.Phase)
	}
	return fault.Halt(fmt.Sprintf("`binsync %s` is not possible %s", command, where),
		cmp.Or(remedy, "let `binsync run` finish that phase; `binsync status` says what it is waiting for"))
}
