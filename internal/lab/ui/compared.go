package ui

import (
	"cmp"
	"context"
	"strings"

	"github.com/hustings/hustings/internal/lab/compare"
	"github.com/hustings/hustings/internal/lab/instance"
)

// compared is a comparison, with all that a chart needs in order to say what it shows.
type compared struct {
	Rows       []comparedRow `json:"rows"`
	Schedule   string        `json:"schedule"`
	Initiators string        `json:"initiators"`
}

type comparedRow struct {
	compare.Row
	Formula     string `json:"formula"`
	TimeFormula string `json:"time_formula"`
}

func newCompared(s compare.Sweep, table compare.Table) *compared {
	c := &compared{Schedule: strings.ToLower(cmp.Or(s.Schedule, string(instance.LockStep))), Initiators: cmp.Or(s.Initiators, "all")}
	for _, row := range table.Rows {
		c.Rows = append(c.Rows, comparedRow{row, row.About.Messages, row.About.Time})
	}
	return c
}

func chart(ctx context.Context, s compare.Sweep) (*compared, error) {
	table, err := sweep(ctx, s)
	return newCompared(s, table), err
}
