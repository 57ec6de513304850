package preflight

import (
	"context"
	"fmt"

	"github.com/binsync/binsync/pkg/fault"
)

// inUTC looks at winter and at summer.
const inUTC = `SELECT CONVERT_TZ('2030-01-15 12:00:00', @@GLOBAL.time_zone, '+00:00') = '2030-01-15 12:00:00'
	AND CONVERT_TZ('2030-07-15 12:00:00', @@GLOBAL.time_zone, '+00:00') = '2030-07-15 12:00:00'`

// checkZones finds the columns that a target, which is written in UTC, computes otherwise than the source did.
func (c *checker) checkZones(ctx context.Context, source int, f *findings) {
	var columns []string
	for _, t := range c.report.Plan.Tables {
		for _, p := range t.Placements {
			for _, column := range p.Def.ZoneDependent() {
				columns = append(columns, fmt.Sprintf("column %s of table %s is generated from a TIMESTAMP, and the targets compute it in UTC", column, t.ID))
			}
		}
	}
	if len(columns) == 0 {
		return
	}
	login := c.sources[source]
	var utc bool
	if err := login.db.QueryRowContext(ctx, inUTC).Scan(&utc); err != nil {
		f.refuse(login.endpoint.Explain(err))
		return
	}
	for _, column := range columns {
		if utc {
			f.warnings = append(f.warnings, column+": rows from a session in another time zone will differ and fail verify")
		} else {
			f.refuse(fault.Halt(column+", which is not the time zone of source "+login.endpoint.Name,
				"make it an ordinary column on the source, or leave it out with `drop: true` under the table's columns"))
		}
	}
}
