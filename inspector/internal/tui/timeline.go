package tui

import (
	"context"
	"fmt"
	"slices"

	"github.com/repscope/repscope/inspector/internal/diff"
	"github.com/repscope/repscope/inspector/internal/text"
	"github.com/repscope/repscope/inspector/internal/tui/lane"
	"github.com/repscope/repscope/inspector/internal/tui/screen"
	"github.com/repscope/repscope/inspector/internal/tui/widget"
	"github.com/repscope/repscope/replay"
	"github.com/repscope/repscope/replay/event"
)

// openingWindow is the seconds that the timeline shows at first. It is fixed,
// so that opening a long match costs no more than a short one.
const openingWindow = 30

// actorsView is the browser over a timeline of the selected actor.
type actorsView struct {
	*browser
	window window
	lanes  query[lanesKey, peerLanes]
	top    int // the first line of the timeline in sight
}

type lanesKey struct {
	actor  identity
	client string
	axis   widget.Axis
	folds  int
}

type peerLanes struct {
	server, mirror lane.Lanes
	seconds        float64 // that the axis covers
}

func newActorsView(b *browser) *actorsView {
	return &actorsView{browser: b, window: window{ticks: max(b.ticksIn(openingWindow), minWindow)}}
}

func (v *actorsView) keys() widget.Keys {
	change := widget.Binding{Keys: "N n", Label: "n", Hint: "next change", Help: "next change of the property, or of the actor; N, previous",
		Do: func(i int) { v.nextChange(widget.Sign(i)) }}
	return slices.Concat(v.browser.keys(), widget.Keys{change}, v.window.keys(&v.playhead))
}

func (v *actorsView) draw(c screen.Canvas) {
	v.gather()
	list, properties, below := v.split(c)
	labels, scales := min(max(below.W/4, 8), 28), 0
	if below.W >= 100 {
		scales = 16
	}
	key := lanesKey{v.actor, v.traced(), widget.Axis{Span: v.window.track(&v.playhead), Columns: max(below.W-labels-scales-1, 0)}, v.foldsMade}
	folds := v.folds
	answered := key.actor.id == "" || v.lanes.ask(&v.work, slow, key, func(ctx context.Context) (peerLanes, error) { return readLanes(ctx, v.reader, key, folds) })
	var lanes peerLanes
	if held := v.lanes.key; held.actor.id == key.actor.id && held.client == key.client && len(v.shown) > 0 {
		lanes = v.lanes.value
	}
	v.gatherRows(nil, lanes.server, lanes.mirror)

	all, spans := v.exam.spans(), map[string][]diff.Span{}
	for i := range all {
		if s := &all[i]; s.To >= key.axis.From && min(s.From, s.Since.V) <= key.axis.To && s.Actor == v.actor.id && s.Client == key.client {
			spans[s.Prop] = append(spans[s.Prop], *s)
		}
	}
	alarm := func(row propertyRow) (diff.Span, bool) {
		for _, s := range spans[row.key.Name] {
			if s.From <= v.tick && v.tick <= s.To && (row.key.Depth() == 0 || !row.server.Value.Equal(row.mirror.Value)) {
				return s, true
			}
		}
		return diff.Span{}, false
	}
	detail := v.history()
	if row, ok := v.selected(); ok {
		if s, ok := alarm(row); ok {
			detail = widget.Cell{Text: fmt.Sprintf("%s since %d: %s", s.Verdict, s.From, s.Cause), Style: screen.Alarm}
		} else if i := slices.IndexFunc(spans[row.key.Name], v.brewing); i >= 0 {
			s := spans[row.key.Name][i]
			detail = widget.Cell{Text: fmt.Sprintf("%s from %d on: press d to go there", s.Verdict, s.From), Style: screen.Warning}
		}
	}
	v.drawList(list, v.exam.alarmed(key.client, v.tick))
	v.drawProperties(properties, false, func(row propertyRow) (verdict widget.Cell) {
		if _, ok := alarm(row); ok {
			verdict.Style = screen.Alarm
		}
		return verdict
	}, detail)

	note := "reading…"
	if answered && v.lanes.err != nil {
		note = v.lanes.err.Error()
	} else if len(v.shown) == 0 {
		note = ""
	} else if answered {
		note = v.caption(lanes, scales == 0)
	}
	v.drawTimeline(widget.Pane(below, "Timeline", note, false), key.axis, labels, lanes, spans)
}

