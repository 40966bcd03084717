package api_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/vigil/vigil/internal/access"
	. "github.com/vigil/vigil/internal/api" //nolint:revive,staticcheck // The package under test.
	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/internal/testkit/runstest"
	"github.com/vigil/vigil/pkg/chat"
)

var group = chat.Address{Channel: "telegram", Chat: "-200"}

type use func(*store.Tx, access.Identity) (Answer, error)

// as runs f for a user in a chat, inside a write that succeeds whatever f returns, as the inbox's does for a button.
func (h *host) as(user, in chat.Address, f use) (answer Answer, err error) {
	h.t.Helper()
	caller, err := access.Of(h.Setup.Config, h.Store.Reader, user, in, user != in)
	if err != nil {
		h.t.Fatal(err)
	}
	if failure := h.Store.Write(func(tx *store.Tx) error {
		answer, err = f(tx, caller)
		return nil
	}); failure != nil {
		h.t.Fatal(failure)
	}
	return answer, err
}

func (h *host) types(user, in chat.Address, text string) (Answer, error) {
	return h.as(user, in, func(tx *store.Tx, caller access.Identity) (Answer, error) {
		return h.API.RunSlash(tx, caller, text)
	})
}

func TestRightsAreCheckedBeforeAnOperationRuns(t *testing.T) {
	h := start(t, "")
	const notOwner, notPrivate = "only an owner", "private chat"
	callers := [][2]chat.Address{
		{runstest.Owner, runstest.Owner}, {runstest.Owner, group},
		{runstest.Guest, runstest.Guest}, {runstest.Guest, group},
	}
	for name, c := range map[string]struct {
		who      Who
		refusals [4]string
	}{
		"anyone":  {Anyone, [4]string{}},
		"owner":   {Owner, [4]string{"", "", notOwner, notOwner}},
		"private": {PrivateOwner, [4]string{"", notPrivate, notOwner, notOwner}},
	} {
		op, ran := Declare[None](name, c.who, Reads, Said), false
		Handle(h.API, op, func(Call, None) (Message, error) {
			ran = true
			return Say("ran", nil)
		})
		h.API.AddCommands(op.Slash(name, "Test "+name, NoArgs))
		for i, caller := range callers {
			ran = false
			_, direct := h.runAs(caller[0], caller[1], name, nil)
			_, typed := h.types(caller[0], caller[1], "/"+name)
			if want := c.refusals[i]; want != "" {
				h.refuses(direct, want)
				h.refuses(typed, want)
			} else if err := errors.Join(direct, typed); err != nil {
				t.Errorf("%s for %v: %v", name, caller, err)
			}
			if ran != (c.refusals[i] == "") {
				t.Errorf("%s for %v: ran is %v", name, caller, ran)
			}
			help, _ := h.types(caller[0], caller[1], "/help")
			if strings.Contains(help.Text, "Test "+name) == (c.refusals[i] == notOwner) {
				t.Errorf("%s for %v: the help is %q", name, caller, help.Text)
			}
		}
	}
}

func TestAFailedOperationLeavesNoEffect(t *testing.T) {
	h := start(t, "")
	op := Declare[bool, None]("fail", Anyone, Writes, nil)
	Handle(h.API, op, func(c Call, panics bool) (None, error) {
		err := c.Tx.SetChatModel(c.Caller.Chat, "changed")
		if panics {
			panic("it broke")
		}
		return None{}, errors.Join(err, errors.New("it broke"))
	})
	for _, panics := range []bool{false, true} {
		_, err := h.as(runstest.Owner, runstest.Owner, func(tx *store.Tx, caller access.Identity) (Answer, error) {
			return h.API.Run(tx, caller, op.With(panics))
		})
		h.refuses(err, "it broke")
		if state, err := h.Store.Chat(runstest.Owner); err != nil || state.Model != "" {
			t.Errorf("the chat is %+v, %v", state, err)
		}
	}
}

func TestAnOperationThatReadsWaitsForNoWrite(t *testing.T) {
	h := start(t, "")
	for text, want := range map[string]bool{
		"/runs": true, "/approvals": true, "/model": true,
		"/approvals forget 1": false, "/approvals nonsense": false, "/model other": false,
		"/stop": false, "runs": false,
	} {
		if h.API.OnlyReads(text) != want {
			t.Errorf("OnlyReads(%q) is not %v", text, want)
		}
	}
	err := h.Store.Write(func(*store.Tx) error { // A second write would never begin.
		_, err := ListRequests.Call(t.Context(), h.API.Do, None{})
		return err
	})
	if err != nil {
		t.Error(err)
	}
}

func TestBadRequestsAreRefusedWithTheirCause(t *testing.T) {
	h := start(t, "")
	for _, c := range []struct{ op, args, want string }{
		{"nothing", `{}`, `no operation "nothing"`},
		{Stop.Name, `{"idd": "all"}`, `unknown field "idd"`},
		{Stop.Name, `{"id": 1}`, "of type string"},
		{Stop.Name, `"all"`, "malformed"},
		{Stop.Name, `{"id": "all"} and more`, "not JSON"},
		{Steer.Name, ``, "there is no run"},
	} {
		_, err := h.API.Do(t.Context(), Request{Op: c.op, Args: []byte(c.args)})
		h.refuses(err, c.want)
	}
}

func TestWhatCountsAsACommand(t *testing.T) {
	h := start(t, "")
	for text, want := range map[string]bool{
		"/stop": true, " /STOP all": true, "/help me": true, "/mistyped": true,
		"/tmp is full": false, "/etc/hosts": false, "stop": false, "/": false,
	} {
		if h.API.IsCommand(text) != want {
			t.Errorf("IsCommand(%q) is not %v", text, want)
		}
	}
}
