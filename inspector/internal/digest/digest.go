// Package digest measures traffic and rates and runs the doctor in one pass, under
// one choice of range, client and filter: for the page, and to compare two matches.
package digest

import (
	"context"
	"slices"

	"github.com/repscope/repscope/inspector/internal/doctor"
	"github.com/repscope/repscope/inspector/internal/filter"
	"github.com/repscope/repscope/inspector/internal/locate"
	"github.com/repscope/repscope/inspector/internal/match"
	"github.com/repscope/repscope/inspector/internal/rates"
	"github.com/repscope/repscope/inspector/internal/table"
	"github.com/repscope/repscope/inspector/internal/traffic"
	"github.com/repscope/repscope/replay"
)

// Digest is a pass with all three. Rates and Report are filled in by Run, as are the
// sums asked of Traffic before it.
type Digest struct {
	*match.Pass
	Traffic *traffic.Sums
	Rates   *rates.Rates // by class
	Report  *doctor.Report
}

// Attach prepares a pass. Each part applies the terms of q's filter that it has
// columns for. The doctor always reads the whole match.
func Attach(ctx context.Context, r *replay.Reader, q traffic.Query) (*Digest, error) {
	d, whole, ticks := &Digest{Pass: match.NewPass(r, replay.Query{})}, locate.Whole(r), q.Span.Query()
	whole.Progress, q.Span.Progress = q.Span.Progress, nil
	d.Progress, d.Unattended = whole.Reached, true
	columns := slices.DeleteFunc(doctor.Columns(), func(c table.Column[doctor.Finding]) bool {
		return !slices.Contains([]string{"class", "actor", "prop", "rpc"}, c.Name)
	})
	terms, _ := filter.Split(q.Where, columns)
	where, err := filter.Compile(terms, columns)
	if err != nil {
		return nil, err
	}
	examination := doctor.Attach(d.Pass, doctor.Options{From: ticks.From, To: ticks.To})
	d.OnFinish(func() {
		d.Report = examination.Report()
		d.Report.Findings = slices.DeleteFunc(d.Report.Findings, func(f doctor.Finding) bool { return !where.Match(f) })
		d.Stop(where.Err())
	})
	terms, _ = filter.Split(q.Where, rates.SubjectColumns())
	d.Rates, err = rates.Attach(d.Pass, rates.Query{Span: q.Span, Client: q.Client, Where: terms}, rates.ByClass)
	if err == nil {
		d.Traffic, err = traffic.Attach(ctx, d.Pass, q, true)
	}
	return d, err
}
