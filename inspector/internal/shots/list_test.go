package shots

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/repscope/repscope/inspector/internal/fixture"
	"github.com/repscope/repscope/inspector/internal/locate"
	"github.com/repscope/repscope/inspector/internal/match"
	"github.com/repscope/repscope/inspector/internal/table"
	"github.com/repscope/repscope/replay"
)

func volley(t *testing.T) *replay.Reader {
	return fixture.Open(t, fixture.Script(`0 join client=ana; join client=bob; spawn #7 class=Pawn
		1 tick
		1 @ana judge #7 id=a result=hit of=25 shape={"kind":"line","from":[0,0]}
		1.1 judge id=a from=ana result=miss of=28 shape={"kind":"line","from":[3,4]}
		2 tick
		2 @bob judge #9 id=b result=hit of=55
		3 judge id=c from=bob result=miss of=85
		4 judge id=d result=miss`))
}

func TestWhichShotsAreListed(t *testing.T) {
	r := volley(t)
	for _, c := range []struct {
		from, to     int64
		client, want string
	}{{0, 120, "", "abcd"}, {60, 90, "", "bc"}, {0, 120, "ana", "a"}, {0, 120, "bob", "bc"}} {
		got := ""
		err := List(t.Context(), r, locate.Between(r, c.from, c.to), c.client, func(s *Shot) error {
			got += s.ID
			return nil
		})
		if err != nil || got != c.want {
			t.Errorf("%+v: got %q, %v", c, got, err)
		}
	}
}

func TestListingStopsAtTheFirstError(t *testing.T) {
	r, full, calls := volley(t), errors.New("the disk is full"), 0
	err := List(t.Context(), r, locate.Between(r, 60, 120), "", func(*Shot) error {
		calls++
		return full
	})
	if !errors.Is(err, full) || calls != 1 {
		t.Errorf("got %v after %d calls", err, calls)
	}
}

func TestADelayNeedsAnAlignedClock(t *testing.T) {
	columns := Columns(strings.ToUpper)
	delay := columns[slices.IndexFunc(columns, func(c table.Column[*Shot]) bool { return c.Name == "delay" })]
	if got := delay.Get(&Shot{Client: Judge{Peer: &match.Peer{}}, Server: Judge{Peer: &match.Peer{Aligned: true}}}); got != nil {
		t.Errorf("got %v", got)
	}
}

func TestRowsOfShots(t *testing.T) {
	r := volley(t)
	var (
		csv      strings.Builder
		verdicts []string
		tally    Tally
	)
	columns := slices.DeleteFunc(Columns(strings.ToUpper), func(c table.Column[*Shot]) bool { return c.Name == "t" || strings.HasSuffix(c.Name, "_shape") })
	rows := table.NewWriter(&csv, table.Style{Format: table.FormatCSV}, columns)
	err := List(t.Context(), r, locate.Between(r, 0, 120), "", func(s *Shot) error {
		tally.Add(s)
		verdicts = append(verdicts, s.Client.String(), s.Server.String())
		return rows.Write(s)
	})
	if err = errors.Join(err, rows.Close()); err != nil {
		t.Fatal(err)
	}
	if want := `tick,client,id,client_result,client_actor,client_of,server_result,server_actor,server_of,differs,rewind,origin_gap,delay
30,ana,a,hit,7,25,miss,,28,true,3,5,0.1
60,bob,b,hit,9,55,,,,,,,
90,bob,c,,,,miss,,85,,,,
120,,d,,,,miss,,,,,,
`; csv.String() != want {
		t.Errorf("got\n%swant\n%s", &csv, want)
	}
	if want := []string{"hit Pawn[7] as of 25", "miss as of 28", "hit actor[9] as of 55", "no verdict"}; !slices.Equal(verdicts[:4], want) {
		t.Errorf("got %q, want %q", verdicts, want)
	}
	if got, want := tally.String(), "4 shots: client and server differ on 1, and only one of them judged 3"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
