package control

import (
	"context"
	"net/http"

	"github.com/binsync/binsync/pkg/job"
	"github.com/binsync/binsync/pkg/status"
)

// Handler serves every command on the control socket.
func Handler(j *job.Job) http.Handler {
	mux := http.NewServeMux()
	for _, serve := range []func(*http.ServeMux, *job.Job){
		statusCommand.serve,
		waitCommand.serve,
		Pause.serve,
		Resume.serve,
		SkipDDL.serve,
		Recopy.serve,
		Abort.serve,
		Throttle.serve,
		PlanCutover.serve,
		Cutover.serve,
		Rollback.serve,
		Finish.serve,
		verifyCommand.serve,
	} {
		serve(mux, j)
	}
	return mux
}

// The commands whose result is the job's status afterwards.
var (
	statusCommand = reporting("status", func(context.Context, *job.Job, None) error { return nil })
	waitCommand   = reporting("wait", func(ctx context.Context, j *job.Job, _ None) error { return j.Wait(ctx) })

	Pause   = reporting("pause", func(_ context.Context, j *job.Job, _ None) error { return j.Pause() })
	Resume  = reporting("resume", func(ctx context.Context, j *job.Job, _ None) error { return j.Resume(ctx) })
	SkipDDL = reporting("skip-ddl", func(ctx context.Context, j *job.Job, _ None) error { return j.SkipDDL(ctx) })
	Recopy  = reporting("recopy", func(ctx context.Context, j *job.Job, r job.RecopyRequest) error { return j.Recopy(ctx, r) })
	Abort   = reporting("abort", func(ctx context.Context, j *job.Job, _ None) error { return j.Abort(ctx) })
)

func reporting[Request any](name string, do func(context.Context, *job.Job, Request) error) Command[Request, status.Report] {
	return Command[Request, status.Report]{name, func(ctx context.Context, j *job.Job, request Request) (status.Report, error) {
		err := do(ctx, j, request)
		return j.Status(), err
	}}
}