// traced returns the chosen client, or "" if it reported nothing that has a lane.
func (v *actorsView) traced() string {
	if v.client != "" && v.reports(v.client, event.KindCall, event.KindExec, event.KindDrop, event.KindMark) {
		return v.client
	}
	return v.witness()
}

// caption says how much the timeline shows, and what it cannot.
func (v *actorsView) caption(lanes peerLanes, withScale bool) string {
	note := text.Seconds(lanes.seconds)
	if row, ok := v.selected(); ok && withScale {
		if scale := lane.ScaleOf(lanes.server[row.key], lanes.mirror[row.key]).String(); scale != "" {
			note += " · scale " + scale
		}
	}
	switch {
	case v.client != "" && v.witness() == "":
		return note + " · no apply or sample events from " + v.client
	case v.witness() != "" && !v.exam.started():
		return note + " · d looks for stale values"
	}
	return note
}

// line is a row of the timeline: one peer's lane, or the spans under them.
type line struct {
	row  int
	peer string // "" for the spans
}

func (v *actorsView) drawTimeline(c screen.Canvas, axis widget.Axis, labels int, lanes peerLanes, spans map[string][]diff.Span) {
	var lines []line
	first, last := 0, 0 // the selected row's
	for i, row := range v.rows {
		if i == v.table.Cursor {
			first = len(lines)
		}
		lines = append(lines, line{i, event.Server})
		if lanes.mirror[row.key] != nil {
			lines = append(lines, line{i, v.client})
		}
		if row.key.Kind == lane.Property && row.key.Depth() == 0 && len(spans[row.key.Name]) > 0 {
			lines = append(lines, line{i, ""})
		}
		if i == v.table.Cursor {
			last = len(lines) - 1
		}
	}
	ruler, body := c.Top(1)
	if first < v.top-3 || first > v.top+body.H { // the selection jumped
		v.top = first - body.H/3
	}
	v.top = max(min(max(v.top, last-body.H+1), first, len(lines)-body.H), 0)
	lines = lines[v.top:min(v.top+body.H, len(lines))]
	v.drawRuler(ruler.Sub(labels+1, 0, axis.Columns, 1), axis)

	var server, mirror lane.Lane
	var scale lane.Scale
	for y, l := range lines {
		row := v.rows[l.row]
		label, chart := body.Sub(0, y, labels, 1), body.Sub(labels+1, y, axis.Columns, 1)
		if y == 0 || l.row != lines[y-1].row {
			server, mirror = lanes.server[row.key].Onto(v.lanes.key.axis, axis), lanes.mirror[row.key].Onto(v.lanes.key.axis, axis)
			scale = lane.ScaleOf(server, mirror)
		}
		cells, style := server, screen.Server
		switch l.peer {
		case "":
			drawSpans(chart, axis, spans[row.key.Name])
			continue
		case event.Server:
			label.Text(0, 0, row.label(labels), screen.Plain)
			if l.row == v.table.Cursor {
				label.Tint(screen.Bold | screen.Underline)
			}
			body.Line(labels+axis.Columns+2, y, scale.String(), screen.Faint)
		default:
			cells, style = mirror, screen.Client
			label.Right(0, "on "+widget.FitName(l.peer, max(labels-7, 3)), style)
		}
		if row.key.Kind != lane.Property {
			lane.DrawEvents(chart, cells, style)
		} else if row.open {
			lane.DrawChanges(chart, cells, style)
		} else {
			scale.Draw(chart, cells, style)
		}
	}
	body.Sub(labels+1+axis.Column(v.tick), 0, 1, len(lines)).Tint(screen.Selected)
	c.OnMouse(func(m screen.Mouse) {
		if m.Action == screen.Press && m.Y >= 1 && m.Y <= len(lines) {
			v.table.Move(lines[m.Y-1].row - v.table.Cursor)
			v.inside = true
		}
		switch x := m.X - labels - 1; {
		case x < 0 && m.Action != screen.Drag:
			v.table.Move(m.Wheel())
		case m.Wheel() != 0:
			v.window.zoom(&v.playhead, v.tick, -m.Wheel())
		default:
			v.seek(axis.Last(x))
		}
	})
}

