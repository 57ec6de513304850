// Package fault holds the errors that a retry cannot cure. Each names its cause and its remedy and
// maps to an exit code. Any other error is transient.
package fault

import (
	"errors"
	"strings"
)

// Exit codes of the binsync command.
const (
	ExitOK      = 0
	ExitRetry   = 1
	ExitConfig  = 2
	ExitHalt    = 3
	ExitDiffers = 4
)

// Error is a problem that needs a person.
type Error struct {
	Code   int    `json:"code"`
	Cause  string `json:"cause"`
	Remedy string `json:"remedy"`
}

func (e *Error) Error() string {
	if e.Remedy == "" {
		return e.Cause
	}
	return e.Cause + ". Fix: " + e.Remedy
}

// Config reports a mistake in the command line or the config file.
func Config(cause, remedy string) *Error { return &Error{ExitConfig, cause, remedy} }

// Halt reports something that binsync refuses to start on or to pass.
func Halt(cause, remedy string) *Error { return &Error{ExitHalt, cause, remedy} }

// Differs reports that the source and the targets hold different data.
func Differs(cause, remedy string) *Error { return &Error{ExitDiffers, cause, remedy} }

// As returns the first Error in err's tree.
func As(err error) (*Error, bool) { return errors.AsType[*Error](err) }

// ExitCode returns the exit code for err. Among joined errors, a config mistake comes first, then
// whatever needs a person, and a retry is advised only if it could cure them all.
func ExitCode(err error) int {
	if err == nil {
		return ExitOK
	}
	code := ExitRetry
	for _, one := range List(err) {
		if f, ok := As(one); ok && (code == ExitRetry || f.Code < code) {
			code = f.Code
		}
	}
	return code
}

// List flattens what errors.Join made.
func List(err error) []error {
	if err == nil {
		return nil
	}
	joined, ok := err.(interface{ Unwrap() []error }) //nolint:errorlint // a wrapped join is one message
	if !ok {
		return []error{err}
	}
	var all []error
	for _, one := range joined.Unwrap() {
		all = append(all, List(one)...)
	}
	return all
}

// CauseOf returns the message of err, or of the first error that it joins, without the remedy.
func CauseOf(err error) string {
	for _, one := range List(err) {
		if f, ok := As(one); ok {
			return strings.Replace(one.Error(), f.Error(), f.Cause, 1)
		}
	}
	return err.Error()
}
