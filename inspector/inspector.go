// Package inspector analyses recordings. It writes reports and exports, and
// runs the terminal inspector.
package inspector

import "github.com/repscope/repscope/inspector/internal/text"

// Escape makes recorded text safe to print on a terminal, as one line: control
// characters, direction overrides and invalid bytes are spelled out.
func Escape(s string) string { return text.Escape(s) }
