package rates

import (
	"context"

	"github.com/repscope/repscope/replay"
)

// addStaleness leaves staleness unknown until the diff can supply delays.
func (m *meter) addStaleness(context.Context, *replay.Reader) error { return nil }
