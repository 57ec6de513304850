// Package control carries the operator's commands to a job: over the daemon's socket where one
// runs, and straight to the job's state where none does.
package control

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"

	"github.com/binsync/binsync/pkg/config"
	"github.com/binsync/binsync/pkg/fault"
	"github.com/binsync/binsync/pkg/job"
	"github.com/binsync/binsync/pkg/status"
)

// Command is one operation on a job. Its request and result travel as JSON.
type Command[Request, Result any] struct {
	name string
	do   func(context.Context, *job.Job, Request) (Result, error)
}

// None is the request of a command that takes no argument.
type None struct{}

// reply carries the result even beside a failure, such as the findings of a comparison.
type reply[Result any] struct {
	Result   Result         `json:"result"`
	Problems []*fault.Error `json:"problems,omitempty"`
}

var errLostDaemon = errors.New("the daemon went away before it answered")

// Run has the daemon carry the command out, or does so itself if there is none.
func (c Command[Request, Result]) Run(ctx context.Context, cfg *config.Config, log *slog.Logger, request Request) (Result, error) {
	result, err := c.Send(ctx, cfg, request)
	if !errors.Is(err, ErrNoDaemon) {
		return result, err
	}
	j, err := job.Open(cfg, log)
	if err != nil {
		return result, err
	}
	defer j.Close()
	return c.do(ctx, j, request)
}

// Send has the daemon carry the command out. It fails with ErrNoDaemon if there is none.
func (c Command[Request, Result]) Send(ctx context.Context, cfg *config.Config, request Request) (Result, error) {
	var answer reply[Result]
	body, err := json.Marshal(request)
	if err != nil {
		return answer.Result, err
	}
	conn, err := dial(ctx, cfg.SocketPath())
	if err != nil {
		return answer.Result, err
	}
	defer conn.Close()
	if err := exchange(ctx, conn, c.name, body, &answer); err != nil {
		return answer.Result, err
	}
	problems := make([]error, len(answer.Problems))
	for i, problem := range answer.Problems {
		if problems[i] = problem; problem.Code == fault.ExitRetry {
			problems[i] = errors.New(problem.Cause)
		}
	}
	return answer.Result, errors.Join(problems...)
}

func exchange(ctx context.Context, conn net.Conn, name string, body []byte, answer any) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, "http://binsync/v1/"+name, bytes.NewReader(body))
	if err != nil {
		return err
	}
	transport := http.Transport{
		DisableKeepAlives: true,
		DialContext:       func(context.Context, string, string) (net.Conn, error) { return conn, nil },
	}
	response, err := transport.RoundTrip(request)
	if err == nil {
		defer response.Body.Close()
		switch response.StatusCode {
		case http.StatusOK:
			err = json.NewDecoder(response.Body).Decode(answer)
		case http.StatusServiceUnavailable:
			return errLostDaemon
		default:
			return fault.Config(fmt.Sprintf("the daemon does not understand %s (%s)", name, response.Status), "use the daemon's own version of binsync")
		}
	}
	if err != nil && ctx.Err() == nil {
		return fmt.Errorf("%w: %w", errLostDaemon, err)
	}
	if err != nil {
		return ctx.Err()
	}
	return nil
}

func (c Command[Request, Result]) serve(mux *http.ServeMux, j *job.Job) {
	mux.HandleFunc("POST /v1/"+c.name, func(w http.ResponseWriter, r *http.Request) {
		var request Request
		if err := json.NewDecoder(r.Body).Decode(&request); err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		result, err := c.do(r.Context(), j, request)
		if errors.Is(err, context.Canceled) && r.Context().Err() != nil {
			w.WriteHeader(http.StatusServiceUnavailable)
			return
		}
		answer := reply[Result]{Result: result}
		for _, one := range fault.List(err) {
			problem := status.ProblemOf(one)
			answer.Problems = append(answer.Problems, &fault.Error{Code: fault.ExitCode(one), Cause: problem.Cause, Remedy: problem.Remedy})
		}
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(answer) // the client has gone
	})
}
