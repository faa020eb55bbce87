package screen

// Style is a colour and a set of attributes, joined with |. Colours are the
// terminal's own, so they suit light and dark backgrounds. Meaning never rests
// on colour alone: every style of the theme that matters has an attribute too.
type Style uint16

// Colours. A style has at most one.
const (
	Red Style = iota + 1
	Green
	Yellow
	Blue
	Magenta
	Cyan
	colorMask Style = 7
)

// Attributes.
const (
	Bold Style = 8 << iota
	Dim
	Reverse
	Underline
)

// The theme.
const (
	Plain    Style = 0
	Faint          = Dim
	Heading        = Bold
	Accent         = Cyan | Bold
	Alarm          = Red | Bold
	Warning        = Yellow | Bold
	Selected       = Reverse
	Server         = Cyan
	Client         = Magenta
)

// With returns s with o's attributes added, and o's colour if it has one.
func (s Style) With(o Style) Style {
	if o&colorMask != 0 {
		s &^= colorMask
	}
	return s | o
}
