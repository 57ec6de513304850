package control

import (
	"context"

	"github.com/binsync/binsync/pkg/cutover"
	"github.com/binsync/binsync/pkg/job"
)

// The commands that move the application.
var (
	PlanCutover = Command[job.SwitchRequest, *cutover.Report]{"plan-cutover", method((*job.Job).PlanCutover)}
	Cutover     = Command[job.SwitchRequest, job.Outcome]{"cutover", method((*job.Job).Cutover)}
	Rollback    = Command[job.SwitchRequest, job.Outcome]{"rollback", method((*job.Job).Rollback)}
	Finish      = Command[job.SwitchRequest, job.Outcome]{"finish", method((*job.Job).Finish)}
)

func method[Request, Result any](do func(*job.Job, context.Context, Request) (Result, error)) func(context.Context, *job.Job, Request) (Result, error) {
	return func(ctx context.Context, j *job.Job, request Request) (Result, error) { return do(j, ctx, request) }
}
