package recorder

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"runtime"
	"slices"

	"github.com/repscope/repscope/recorder/internal/clock"
	"github.com/repscope/repscope/recorder/internal/feed"
	"github.com/repscope/repscope/replay"
	"github.com/repscope/repscope/replay/event"
)

// survey is what reading a source through has shown of its clock.
type survey struct {
	header *event.Header
	sample clock.Sample
	file   io.ReadSeeker // the source, or a copy of it
	origin int64         // where in file it begins
	copy   *os.File
}

// align gives each input's lane a clock, and leaves the inputs at their start.
// It samples the clients' clues first and then looks for just those among the
// server's lines, so its memory does not depend on their length.
func (im *importer) align(ctx context.Context) error {
	if err := im.surveyAll(ctx); err != nil {
		return err
	}
	// The server's inputs come first, and the parts of one log in order.
	slices.SortStableFunc(im.inputs, func(a, b *input) int {
		switch {
		case a.lane.Server && b.lane.Server:
			return cmp.Or(cmp.Compare(a.lane.Stamp.Tick, b.lane.Stamp.Tick), cmp.Compare(a.lane.Stamp.Time, b.lane.Stamp.Time))
		case a.lane.Server:
			return -1
		case b.lane.Server:
			return 1
		}
		return 0
	})
	var server clock.Timeline
	header := im.header()
	if header != nil {
		server.Header = *header
		if err := im.out.Header(header); err != nil {
			return err
		}
	}
	if err := im.offerServer(ctx, &server); err != nil {
		return err
	}
	for _, in := range im.inputs {
		if err := in.rewind(); err != nil {
			return err
		}
		if in.lane.Server || !in.sample.Timed {
			continue
		}
		c := in.sample.Estimate(server.Header.Start, nil).Clock
		if c.Method == replay.ClockNone {
			c.Offset = in.sample.Guess(&server)
			im.warn(fmt.Errorf("%s: its clock cannot be aligned, so its values are never called stale; %s", in.Name, clockAdvice))
		}
		in.lane.Open(c, &in.sample, &server)
	}
	return nil
}

const clockAdvice = `log "packet" and "recv" events at both ends, or give each a "match" line with "start"`

// header returns the server's header, else a client's without its start.
func (im *importer) header() *event.Header {
	for _, in := range im.inputs {
		if in.header == nil {
			continue
		}
		h := *in.header
		if !in.lane.Server && im.inputs[0].lane.Server && in.sample.Timed {
			h.Start = event.Header{}.Start
		}
		return &h
	}
	return nil
}

// surveyAll reads streams at once, since one program may be writing them all.
func (im *importer) surveyAll(ctx context.Context) error {
	results := make(chan error, len(im.inputs))
	cores := make(chan struct{}, runtime.GOMAXPROCS(0))
	for _, in := range im.inputs {
		r, err := in.makeSeekable()
		if err != nil {
			return err
		}
		go func() {
			if in.copy == nil {
				cores <- struct{}{}
				defer func() { <-cores }()
			}
			results <- im.scan(ctx, in, r, in.note)
		}()
	}
	for range im.inputs {
		select {
		case err := <-results:
			if err != nil {
				return err
			}
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return nil
}

// note takes a line of the first reading, and reports whether more are needed.
func (in *input) note(e *event.Event) bool {
	switch {
	case e.Kind == event.KindMatch:
		in.header = cmp.Or(in.header, e.Header)
		if in.header != nil {
			in.sample.Start = in.header.Start
		}
		return true
	case clock.PeerOf(e) == event.Server && e.Kind != event.KindGap:
		if !in.lane.Server {
			in.lane.Server, in.lane.Stamp, in.sample = true, clock.Stamp{}, clock.Sample{}
		}
	case in.lane.Server:
		return true
	default:
		in.sample.Add(e)
	}
	if in.lane.Stamp.IsZero() {
		in.lane.Stamp = clock.StampOf(e)
	}
	return !in.lane.Server || in.lane.Stamp.IsZero() || in.copy != nil
}

// offerServer shows the server's clues to the clients' samples.
func (im *importer) offerServer(ctx context.Context, server *clock.Timeline) error {
	var samples []*clock.Sample
	for _, in := range im.inputs {
		if in.sample.Timed {
			samples = append(samples, &in.sample)
		}
	}
	var witness clock.Witness
	index := clock.NewIndex(samples)
	for _, in := range im.inputs {
		if !in.lane.Server || len(samples) == 0 {
			continue
		}
		if err := in.rewind(); err != nil {
			return err
		}
		// Each input is timed by itself, in case two cover the same ticks.
		line := clock.Timeline{Header: server.Header}
		if server.Begun && in.lane.Stamp.Tick >= server.Tick() {
			line = *server
		}
		err := im.scan(ctx, in, in.file, func(e *event.Event) bool {
			if e.Kind != event.KindMatch && clock.PeerOf(e) == event.Server {
				line.Advance(e)
				if c, ok := witness.Clue(e, line.Now); ok {
					index.Offer(c)
				}
			}
			return true
		})
		if err != nil {
			return err
		}
		if !server.Begun || line.Now > server.Now {
			if server.Begun {
				line.First = min(line.First, server.First)
			}
			*server = line
		}
	}
	return nil
}

// scan reads r for as long as visit asks. Bad lines are reported later, when
// the source is stored.
func (im *importer) scan(ctx context.Context, in *input, r io.Reader, visit func(*event.Event) bool) error {
	f := feed.Feed{Bad: im.tolerates, Reader: event.NewReader(feed.ReaderFunc(func(p []byte) (int, error) {
		if err := ctx.Err(); err != nil {
			return 0, err
		}
		return r.Read(p)
	}))}
	for e := new(event.Event); ; {
		if err := f.Read(e); err == io.EOF {
			return nil
		} else if err != nil {
			return fmt.Errorf("%s: %w", in.Name, err)
		}
		if !visit(e) {
			return nil
		}
	}
}

// makeSeekable returns the reader for the first reading, which copies a stream.
func (in *input) makeSeekable() (_ io.Reader, err error) {
	if file, ok := in.Reader.(io.ReadSeeker); ok && !isStream(file) {
		if in.origin, err = file.Seek(0, io.SeekCurrent); err == nil {
			in.file = file
			return file, nil
		}
	}
	if in.copy, err = os.CreateTemp("", "repscope-import-"); err != nil {
		return nil, fmt.Errorf("copying %s: %w", in.Name, err)
	}
	in.file, in.origin = in.copy, 0
	return io.TeeReader(in.Reader, in.copy), nil
}

// isStream spots a pipe or terminal, on which Seek can succeed and do nothing.
func isStream(r io.Reader) bool {
	file, ok := r.(*os.File)
	if !ok {
		return false
	}
	info, err := file.Stat()
	return err != nil || !info.Mode().IsRegular()
}

func (in *input) rewind() error {
	in.Reader = in.file
	if _, err := in.file.Seek(in.origin, io.SeekStart); err != nil {
		return fmt.Errorf("%s: %w", in.Name, err)
	}
	return nil
}

func (in *input) removeCopy() {
	if in.copy != nil {
		_, _ = in.copy.Close(), os.Remove(in.copy.Name()) // nothing depends on it any more
	}
}
