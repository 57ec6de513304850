package control

import (
	"context"

	"github.com/binsync/binsync/pkg/config"
	"github.com/binsync/binsync/pkg/job"
)

// Throttle sets the daemon's limits, unless its request is nil, and returns those in force.
var Throttle = Command[*config.Throttle, config.Throttle]{"throttle",
	func(_ context.Context, j *job.Job, limits *config.Throttle) (config.Throttle, error) {
		if limits != nil {
			if err := limits.Validate(); err != nil {
				return config.Throttle{}, err
			}
			j.Throttle().Set(*limits)
		}
		return j.Throttle().Limits(), nil
	}}
