package verify

import (
	"context"
	"slices"
	"time"

	"github.com/binsync/binsync/internal/pausepoint"
	"github.com/binsync/binsync/pkg/checkpoint"
	"github.com/binsync/binsync/pkg/engine"
	"github.com/binsync/binsync/pkg/router"
	"github.com/binsync/binsync/pkg/schema"
	"github.com/binsync/binsync/pkg/status"
)

const (
	saveEvery = time.Second
	// resumableFor is how long the work of an interrupted pass still counts.
	resumableFor = 24 * time.Hour
)

// pass compares whole tables, and goes on where it was interrupted.
type pass struct {
	*check
	name string
	// file is nil for a pass that nobody watches.
	file  *differenceFile
	saved passRecord
	// began and reported are as of the last save.
	began    time.Time
	reported bool
	progress status.VerifyProgress
}

// passRecord is saved only when every difference before the cursors is counted and in the file.
type passRecord struct {
	Request   Request               `json:"request"`
	StartedAt time.Time             `json:"started_at"`
	SavedAt   time.Time             `json:"saved_at"`
	Spent     time.Duration         `json:"spent"`
	Tables    map[string]*tablePass `json:"tables"`
	First     []*Difference         `json:"first"`
	FileBytes int64                 `json:"file_bytes"`
}

type tablePass struct {
	// Entry is the ID of the journal's entry, and Unlisted its count when the pass began.
	Entry    string      `json:"entry"`
	Unlisted int64       `json:"unlisted,omitempty"`
	After    schema.Key  `json:"after,omitempty"`
	Done     bool        `json:"done,omitempty"`
	Report   TableReport `json:"report"`
	// upTo covers the changes that the pass makes a recheck needless for. A resumed table has none.
	upTo stamp
}

// Verify compares the tables of a request and writes every difference to the file at path.
// It waits for the copy, and for another verify.
func (v *Verifier) Verify(ctx context.Context, r Request, path string) (*Report, error) {
	if err := send(ctx, v.Journal.verifying, struct{}{}); err != nil {
		return nil, err
	}
	defer func() {
		v.Journal.running.Store(nil)
		<-v.Journal.verifying
	}()
	p := &pass{check: v.newCheck(r.Repair), name: "verify", file: &differenceFile{path: path}}
	defer p.file.close()
	report, err := p.run(ctx, r)
	return report, p.explain(ctx, err)
}

func (p *pass) run(ctx context.Context, r Request) (*Report, error) {
	tables, err := r.tables(p.Plan)
	if err != nil {
		return nil, err
	}
	if err := p.catchUp(ctx); err != nil {
		return nil, err
	}
	p.began = time.Now()
	resumed, err := p.load(r)
	if err != nil {
		return nil, err
	}
	spans, err := p.plan(ctx, tables, r)
	if err != nil {
		return nil, err
	}
	watcher := p.found
	p.found = func(d *Difference) error {
		if err := p.count(d); err != nil {
			return err
		}
		return watcher(d)
	}
	if err := p.sweep(ctx, spans, p.reached); err != nil {
		return nil, err
	}
	if err := p.Journal.Flush(); err != nil {
		return nil, err
	}
	report := &Report{
		Level: r.level(), First: append([]*Difference{}, p.saved.First...), StartedAt: p.saved.StartedAt, Resumed: resumed,
		Seconds: (p.saved.Spent + time.Since(p.began)).Seconds(),
	}
	for _, t := range tables {
		report.add(&p.saved.Tables[t.ID].Report)
	}
	if p.file != nil {
		if report.File, err = p.file.finish(); err != nil {
			return nil, err
		}
	}
	return report, p.Journal.store.Delete(p.Journal.record(p.name))
}

func (p *pass) load(r Request) (resumed bool, err error) {
	if p.saved, resumed, err = checkpoint.Get[passRecord](p.Journal.store, p.Journal.record(p.name)); err != nil {
		return false, err
	}
	resumed = resumed && r.continues(p.saved.Request) && time.Since(p.saved.SavedAt) < resumableFor &&
		(p.file == nil || p.file.holds(p.saved.FileBytes))
	if !resumed {
		p.saved = passRecord{Request: r, StartedAt: p.began, Tables: map[string]*tablePass{}}
		// The old record counts on the file, which is about to be emptied.
		if err := p.Journal.store.Delete(p.Journal.record(p.name)); err != nil {
			return false, err
		}
	}
	if p.file != nil {
		err = p.file.open(p.saved.FileBytes)
	}
	return resumed, err
}

