package main

import "testing"

func TestEqualRowsNeedAllAndRunsOfNoCallAreCounted(t *testing.T) {
	path := linesToRecording(t, `{"ev":"set","tick":0,"actor":1,"prop":"hp","value":100}
{"ev":"apply","peer":"ana","tick":0,"actor":1,"prop":"hp","value":100}
{"ev":"call","tick":1,"actor":1,"rpc":"Hint"}
{"ev":"exec","tick":1,"actor":1,"rpc":"Use"}
`)
	some, all := repscope(t, "diff", path, "--at", "end", "--format", "json"), repscope(t, "diff", path, "--at", "end", "--all", "--format", "json")
	if len(some.ok(t).rows(t)) != 0 || len(all.ok(t).rows(t)) != 1 {
		t.Errorf("got %s, and with --all %s", some.stdout, all.stdout)
	}
	wantContains(t, repscope(t, "rpcs", path).ok(t).stderr, "1 exec or drop event matched no call")
}
