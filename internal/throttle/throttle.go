// Package throttle keeps bulk reads and writes from hurting the servers.
package throttle

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"sync"
	"sync/atomic"
	"time"

	"github.com/dustin/go-humanize"
	"golang.org/x/time/rate"

	"github.com/binsync/binsync/pkg/config"
)

const (
	probeInterval   = time.Second
	unknownRowBytes = 1024
)

// Throttle paces work by fixed limits and holds it back while a server is under strain. It asks
// the servers only while there is work to pace. It is safe for concurrent use.
type Throttle struct {
	rows, bytes *rate.Limiter
	limits      atomic.Pointer[config.Throttle]
	probes      []*probe

	// owedRows and owedBytes are what interrupted calls left unpaid.
	owedRows, owedBytes atomic.Int64

	waiting atomic.Int32
	reason  atomic.Pointer[string]

	probing  sync.Mutex
	probedAt time.Time
	strain   string
}

// New watches the config's sources, targets and replicas. It connects on first use.
func New(cfg *config.Config) *Throttle {
	t := &Throttle{rows: rate.NewLimiter(rate.Inf, 1), bytes: rate.NewLimiter(rate.Inf, 1), probes: probesFor(cfg)}
	t.Set(cfg.Throttle)
	return t
}

// Limits returns the limits in force.
func (t *Throttle) Limits() config.Throttle { return *t.limits.Load() }

// Set changes the limits, for calls that are already waiting too.
func (t *Throttle) Set(limits config.Throttle) {
	t.limits.Store(&limits)
	setRate(t.rows, int64(limits.RowsPerSecond))
	setRate(t.bytes, limits.BytesPerSecond)
}

func setRate(limiter *rate.Limiter, perSecond int64) {
	if perSecond == 0 {
		limiter.SetLimit(rate.Inf)
		return
	}
	limiter.SetBurst(int(max(perSecond/10, 1)))
	limiter.SetLimit(rate.Limit(perSecond))
}

// Reason says what work is waiting for, or "" if none is.
func (t *Throttle) Reason() string {
	if reason := t.reason.Load(); reason != nil && t.waiting.Load() > 0 {
		return *reason
	}
	return ""
}

// Wait charges for a piece of work and returns when the next may start. It fails only if ctx
// ends a wait, so even the shortest round of the copy gets something done.
func (t *Throttle) Wait(ctx context.Context, rows, bytes int) error {
	rows, bytes = rows+int(t.owedRows.Swap(0)), bytes+int(t.owedBytes.Swap(0))
	// Both limits are paid at once, so the slower one decides.
	for rows > 0 || bytes > 0 {
		rowDelay, byteDelay := reserve(t.rows, &rows), reserve(t.bytes, &bytes)
		limits := t.Limits()
		reason := fmt.Sprintf("the limit of %s rows a second", humanize.Comma(int64(limits.RowsPerSecond)))
		if byteDelay > rowDelay {
			reason = fmt.Sprintf("the limit of %s a second", humanize.IBytes(uint64(max(limits.BytesPerSecond, 0))))
		}
		if err := t.sleep(ctx, max(rowDelay, byteDelay), reason); err != nil {
			t.owedRows.Add(int64(rows))
			t.owedBytes.Add(int64(bytes))
			return err
		}
	}
	for {
		strain := t.currentStrain(ctx)
		if strain == "" {
			return nil
		}
		if err := t.sleep(ctx, probeInterval/4, strain); err != nil {
			return err
		}
	}
}

// Portion returns the rows of a given size that the limits allow in a second. Larger chunks would
// make the load come in bursts.
func (t *Throttle) Portion(rowBytes int) int {
	limits, rows := t.Limits(), math.MaxInt
	if limits.RowsPerSecond > 0 {
		rows = limits.RowsPerSecond
	}
	if limits.BytesPerSecond > 0 {
		rows = min(rows, int(limits.BytesPerSecond)/cmp.Or(rowBytes, unknownRowBytes))
	}
	return max(rows, 1)
}

// reserve pays a small part of a debt, so that a changed limit takes effect soon.
func reserve(limiter *rate.Limiter, debt *int) time.Duration {
	if *debt == 0 || limiter.Limit() == rate.Inf {
		*debt = 0
		return 0
	}
	part := min(*debt, limiter.Burst())
	reservation := limiter.ReserveN(time.Now(), part)
	if !reservation.OK() {
		return 0 // the limit was lowered just now
	}
	*debt -= part
	return reservation.Delay()
}

func (t *Throttle) sleep(ctx context.Context, delay time.Duration, reason string) error {
	if delay <= 0 {
		return nil
	}
	t.reason.Store(&reason)
	t.waiting.Add(1)
	defer t.waiting.Add(-1)
	select {
	case <-time.After(delay):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (t *Throttle) currentStrain(ctx context.Context) string {
	t.probing.Lock()
	defer t.probing.Unlock()
	if time.Since(t.probedAt) >= probeInterval {
		strain := firstStrain(ctx, t.probes, t.Limits())
		if ctx.Err() == nil {
			t.strain, t.probedAt = strain, time.Now()
		}
	}
	return t.strain
}

// Close ends the connections to the servers.
func (t *Throttle) Close() {
	for _, p := range t.probes {
		_ = p.db.Close()
	}
}
