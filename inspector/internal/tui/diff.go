package tui

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sort"
	"strings"

	"github.com/repscope/repscope/inspector/internal/diff"
	"github.com/repscope/repscope/inspector/internal/leaf"
	"github.com/repscope/repscope/inspector/internal/locate"
	"github.com/repscope/repscope/inspector/internal/match"
	"github.com/repscope/repscope/inspector/internal/tui/lane"
	"github.com/repscope/repscope/inspector/internal/tui/screen"
	"github.com/repscope/repscope/inspector/internal/tui/widget"
)

// diffView is the browser with verdicts, over a grid of every client against
// the selected actor's properties.
type diffView struct {
	*browser
	ofActor  query[diffKey, []diff.Row] // on every client
	ofClient query[diffKey, []diff.Row] // the alarms among every actor
	grid     widget.Table
}

type diffKey struct {
	diff.Scope
	tick int64
}

// verdictsOf is one actor's rows, by client and property.
type verdictsOf []diff.Row

// of returns the zero Row if there is none.
func (rows verdictsOf) of(client, prop string) diff.Row {
	i, found := sort.Find(len(rows), func(i int) int {
		if rows[i].Client != client {
			return locate.CompareIDs(client, rows[i].Client)
		}
		return strings.Compare(prop, rows[i].Prop)
	})
	if !found {
		return diff.Row{}
	}
	return rows[i]
}

func (v *diffView) keys() widget.Keys {
	return append(v.browser.keys(),
		widget.Binding{Keys: "N n", Label: "n", Hint: "next divergence", Help: "next stale or diverged value; N, previous",
			Do: func(i int) { v.nextDivergence(widget.Sign(i)) }},
		widget.Binding{Label: "c", Hint: "client", Do: func(int) { v.nextClient(1) }})
}

func isAlarm(v match.Verdict) bool { return v == match.Stale || v == match.Diverged }

// verdictCell gives each verdict a sign, for a narrow column and for a screen
// with no colour.
func verdictCell(v match.Verdict, width int) widget.Cell {
	cell := widget.Cell{Text: "?", Style: screen.Faint}
	switch v {
	case "":
		return widget.Cell{}
	case match.Equal:
		cell = widget.Cell{Text: "=", Style: screen.Green}
	case match.Lagging:
		cell = widget.Cell{Text: "~", Style: screen.Yellow}
	case match.Predicted:
		cell = widget.Cell{Text: "p", Style: screen.Cyan}
	case match.Withheld:
		cell.Text = "–"
	case match.Stale:
		cell = widget.Cell{Text: "▲", Style: screen.Alarm}
	case match.Diverged:
		cell = widget.Cell{Text: "×", Style: screen.Alarm}
	}
	if width >= len(match.Predicted) && isAlarm(v) {
		cell.Text += string(v)
	} else if width >= len(match.Predicted) {
		cell.Text = string(v)
	}
	return cell
}

func (v *diffView) draw(c screen.Canvas) {
	if !slices.ContainsFunc(v.info.Clients, v.hasValues) {
		widget.Notice(widget.Pane(c, "Diff", "", true), "What clients saw is unknown.", "",
			"A diff needs a client's own apply, sample or set events, and this recording has only the server's side.")
		return
	}
	v.gather()
	ofActor := diffKey{diff.Scope{Actor: v.actor.id}, v.tick}
	var rows []diff.Row
	if ofActor.Actor != "" {
		v.ofActor.ask(&v.work, background, ofActor, func(ctx context.Context) ([]diff.Row, error) { return v.seeker.At(ctx, ofActor.tick, ofActor.Scope) })
	}
	if v.ofActor.key.Scope == ofActor.Scope && len(v.shown) > 0 {
		rows = v.ofActor.value
	}
	alarmed := v.alarmed()
	if err := cmp.Or(v.ofActor.err, v.ofClient.err); err != nil {
		v.fail(err)
	}
	verdicts := verdictsOf(rows)
	// A part takes its property's verdict only where it differs.
	judge := func(row propertyRow) match.Verdict {
		whole := verdicts.of(v.client, row.key.Name)
		differs := func(p leaf.Pair) bool { return !p.Equal }
		if row.key.Depth() > 0 && whole.Verdict != match.Unknown && whole.Verdict != "" &&
			!slices.ContainsFunc(leaf.Compare(row.server.Value, row.mirror.Value, whole.Tolerance), differs) {
			return match.Equal
		}
		return whole.Verdict
	}
	v.gatherRows(func(row propertyRow) bool { return isAlarm(judge(row)) && !row.mirror.Value.IsZero() })
	detail := v.history()
	if row, ok := v.selected(); ok {
		if r := verdicts.of(v.client, row.key.Name); r.Cause != "" {
			detail = widget.Cell{Text: string(r.Verdict) + ": " + r.Cause, Style: verdictCell(r.Verdict, 1).Style}
		}
	}
	list, properties, below := v.split(c)
	v.drawList(list, alarmed)
	v.drawProperties(properties, true, func(row propertyRow) widget.Cell { return verdictCell(judge(row), len(match.Predicted)) }, detail)
	v.drawGrid(below, verdicts)
}

