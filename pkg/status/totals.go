package status

// Totals sums the tables of a report.
type Totals struct {
	RowsCopied int64
	// RowsExpected is RowsCopied plus an estimate of what is left.
	RowsExpected int64
	Changes      int64
	TablesCopied int
}

// Totals sums the report's tables.
func (r *Report) Totals() Totals {
	var sum Totals
	for _, t := range r.Tables {
		sum.RowsCopied += t.RowsCopied
		sum.RowsExpected += t.RowsExpected()
		sum.Changes += t.Changes
		if t.Copied() {
			sum.TablesCopied++
		}
	}
	return sum
}

// Lag is that of the source furthest behind, or nil if any is unknown.
func (r *Report) Lag() *float64 {
	var worst *float64
	for _, s := range r.Sources {
		if s.LagSeconds == nil {
			return nil
		}
		if worst == nil || *s.LagSeconds > *worst {
			worst = s.LagSeconds
		}
	}
	return worst
}

// Copied reports whether the table's copy is complete.
func (t Table) Copied() bool { return t.State != TableWaiting && t.State != PhaseCopying }

// RowsExpected corrects the server's estimate by what the copy has seen.
func (t Table) RowsExpected() int64 {
	if t.Copied() {
		return t.RowsCopied
	}
	return max(t.RowsEstimated, t.RowsCopied)
}

// Fraction is the share of the copy that is done. It is 1 only for a complete copy.
func (t Table) Fraction() float64 {
	if t.Copied() {
		return 1
	}
	return min(float64(t.RowsCopied)/float64(max(t.RowsExpected(), 1)), 0.99)
}
