package inspector

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/repscope/repscope/inspector/internal/calls"
	"github.com/repscope/repscope/inspector/internal/diff"
	"github.com/repscope/repscope/inspector/internal/doctor"
	"github.com/repscope/repscope/inspector/internal/locate"
	"github.com/repscope/repscope/inspector/internal/table"
	"github.com/repscope/repscope/inspector/internal/text"
	"github.com/repscope/repscope/inspector/internal/why"
	"github.com/repscope/repscope/replay"
	"github.com/repscope/repscope/replay/event"
)

// WriteFindings runs the doctor's checks and writes a row for each finding. It
// returns how many of the rows written are errors.
func WriteFindings(ctx context.Context, w io.Writer, r *replay.Reader, o ReportOptions) (int, error) {
	rows, err := newRows(w, o, doctor.Columns())
	if err != nil {
		return 0, err
	}
	span, err := o.span(r)
	if err != nil {
		return 0, err
	}
	q := span.Query()
	report, err := doctor.Examine(ctx, r, doctor.Options{Progress: o.Progress, From: q.From, To: q.To})
	if err != nil {
		return 0, err
	}
	findings := slices.DeleteFunc(report.Findings, func(f doctor.Finding) bool { return !rows.where.Match(f) })
	if len(findings) == 0 && rows.style.Format == table.FormatTable {
		_, err = io.WriteString(w, "No findings.\n")
	} else {
		err = rows.writeAll(findings)
	}
	o.notes(report.Blind)
	// Three to a line keeps a sparse recording's list from burying its findings.
	for group := range slices.Chunk(report.Skipped, 3) {
		var parts []string
		for _, s := range group {
			parts = append(parts, fmt.Sprintf("%s (needs %s)", strings.Join(s.Codes, ", "), s.Needs))
		}
		o.note("could not check %s", strings.Join(parts, "; "))
	}
	return len(slices.DeleteFunc(findings, func(f doctor.Finding) bool { return f.Level != doctor.Error })), err
}

// DiffOptions are the choices of [WriteDiff].
type DiffOptions struct {
	ReportOptions
	// At is a position, as for [FindTick]. If empty, the rows are the spans in
	// which a value was stale or diverged, between From and To.
	At     string
	Client string // only this client
	Actor  string // only this actor: an id, a name, or "7#2" for one life
	All    bool   // with At, also the values that are equal
}

// WriteDiff writes how each client's values stand to the server's.
func WriteDiff(ctx context.Context, w io.Writer, r *replay.Reader, o DiffOptions) error {
	if err := locate.Client(r, o.Client); err != nil {
		return err
	}
	scope := diff.Scope{Client: o.Client}
	var lives []replay.Life
	if o.Actor != "" {
		var err error
		if lives, err = locate.Actor(r, o.Actor); err != nil {
			return err
		}
		scope.Actor = lives[0].Actor
	}
	info := r.Info()
	viewers := locate.ClientsReporting(info, event.KindApply, event.KindSample, event.KindSet)
	silent := slices.DeleteFunc(slices.Clone(info.Clients), func(c string) bool { return slices.Contains(viewers, c) || o.Client != "" && c != o.Client })
	if len(info.Clients) == 0 {
		o.note("the recording has no clients: a diff needs their apply or sample events")
	} else if len(silent) > 0 {
		o.note("the view of %s is unknown: a diff needs a client's apply or sample events", text.List(silent, 8))
	}
	if o.At == "" {
		return writeSpans(ctx, w, r, o, scope, lives)
	}
	return writeVerdicts(ctx, w, r, o, scope, lives)
}

// during reports whether a tick is in one of the lives, or in the time after it
// before the id is used again. No lives at all stand for any.
func during(r *replay.Reader, lives []replay.Life) (func(tick int64) bool, error) {
	if len(lives) == 0 {
		return func(int64) bool { return true }, nil
	}
	all, err := r.Lives(event.Server)
	all = slices.DeleteFunc(slices.Clone(all), func(l replay.Life) bool { return l.Actor != lives[0].Actor })
	return func(tick int64) bool {
		for _, l := range slices.Backward(all) {
			if l.Spawned <= tick {
				return slices.Contains(lives, l)
			}
		}
		return len(all) == 0 || lives[0].Number == 1
	}, err
}

func writeVerdicts(ctx context.Context, w io.Writer, r *replay.Reader, o DiffOptions, scope diff.Scope, lives []replay.Life) error {
	if o.From != "" || o.To != "" {
		return errors.New("a diff is either at one tick or over a range: give --at, or --from and --to")
	}
	rows, err := newRows(w, o.ReportOptions, diff.Columns())
	if err != nil {
		return err
	}
	tick, err := locate.Tick(r, o.At)
	if err != nil {
		return err
	}
	meant, err := during(r, lives)
	if err != nil {
		return err
	}
	found, err := diff.NewSeeker(r).At(ctx, tick, scope)
	if err != nil {
		return err
	}
	compared := len(found)
	found = slices.DeleteFunc(found, func(row diff.Row) bool { return row.Verdict == diff.Equal && !o.All || !meant(tick) })
	switch {
	case compared == 0 && len(r.Info().Clients) > 0:
		o.note("nothing to compare at tick %d: no client chosen is connected, or the server has no values", tick)
	case len(found) == 0 && compared > 0 && meant(tick):
		o.note("every value is equal at tick %d (%s compared); --all lists them", tick, text.Count(int64(compared)))
	}
	return rows.writeAll(found)
}