// alarmed returns the actors that have an alarm on the chosen client.
func (v *diffView) alarmed() map[string]bool {
	if v.exam.value != nil && (v.exam.edition == v.work.edition || v.exam.job != nil) {
		return v.exam.alarmed(v.client, v.tick)
	}
	// This reads every actor, so it waits until the playhead rests.
	key, alarmed := diffKey{diff.Scope{Client: v.client}, v.tick}, map[string]bool{}
	if v.ofActor.job == nil && !v.playing && v.ofClient.ask(&v.work, slow, key, func(ctx context.Context) ([]diff.Row, error) {
		rows, err := v.seeker.At(ctx, key.tick, key.Scope)
		return slices.DeleteFunc(rows, func(r diff.Row) bool { return !isAlarm(r.Verdict) }), err
	}) {
		for _, r := range v.ofClient.value {
			alarmed[r.Actor] = true
		}
	}
	return alarmed
}

func (v *diffView) drawGrid(c screen.Canvas, verdicts verdictsOf) {
	var props []propertyRow
	labels := 8
	for i, row := range v.rows {
		if row.key.Depth() == 0 {
			row.branch, row.open = false, false
			props, labels = append(props, row), max(labels, screen.Width(row.label(c.W/4)))
		}
		if i == v.table.Cursor {
			v.grid.Cursor = len(props) - 1
		}
	}
	// With more clients than fit, those around the chosen one are shown.
	clients, room := v.info.Clients, c.W-labels-1
	if n := max(room/3, 1); len(clients) > n {
		from := max(min(slices.Index(clients, v.client)-n/2, len(clients)-n), 0)
		clients = clients[from : from+n]
	}
	width, legend := max(min(room/len(clients)-1, 14), 1), ""
	if width < len(match.Predicted) {
		legend = "= equal ~ lagging – withheld p predicted ▲ stale × diverged"
	}
	title := "Every client"
	if held := v.ofActor.key; v.ofActor.have && held.tick != v.tick {
		title += fmt.Sprintf(", as of %d", held.tick)
	}
	c = widget.Pane(c, title, legend, false)
	columns := []widget.Column{{Width: labels}}
	for _, client := range clients {
		title := v.peerLabel(client)
		for screen.Width(title) > width { // names tend to differ at the end
			title = strings.ToValidUTF8(title[1:], "")
		}
		columns = append(columns, widget.Column{Title: title, Width: width})
	}
	v.grid.Draw(c, columns, len(props), false, func(i int) []widget.Cell {
		cells := []widget.Cell{{Text: props[i].label(labels)}}
		for _, client := range clients {
			cells = append(cells, verdictCell(verdicts.of(client, props[i].key.Name).Verdict, width))
		}
		return cells
	})
	c.Sub(labels+1+slices.Index(clients, v.client)*(width+1), 0, width, 1).Tint(screen.Selected)
	c.OnMouse(func(m screen.Mouse) {
		if i := (m.X - labels - 1) / (width + 1); m.Action == screen.Press && m.X > labels && i < len(clients) {
			v.choose(clients[i])
		}
		if i := v.grid.RowAt(m.Y - 1); m.Action == screen.Press && m.Y > 0 && i < len(props) {
			v.row, v.inside = lane.Key{Name: props[i].key.Name}, true
		}
		if m.Wheel() != 0 {
			v.table.Move(m.Wheel())
		}
	})
}
