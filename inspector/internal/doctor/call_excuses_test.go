package doctor

import "testing"

func TestWhenAMissingRunIsNotBlamedOnOwnership(t *testing.T) {
	const use = viewed + withBo + "0 owner #1 client=bo\n1 tick; @ana call #1:Use id=1 kind=server reliable=true"
	runRules(t, []ruled{
		{"a gap may hide that the caller was given the actor", use + "\n1.5 gap" + end, "", ""},
		{"so may the end of the server's log", use + "\n1.5 tick\n9 @ana mark text=end", "", ""},
		{"the call was dropped for another reason", use + "\n1.1 drop #1:Use id=1 from=ana reason=validation" + end, "error rpc-rejected", ""},
	})
}

func TestADroppedCallThatIsNotKnownToBeReliable(t *testing.T) {
	const drop = " drop #1:Say id=1 to=ana reason=throttled" + end
	runRules(t, []ruled{
		{"it says that it is not, although others are", viewed + chat + "1 call #1:Say id=1 kind=multicast reliable=false;" + drop, "", ""},
		{"nobody says, of it or of any other", viewed + "1 call #1:Say id=1 kind=multicast;" + drop, "", ""},
	})
}
