package merge

import (
	"testing"
	"time"

	"github.com/repscope/repscope/recorder/internal/clock"
)

func TestAPartWaitsAWhileForASenderThatIsComing(t *testing.T) {
	for _, c := range []struct{ comingUntil, want time.Duration }{
		{0, time.Second + patience},
		{1500 * time.Millisecond, 1500 * time.Millisecond},
		{time.Hour, time.Second + patience + seamWait},
	} {
		r, turned := newRig(t), time.Duration(0)
		r.ana.Queue.Fail(errOutside) // only the server is left
		r.Split(time.Second, func(clock.Stamp) error {
			turned = r.elapsed
			return nil
		}, func() bool { return r.elapsed < c.comingUntil })
		if r.run(2*time.Second, r.tick); (turned - c.want).Abs() > step {
			t.Errorf("with a sender coming until %v, the part ended at %v, want %v", c.comingUntil, turned, c.want)
		}
	}
}
