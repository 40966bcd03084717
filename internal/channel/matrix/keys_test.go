package matrix

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/vigil/vigil/internal/testkit/synapse"
	"github.com/vigil/vigil/pkg/chat"
)

func TestKeys(t *testing.T) {
	if !canEncrypt {
		t.Skip("encryption needs -tags goolm")
	}
	inWorlds(t, map[string]func(*world){
		"a message waits for its key":                aMessageWaitsForItsKey,
		"the device is signed, and keys stay apart":  theDeviceIsSigned,
		"a home without its keys gets a new device":  lostKeysGiveANewDevice,
		"another app keeps the account's identity":   anotherAppKeepsItsIdentity,
		"a new app gets keys, and who left does not": keysFollowTheMembers,
	})
}

func aMessageWaitsForItsKey(w *world) {
	annsWay := newFront(w.T, w.server.URL)
	w.ann = w.server.SignIn(w.T, w.ann.ID, annsWay.url)
	c := w.open()
	c.keyPatience = 0
	stop := w.host.Listen(c)
	room := w.invite()

	held := make(chan *http.Request, 1)
	hold := func(answer http.ResponseWriter, r *http.Request) bool {
		if !strings.Contains(r.URL.Path, "/sendToDevice/") {
			return false
		}
		body, _ := io.ReadAll(r.Body)
		later, _ := http.NewRequest(r.Method, w.server.URL+r.URL.RequestURI(), bytes.NewReader(body))
		later.Header = r.Header
		held <- later
		answer.Header().Set("Content-Type", "application/json")
		fmt.Fprint(answer, "{}")
		return true
	}
	annsWay.intercept.Store(&hold)
	w.ann.Say(room, "first")
	w.ann.Say(room, "second")
	annsWay.intercept.Store(nil)
	w.shown(w.ann, lockedNotice)
	stop()

	w.listen()
	answer, err := http.DefaultClient.Do(<-held)
	w.check(err)
	w.check(answer.Body.Close())
	w.host.Want("first", "second")
	if all := w.ann.Messages(w.bot); len(all) != 1 {
		w.Errorf("the chat shows %+v, want one notice", all)
	}
}

// identity returns the account's master key, and whether its self-signing key has signed the channel's device.
func (w *world) identity(c guarded) (master string, signed bool) {
	s, err := c.loadSession()
	w.check(err)
	type key struct {
		Keys       map[string]string
		Signatures map[string]map[string]string
	}
	var found struct {
		Devices map[string]map[string]key `json:"device_keys"`
		Master  map[string]key            `json:"master_keys"`
		Signer  map[string]key            `json:"self_signing_keys"`
	}
	w.server.As(w.T, w.bot, http.MethodPost, "keys/query", object{"device_keys": object{w.bot: []string{}}}, &found)
	for signer := range found.Signer[w.bot].Keys {
		signed = found.Devices[w.bot][string(s.Device)].Signatures[w.bot][signer] != ""
	}
	return fmt.Sprint(found.Master[w.bot].Keys), signed
}

func theDeviceIsSigned(w *world) {
	c, stop := w.listen()
	w.tell(c, "hello")
	stop()
	if _, signed := w.identity(c); !signed {
		w.Error("the device is not signed")
	}
	s, err := c.loadSession()
	w.check(err)
	if notes, _ := w.host.List(w.Context(), ""); strings.Contains(fmt.Sprint(notes), s.Token) {
		w.Error("the memory, which backups hold, has the token")
	}
	for _, name := range []string{sessionFile, keysFile, identityFile} {
		if info, err := os.Stat(c.path(name)); err != nil || info.Mode().Perm() != 0o600 {
			w.Errorf("%s is %v, %v", name, info, err)
		}
	}
}

func lostKeysGiveANewDevice(w *world) {
	c, stop := w.listen()
	room := w.invite()
	w.tell(c, "hello")
	for _, lost := range []string{keysFile, "."} {
		master, _ := w.identity(c)
		before := w.server.Devices(w.T, w.bot)
		stop()
		w.check(os.RemoveAll(filepath.Join(w.folder, lost)))
		c, stop = w.listen()
		w.ann.Say(room, "without "+lost)
		w.host.WaitText("without " + lost)
		w.tell(c, "still without "+lost)
		if after := w.server.Devices(w.T, w.bot); len(after) != 1 || after[0] == before[0] {
			w.Errorf("without %s, the devices were %q, and are %q", lost, before, after)
		}
		if now, signed := w.identity(c); !signed || (now == master) != (lost == keysFile) {
			w.Errorf("without %s, the identity was %s, and is %s; signed: %t", lost, master, now, signed)
		}
	}
}

func anotherAppKeepsItsIdentity(w *world) {
	c, stop := w.listen()
	master, _ := w.identity(c)
	stop()
	w.server.SignIn(w.T, w.bot, w.server.URL)
	w.check(os.RemoveAll(w.folder))
	c, _ = w.listen()
	_, err := c.Identify(w.Context())
	w.check(err)
	now, _ := w.identity(c)
	if advice := c.Review(w.Context()); now != master || len(advice) != 1 {
		w.Errorf("the identity was %s, and is %s; the advice is %+v", master, now, advice)
	}
}

func keysFollowTheMembers(w *world) {
	c, _ := w.listen()
	bob := w.server.Person(w.T, "bob")
	room := w.invite(bob.ID)
	// send returns the id of the key that a text was encrypted with, once Ann can read it.
	send := func(text string) string {
		w.ann.Say(room, w.bot+" before "+text) // The bot has then heard of all that came before.
		w.host.WaitText("before " + text)
		to := chat.Address{Channel: channelName, Chat: room}
		w.check(c.Send(w.Context(), chat.Outgoing{Key: text, To: to, Piece: text}))
		var sealed synapse.Event
		w.server.As(w.T, w.ann.ID, http.MethodGet, "rooms/"+room+"/event/"+w.shown(w.ann, text).ID, nil, &sealed)
		return fmt.Sprint(sealed.Content.Raw["session_id"])
	}
	send("to both")
	w.shown(bob, "to both")
	w.ann = w.server.SignIn(w.T, w.ann.ID, w.server.URL)
	known := send("to her new app")
	bob.Do("leave", object{"room": room}, nil)
	if send("to her alone") == known {
		w.Error("the key that Bob has is still in use")
	}
}
