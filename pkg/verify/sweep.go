package verify

import (
	"context"
	"slices"
	"time"

	"github.com/binsync/binsync/pkg/schema"
)

// trialEvery is how long suspects wait for company. Each trial takes a turn from the stream.
const trialEvery = time.Second

// docket holds the suspects of one table that await their trial.
type docket struct {
	keys []schema.Key
	// sites has every key. A nil site stands for them all.
	sites map[string][]*site
}

func (d *docket) add(s suspect) {
	if d.sites == nil {
		d.sites = map[string][]*site{}
	}
	sites, known := d.sites[string(s.key)]
	if !known {
		d.keys = append(d.keys, s.key)
	}
	d.sites[string(s.key)] = append(sites, s.only)
}

// concerns reports whether a difference is this docket's to report.
func (d *docket) concerns(difference *Difference) bool {
	sites := d.sites[string(difference.key)]
	return slices.Contains(sites, nil) || slices.Contains(sites, difference.site)
}

// sweep scans spans and tries their suspects. It calls reached after each cut; judged says that
// every difference up to there has been reported.
func (c *check) sweep(ctx context.Context, spans []span, reached func(ctx context.Context, done *cut, judged bool) error) error {
	var waiting docket
	triedAt := time.Now()
	try := func(ctx context.Context, v *view) error {
		tried := waiting
		waiting, triedAt = docket{}, time.Now()
		return c.settle(ctx, v, tried.keys, func(d *Difference) error {
			if !tried.concerns(d) {
				return nil
			}
			return c.found(d)
		})
	}
	return c.scan(ctx, spans, func(ctx context.Context, next *cut) error {
		for {
			batch, err := receive(ctx, next.suspects)
			if err != nil {
				return err
			}
			if batch == nil {
				break
			}
			for _, s := range batch {
				waiting.add(s)
			}
			if len(waiting.keys) >= batchKeys {
				if err := try(ctx, next.view); err != nil {
					return err
				}
			}
		}
		if next.final || time.Since(triedAt) >= trialEvery {
			if err := try(ctx, next.view); err != nil {
				return err
			}
		}
		return reached(ctx, next, len(waiting.keys) == 0)
	})
}
