package recorder

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"sync"

	"github.com/repscope/repscope/recorder/internal/clock"
	"github.com/repscope/repscope/recorder/internal/feed"
	"github.com/repscope/repscope/recorder/internal/merge"
	"github.com/repscope/repscope/replay"
	"github.com/repscope/repscope/replay/event"
)

// Source is a file or stream of event lines, in any form that [event.Reader]
// takes. Its lines share one clock.
type Source struct {
	Name   string // for messages
	Reader io.Reader
}

// ImportOptions configure [Import].
type ImportOptions struct {
	// SkipBad records a gap for a bad line instead of failing.
	SkipBad bool
	// Warn, if not nil, is told what was skipped and which clocks could not be
	// aligned. Calls come one at a time.
	Warn func(error)
	// Progress, if not nil, is told now and then how many bytes of the sources
	// have been read for storing. Calls come one at a time.
	Progress func(bytes int64)
}

// Import makes a recording at path from saved event lines. It fails with
// [io/fs.ErrExist] if there is a file, and after any other failure leaves none.
// The error for a bad line wraps an [*event.LineError].
//
// One source is read once. Several are read more than once, to align their
// clocks, and those that cannot seek are copied to a temporary file. If Import
// fails, a Read that was in progress may outlast it.
func Import(ctx context.Context, path string, sources []Source, options ImportOptions) error {
	w, err := replay.Create(path)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	im := &importer{options: options, out: merge.NewOutput(w)}
	for _, s := range sources {
		im.inputs = append(im.inputs, &input{Source: s})
	}
	if err = im.run(ctx, w); err == nil {
		err = w.Close()
	} else {
		_ = w.Abort() // the file is removed
	}
	if err != nil {
		_ = os.Remove(path) // the first error says more
	}
	im.finish()
	return err
}

// maxBadLines is how many of a source's bad lines are reported one by one.
const maxBadLines = 10

type importer struct {
	options ImportOptions
	inputs  []*input
	out     *merge.Output
	events  int64

	mu       sync.Mutex // guards what follows, and each input's bad
	read     int64
	finished bool // the caller is to hear no more
}

// input is a source being imported.
type input struct {
	Source
	lane  merge.Lane
	feed  *feed.Feed
	ahead *feed.Ahead
	bad   int64
	survey
}

func (im *importer) run(ctx context.Context, w *replay.Writer) error {
	var err error
	if len(im.inputs) == 1 {
		err = im.copy(ctx, im.inputs[0], w)
	} else if err = im.align(ctx); err == nil {
		err = im.merge(ctx)
	}
	if err != nil {
		return err
	}
	if im.events == 0 {
		where := "the input"
		if len(im.inputs) == 1 {
			where = im.inputs[0].Name + im.inputs[0].skipped()
		}
		return fmt.Errorf(`no events in %s; an event is a line such as {"ev":"set","tick":1,"actor":7,"prop":"hp","value":90}`, where)
	}
	for _, in := range im.inputs {
		for _, note := range in.feed.Notes() {
			im.warn(fmt.Errorf("%s: %w", in.Name, note))
		}
		if in.bad > maxBadLines {
			im.warn(fmt.Errorf("%s: skipped %s in all", in.Name, feed.Count(in.bad, "bad line")))
		}
	}
	return nil
}

func (in *input) skipped() string {
	text := ""
	for _, note := range in.feed.Notes() {
		text += " (" + note.Error() + ")"
	}
	return text
}

// copy stores the only source as it is.
func (im *importer) copy(ctx context.Context, in *input, w *replay.Writer) error {
	im.start(ctx, in, 128) // enough for parsing to go on while a chunk is compressed
	for {
		e, err := in.next()
		if e == nil {
			return err
		}
		im.events++
		if err = w.Write(e); err != nil {
			if err = im.refuse(in, err); err == nil {
				err = w.Write(new(clock.Stamp{}.Gap(e.Peer, 1)))
			}
		}
		if err != nil {
			return err
		}
	}
}

// merge stores aligned sources in the order of the server's time.
func (im *importer) merge(ctx context.Context) (err error) {
	heads := make([]merge.Head, len(im.inputs))
	for i, in := range im.inputs {
		im.start(ctx, in, max(2, 64/len(im.inputs)))
		heads[i].Lane = &in.lane
		if heads[i].Event, err = in.next(); err != nil {
			return err
		}
		if heads[i].Event == nil {
			im.warn(fmt.Errorf("%s: no events", in.Name))
		}
	}
	err = im.out.Merge(heads, func(i int, written error) (*event.Event, error) {
		in := im.inputs[i]
		if im.events++; written != nil {
			if written = im.refuse(in, written); written == nil {
				written = im.out.Gap(&in.lane, heads[i].Event.Peer)
			}
		}
		if written != nil {
			return nil, written
		}
		return in.next()
	})
	if err != nil {
		return err
	}
	return im.out.Finish()
}

// start begins the reading whose events are stored.
func (im *importer) start(ctx context.Context, in *input, depth int) {
	counted := feed.ReaderFunc(func(p []byte) (int, error) {
		n, err := in.Reader.Read(p)
		im.mu.Lock()
		defer im.mu.Unlock()
		if im.read += int64(n); im.options.Progress != nil && !im.finished {
			im.options.Progress(im.read)
		}
		if err == nil {
			err = ctx.Err()
		}
		return n, err
	})
	in.feed = &feed.Feed{Reader: event.NewReader(counted), Bad: func(bad *event.LineError) error { return im.badLine(in, bad) }}
	in.ahead = feed.ReadAhead(ctx, in.feed, depth)
}

// next returns nil at the end.
func (in *input) next() (*event.Event, error) {
	e, err := in.ahead.Next()
	if err == nil || err == io.EOF {
		return e, nil
	}
	return nil, fmt.Errorf("%s: %w", in.Name, err)
}

// refuse treats an event that the recording would not take as a bad line.
func (im *importer) refuse(in *input, err error) error {
	if !errors.Is(err, replay.ErrBadEvent) {
		return err
	}
	if err := im.badLine(in, &event.LineError{Line: in.ahead.Line(), Err: err}); err != nil {
		return fmt.Errorf("%s: %w", in.Name, err)
	}
	return nil
}

func (im *importer) tolerates(bad *event.LineError) error {
	if im.options.SkipBad || errors.Is(bad, event.ErrCutShort) {
		return nil
	}
	return bad
}

func (im *importer) badLine(in *input, bad *event.LineError) error {
	if err := im.tolerates(bad); err != nil {
		return err
	}
	if errors.Is(bad, event.ErrCutShort) {
		im.warn(fmt.Errorf("%s: %w; dropped that incomplete line", in.Name, bad))
		return nil
	}
	im.mu.Lock()
	in.bad++
	shown := in.bad <= maxBadLines
	im.mu.Unlock()
	if shown {
		im.warn(fmt.Errorf("%s: %w; skipped it and recorded a gap", in.Name, bad))
	}
	return nil
}

func (im *importer) warn(err error) {
	im.mu.Lock()
	defer im.mu.Unlock()
	if im.options.Warn != nil && !im.finished {
		im.options.Warn(err)
	}
}

func (im *importer) finish() {
	im.mu.Lock()
	im.finished = true
	im.mu.Unlock()
	for _, in := range im.inputs {
		in.removeCopy()
	}
}
