// Package digest applies one choice of range, client and filter to rates and
// findings as well as traffic, for the reports that show all three.
package digest

import (
	"context"
	"slices"

	"github.com/repscope/repscope/inspector/internal/doctor"
	"github.com/repscope/repscope/inspector/internal/filter"
	"github.com/repscope/repscope/inspector/internal/rates"
	"github.com/repscope/repscope/inspector/internal/table"
	"github.com/repscope/repscope/inspector/internal/traffic"
	"github.com/repscope/repscope/replay"
)

// Rates measures each class, under the terms of q's filter that rates have.
func Rates(ctx context.Context, r *replay.Reader, q traffic.Query) (*rates.Rates, error) {
	where, _ := filter.Split(q.Where, rates.SubjectColumns())
	return rates.Measure(ctx, r, rates.Query{Span: q.Span, Client: q.Client, Where: where}, rates.ByClass)
}

// Findings returns the doctor's findings in q's span, under the terms
// of q's filter that findings have. The doctor always reads the whole match.
func Findings(ctx context.Context, r *replay.Reader, q traffic.Query) (*doctor.Report, error) {
	columns := []table.Column[doctor.Finding]{
		{Name: "class", Type: table.Name, Get: func(f doctor.Finding) any { return f.Class }},
		{Name: "actor", Type: table.ID, Get: func(f doctor.Finding) any { return f.Actor }},
		{Name: "prop", Type: table.Name, Get: func(f doctor.Finding) any { return f.Prop }},
		{Name: "rpc", Type: table.Name, Get: func(f doctor.Finding) any { return f.RPC }},
	}
	terms, _ := filter.Split(q.Where, columns)
	where, err := filter.Compile(terms, columns)
	if err != nil {
		return nil, err
	}
	ticks := q.Span.Query()
	report, err := doctor.Examine(ctx, r, doctor.Options{From: ticks.From, To: ticks.To, Progress: q.Span.Progress})
	if err != nil {
		return nil, err
	}
	report.Findings = slices.DeleteFunc(report.Findings, func(f doctor.Finding) bool { return !where.Match(f) })
	return report, nil
}
