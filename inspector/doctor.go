package inspector

import (
	"cmp"
	"context"
	"io"
	"slices"

	"github.com/repscope/repscope/inspector/internal/doctor"
	"github.com/repscope/repscope/inspector/internal/filter"
	"github.com/repscope/repscope/inspector/internal/folder"
	"github.com/repscope/repscope/inspector/internal/locate"
	"github.com/repscope/repscope/inspector/internal/match"
	"github.com/repscope/repscope/inspector/internal/rules"
	"github.com/repscope/repscope/inspector/internal/table"
	"github.com/repscope/repscope/inspector/internal/text"
	"github.com/repscope/repscope/replay"
)

// Finding is one cause of trouble in a match, with all its repeats. Its fields are
// the doctor's columns, which docs/findings.md describes; any string may be empty.
// Its text holds recorded names: see [Escape].
type Finding struct {
	Code       string
	Level      string // "error", "warning" or "hint"
	Cause      string
	Tick, Seen int64 // of the first cause, and of a symptom
	// The first occurrence's particulars.
	Actor, Class, Prop, RPC, Client string
	Clients                         []string // all concerned
	Count                           int64
	Message                         string
	Evidence                        []string
	Fix                             string
}

// Findings runs the doctor's checks, for a program or a test to assert on. It
// returns errors first, then warnings, then hints. It ignores o.Format and o.Width.
func Findings(ctx context.Context, r *replay.Reader, o ReportOptions) ([]Finding, error) {
	return new(Doctor).Findings(ctx, r, o)
}

// WriteFindings runs the doctor's checks and writes a row for each finding. It
// returns how many of the rows written are errors.
func WriteFindings(ctx context.Context, w io.Writer, r *replay.Reader, o ReportOptions) (int, error) {
	return new(Doctor).Write(ctx, w, "match", r, o)
}

// DoctorOptions name the files of a [Doctor]. Either may be empty.
type DoctorOptions struct {
	Rules    string // TOML, as docs/rules.md describes
	Baseline string // an earlier report as JSON, whose findings are hidden
}

// Doctor is the built-in checks with a game's own rules and a baseline. The zero
// Doctor has neither. It is safe for concurrent use.
type Doctor struct {
	rules    []*rules.Rule
	baseline folder.Baseline
}

// NewDoctor reads the files.
func NewDoctor(o DoctorOptions) (d *Doctor, err error) {
	d = &Doctor{}
	if o.Rules != "" {
		d.rules, err = rules.Load(o.Rules)
	}
	if o.Baseline != "" && err == nil {
		d.baseline, err = folder.LoadBaseline(o.Baseline)
	}
	return d, err
}

// Findings is the function [Findings], with d's rules and baseline.
func (d *Doctor) Findings(ctx context.Context, r *replay.Reader, o ReportOptions) ([]Finding, error) {
	found, err := d.examine(ctx, r, o, "")
	if err != nil {
		return nil, err
	}
	var findings []Finding
	for _, f := range found.findings {
		findings = append(findings, Finding{Code: f.Code, Level: string(f.Level), Cause: f.Cause, Tick: f.Tick, Seen: f.Seen, Actor: f.Actor, Class: f.Class,
			Prop: f.Prop, RPC: f.RPC, Client: f.Client, Clients: f.Clients, Count: f.Count, Message: f.Message, Evidence: f.Evidence, Fix: f.Fix})
	}
	return findings, nil
}

// Write is [WriteFindings], and also takes the format "junit", which names the file.
func (d *Doctor) Write(ctx context.Context, w io.Writer, file string, r *replay.Reader, o ReportOptions) (errors int, err error) {
	style, err := o.findingsStyle()
	if err != nil {
		return 0, err
	}
	found, err := d.examine(ctx, r, o, "")
	if err != nil {
		return 0, err
	}
	o.noteHidden(found.hidden)
	switch {
	case o.isJUnit():
		out := folder.NewJUnit(w)
		err = cmp.Or(out.Write(file, found.findings, nil), out.Close())
	case len(found.findings) == 0 && style.Format == table.FormatTable:
		_, err = io.WriteString(w, "No findings.\n")
	case style.Format == table.FormatTable:
		err = doctor.WriteTable(w, style.Width, found.findings)
	default:
		err = writeRows(w, style, doctor.Columns(), found.findings)
	}
	return found.errors(), err
}

// diagnosis is one match's findings.
type diagnosis struct {
	findings []doctor.Finding
	hidden   int // by the baseline
}

func (d *diagnosis) errors() (n int) {
	for _, f := range d.findings {
		if f.Level == doctor.Error {
			n++
		}
	}
	return n
}

func (o ReportOptions) noteHidden(findings int) {
	if findings > 0 {
		o.note("the baseline hides %s", text.Plural(int64(findings), "finding"))
	}
}

// examine returns the findings that o selects, and notes what could not be checked.
// The filter has the column "file" if one is given.
func (d *Doctor) examine(ctx context.Context, r *replay.Reader, o ReportOptions, file string) (*diagnosis, error) {
	columns := folder.Columns()
	if file == "" {
		columns = columns[1:]
	}
	where, err := filter.Compile(o.Where, columns)
	span, spanErr := o.span(r)
	if err = cmp.Or(err, spanErr); err != nil {
		return nil, err
	}
	p, whole, ticks := match.NewPass(r, replay.Query{}), locate.Whole(r), doctor.Options{From: span.Query().From, To: span.Query().To}
	whole.Progress = o.Progress
	p.Progress, p.Unattended = whole.Reached, true
	examination, watch := doctor.Attach(p, ticks), rules.Attach(p, d.rules, ticks)
	if err := p.Run(ctx); err != nil {
		return nil, err
	}
	report := examination.Report()
	watch.AddTo(report)
	o.notes(report.Blind)
	if len(report.Skipped) > 0 {
		o.note("%s", doctor.DescribeSkipped(report.Skipped, o.Width))
	}
	selected := slices.DeleteFunc(report.Findings, func(f doctor.Finding) bool { return !where.Match(folder.Finding{File: file, Finding: f}) })
	findings := slices.DeleteFunc(selected, func(f doctor.Finding) bool { return d.baseline[folder.KindOf(f)] })
	return &diagnosis{findings, len(selected) - len(findings)}, where.Err()
}