// plan returns what is left of each table. One that was copied again or altered starts over.
func (p *pass) plan(ctx context.Context, tables []*router.Table, r Request) ([]span, error) {
	defs, err := p.Inspect(ctx)
	if err != nil {
		return nil, err
	}
	var spans []span
	for _, t := range tables {
		at := p.saved.Tables[t.ID]
		p.Journal.edit(t, func(e *entry, _ *changes) {
			if at == nil || at.Entry != e.ID || at.After == nil && !at.Done {
				at = &tablePass{Entry: e.ID, Unlisted: e.Unlisted, Report: TableReport{Name: t.ID}, upTo: p.Journal.mark()}
			}
			e.begun = e.begun || r.full()
		})
		if at == nil {
			return nil, engine.ErrGone // the journal tracks a newer plan
		}
		p.saved.Tables[t.ID] = at
		p.progress.Rows += at.Report.Rows
		if at.Done {
			p.progress.RowsExpected += at.Report.Rows
			continue
		}
		if err := p.sameShape(ctx, t); err != nil {
			return nil, err
		}
		p.progress.RowsExpected += max(at.Report.Rows, p.estimate(t))
		spans = append(spans, span{view: newView(t, r, defs), after: at.After})
	}
	p.publish()
	return spans, nil
}

func (p *pass) estimate(t *router.Table) int64 { return t.Def.EstimatedRows * int64(len(t.Origins)) }

func (p *pass) publish() {
	if p.file != nil {
		p.progress.RowsExpected = max(p.progress.RowsExpected, p.progress.Rows)
		p.Journal.running.Store(new(p.progress))
	}
}

func (p *pass) count(d *Difference) error {
	p.saved.Tables[d.site.Placement.Table.ID].Report.count(d)
	if d.Kind == behind || p.file == nil {
		return nil
	}
	p.reported = true
	if len(p.saved.First) < firstDifferences {
		p.saved.First = append(p.saved.First, d)
	}
	return p.file.add(d)
}

func (p *pass) reached(ctx context.Context, done *cut, judged bool) error {
	at := p.saved.Tables[done.ID]
	at.After, at.Done, at.Report.Rows = done.through, done.final, at.Report.Rows+done.rows
	for i, s := range done.sites {
		at.Report.on(p.TargetNames[s.Target]).Rows += done.held[i]
	}
	p.progress.Rows += done.rows
	p.publish()
	p.Journal.compared(done.rows)
	if done.final {
		if err := p.conclude(ctx, done.view, at); err != nil {
			return err
		}
	}
	if !judged || !p.reported && time.Since(p.began) < saveEvery {
		return nil
	}
	return p.save()
}

// conclude gives a table its place in the journal, if every column of every row was judged.
func (p *pass) conclude(ctx context.Context, v *view, at *tablePass) error {
	slices.SortFunc(at.Report.Targets, func(a, b TargetReport) int {
		return slices.Index(p.TargetNames, a.Name) - slices.Index(p.TargetNames, b.Name)
	})
	if !v.full || at.Report.Behind > 0 {
		return nil
	}
	// A scan says nothing of the rows that match, so earlier findings need their own trial.
	if err := p.settle(ctx, v, p.Journal.wrong(v.Table), func(*Difference) error { return nil }); err != nil {
		return err
	}
	p.Journal.edit(v.Table, func(e *entry, changed *changes) {
		if e.ID == at.Entry {
			e.ComparedAt, e.Superseded, p.Journal.unsaved = time.Now(), max(e.Superseded, at.Unlisted), true
			p.Journal.changed.checked(changed, at.upTo, true)
		}
	})
	return nil
}

func (p *pass) save() (err error) {
	if p.file != nil {
		if p.saved.FileBytes, err = p.file.sync(); err != nil {
			return err
		}
	}
	if err := p.Journal.Flush(); err != nil {
		return err
	}
	now := time.Now()
	p.saved.Spent, p.saved.SavedAt = p.saved.Spent+now.Sub(p.began), now
	p.began, p.reported = now, false
	defer pausepoint.At("verify-saved")
	return checkpoint.Put(p.Journal.store, p.Journal.record(p.name), p.saved)
}
