package tui

import (
	"github.com/repscope/repscope/inspector/internal/tui/screen"
	"github.com/repscope/repscope/inspector/internal/tui/widget"
)

// help lists the key table: the keys of every view beside those of the one in front.
type help struct {
	*app
	shared, own widget.Page
}

func (h *help) keys() widget.Keys {
	scroll := func(by int) {
		h.shared.Scroll(by)
		h.own.Scroll(by)
	}
	return widget.Keys{
		{Keys: "esc ? enter", Label: "Esc", Hint: "close", Do: func(int) { h.dialog = nil }},
		{Keys: "down up j k pgdn pgup", Label: "↑↓", Hint: "scroll", Do: func(i int) { scroll(-widget.Sign(i) * (1 + i/4*10)) }},
	}
}

func (h *help) draw(c screen.Canvas) {
	t, own, width := h.tabs[h.tab], &h.own, min(c.W-1, 120)
	if width < 72 {
		own = &h.shared
	}
	h.shared.Add("Every view", screen.Heading)
	append(h.timeKeys(), h.sharedKeys()...).Help(&h.shared)
	h.shared.Entry("mouse", widget.KeyColumn, screen.Accent, "click, drag and wheel", screen.Plain)
	own.Add(t.title, screen.Heading)
	own.Add(t.about, screen.Faint)
	t.view.keys().Help(own)
	if own == &h.shared {
		own.Draw(sheet(c, "Help", own.Height(width)))
		return
	}
	left, right := sheet(c, "Help", max(h.shared.Height(width/2), own.Height(c.W-1-width/2))).Left(width / 2)
	h.shared.Draw(left)
	own.Draw(right)
}