// drawRuler draws tick numbers, the playhead and the range.
func (a *app) drawRuler(c screen.Canvas, axis widget.Axis) {
	axis.Ruler(c, a.tick)
	if a.ranged && a.chosen.To >= axis.From && a.chosen.From <= axis.To {
		from := axis.Column(a.chosen.From)
		c.Sub(from, 0, axis.End(a.chosen.To)-from, 1).Tint(screen.Selected)
	}
}

func drawSpans(c screen.Canvas, axis widget.Axis, spans []diff.Span) {
	for _, s := range spans {
		if s.From > axis.To {
			continue
		}
		from := axis.Column(s.From)
		bar := c.Sub(from, 0, axis.End(s.To)-from, 1)
		bar.Fill("━", screen.Alarm)
		bar.Put(0, 0, "▲", screen.Alarm)
		if word := " " + string(s.Verdict) + " "; bar.W > len(word) {
			bar.Text(1, 0, word, screen.Alarm)
		}
	}
}

// laneKinds are the events that a timeline shows.
func laneKinds() []event.Kind {
	return append(stateKinds(), event.KindCall, event.KindExec, event.KindDrop, event.KindMark)
}

// trace feeds the events of one actor in a span to a builder for each peer.
// after is called with each event, and returns false to stop.
func trace(ctx context.Context, r *replay.Reader, key lanesKey, folds map[lane.Key]bool, after func(*event.Event, *lane.Builder) bool) (map[string]*lane.Builder, error) {
	peers, builders := peersOf(key.client), map[string]*lane.Builder{}
	for _, peer := range peers {
		before, err := stateBefore(r, peer, key.axis.Span)
		if err != nil {
			return nil, err
		}
		builders[peer] = lane.NewBuilder(key.axis, key.actor.id, key.actor.class, before.Actors[key.actor.id], folds)
	}
	return builders, events(ctx, r, key.axis.Span, replay.Query{Peers: peers, Kinds: laneKinds(), Actors: []string{key.actor.id}}, func(e *event.Event) bool {
		builders[e.Peer].Add(e)
		return after == nil || after(e, builders[e.Peer])
	})
}

func readLanes(ctx context.Context, r *replay.Reader, key lanesKey, folds map[lane.Key]bool) (peerLanes, error) {
	builders, err := trace(ctx, r, key, folds, nil)
	if err != nil {
		return peerLanes{}, err
	}
	lanes := peerLanes{server: builders[event.Server].Lanes(), seconds: (r.TimeOf(key.axis.To) - r.TimeOf(key.axis.From)).Seconds()}
	if key.client != "" {
		lanes.mirror = builders[key.client].Lanes()
	}
	return lanes, nil
}

// nextChange moves the playhead to the nearest tick, later (1) or earlier
// (-1), at which the selected row changes on the server or the client. With
// the focus on the list, any row of the actor will do.
func (v *actorsView) nextChange(direction int) {
	if v.actor.id == "" {
		return
	}
	actor, client, folds, row, whole := v.actor, v.traced(), v.folds, v.pin(), !v.inside
	v.seekFrom(v.tick, direction, v.match, "change", func(ctx context.Context, span widget.Span) (found event.Opt[int64], err error) {
		seen := map[string]int{}
		key := lanesKey{actor: actor, client: client, axis: widget.Axis{Span: span, Columns: 1}}
		_, err = trace(ctx, v.reader, key, folds, func(e *event.Event, b *lane.Builder) bool {
			n := b.Changes(row)
			if whole {
				n = b.AllChanges()
			}
			if n != seen[e.Peer] {
				seen[e.Peer], found = n, event.Some(e.Tick)
			}
			return !found.OK || direction < 0
		})
		return found, err
	})
}