func writeSpans(ctx context.Context, w io.Writer, r *replay.Reader, o DiffOptions, scope diff.Scope, lives []replay.Life) error {
	rows, err := newRows(w, o.ReportOptions, diff.SpanColumns())
	if err != nil {
		return err
	}
	span, err := o.span(r)
	if err != nil {
		return err
	}
	meant, err := during(r, lives)
	if err != nil {
		return err
	}
	whole := locate.Whole(r)
	whole.Progress = o.Progress
	err = diff.Spans(ctx, r, scope, whole.Reached, func(s diff.Span) error {
		if s.To < span.From || s.From > span.To || !meant(s.Since.V) {
			return nil
		}
		return rows.Write(s)
	})
	if err != nil {
		return err
	}
	if rows.Rows() == 0 && o.Where == "" {
		o.note("no value was found stale or diverged; --at shows the verdicts at one tick")
	}
	return rows.Close()
}

// WhyOptions are the choices of [WriteWhy]. From and To are ignored.
type WhyOptions struct {
	ReportOptions
	Client string
	Actor  string // an id, a name, or "7#2" for one life
	Prop   string
	At     string // a position, as for [FindTick]; "end" by default
}

// WriteWhy writes the chain of events behind one client's value of one property,
// and then the verdict on it.
func WriteWhy(ctx context.Context, w io.Writer, r *replay.Reader, o WhyOptions) error {
	rows, err := newRows(w, o.ReportOptions, why.Columns())
	if err != nil {
		return err
	}
	if o.Client == "" || o.Actor == "" || o.Prop == "" {
		return errors.New("why needs one value: give --client, --actor and --prop")
	}
	tick, err := locate.Tick(r, cmp.Or(o.At, "end"))
	if err = cmp.Or(err, locate.Client(r, o.Client)); err != nil {
		return err
	}
	lives, err := locate.Actor(r, o.Actor)
	if err != nil {
		return err
	}
	meant, err := during(r, lives)
	if err != nil {
		return err
	}
	if !meant(tick) {
		return fmt.Errorf("%q is not the life that id %s has at tick %d: it spawned at tick %d; see 'repscope actors'", o.Actor, lives[0].Actor, tick, lives[0].Spawned)
	}
	if err := checkProp(ctx, r, lives[0], o.Prop); err != nil {
		return err
	}
	steps, err := why.Explain(ctx, diff.NewSeeker(r), why.Question{Client: o.Client, Actor: lives[0].Actor, Prop: o.Prop, Tick: tick})
	if err != nil {
		return err
	}
	if !locate.Reports(r.Info(), event.Server, event.KindSend) {
		o.note("the server reported no send events, so the chain cannot show what was sent")
	}
	// The sentences matter more than a tidy edge.
	rows.Writer = table.NewWriter(w, table.Style{Format: rows.style.Format}, why.Columns())
	rows.CountFrom(r.Info().Start)
	return rows.writeAll(steps)
}

// checkProp makes sure that some peer, at some time, reports the property.
func checkProp(ctx context.Context, r *replay.Reader, life replay.Life, prop string) error {
	others := map[string]bool{}
	for e, err := range r.Events(ctx, replay.Query{Actors: []string{life.Actor}, From: event.Some(life.Spawned), NoValues: true}) {
		if err != nil || e.Prop == prop {
			return err
		}
		if e.Prop != "" {
			others[e.Prop] = true
		}
	}
	if len(others) == 0 {
		return nil
	}
	return fmt.Errorf("unknown property %q: actor %s has %s", prop, life.Actor, text.List(slices.Sorted(maps.Keys(others)), 12))
}

// CallsOptions are the choices of [WriteCalls].
type CallsOptions struct {
	ReportOptions
	Actor string // only calls on this actor: an id, a name, or "7#2" for one life
}

// WriteCalls writes a row for each remote call, with its fate on each peer.
func WriteCalls(ctx context.Context, w io.Writer, r *replay.Reader, o CallsOptions) error {
	rows, err := newRows(w, o.ReportOptions, calls.Columns())
	if err != nil {
		return err
	}
	span, err := o.span(r)
	if err != nil {
		return err
	}
	var unpaired int64
	q := calls.Query{From: span.Query().From, To: span.Query().To, Unpaired: func() { unpaired++ }}
	var lives []replay.Life
	if o.Actor != "" {
		if lives, err = locate.Actor(r, o.Actor); err != nil {
			return err
		}
		q.Actor = lives[0].Actor
	}
	meant, err := during(r, lives)
	if err != nil {
		return err
	}
	if !slices.ContainsFunc(r.Info().Peers, func(p replay.Peer) bool { return p.Kinds[event.KindCall] > 0 }) {
		o.note("the recording has no call events")
		return rows.Close()
	}
	err = calls.List(ctx, r, q, func(c *calls.Call) error {
		if span.Reached(c.Time); !meant(c.Tick) {
			return nil
		}
		return rows.Write(c)
	})
	if err != nil {
		return err
	}
	if unpaired > 0 {
		o.note("%s matched no call: that needs the caller's call event, with an id unless it is reliable", text.Plural(unpaired, "exec or drop event"))
	}
	return rows.Close()
}
