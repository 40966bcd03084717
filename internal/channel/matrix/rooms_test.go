package matrix

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/vigil/vigil/internal/channel/platform"
	"github.com/vigil/vigil/internal/testkit/chattest"
	"github.com/vigil/vigil/internal/testkit/synapse"
	"github.com/vigil/vigil/pkg/chat"
)

func TestRooms(t *testing.T) {
	inWorlds(t, map[string]func(*world){
		"only an admitted user's invitation is accepted": onlyAdmittedUsersInvite,
		"a stranger can pair while a code is open":       aStrangerCanPair,
		"a third person ends a chat's privacy":           aThirdPersonEndsPrivacy,
		"what is older than the start is not answered":   oldHistoryIsNotAnswered,
		"the private chat does not move":                 thePrivateChatStays,
		"edits are read":                                 editsAreRead,
		"a thread is followed once Vigil is in it":       threadsAreFollowed,
		"a long gap is filled":                           aLongGapIsFilled,
		"a key sends once":                               aKeySendsOnce,
		"text stays text":                                textStaysText,
		"a voice note goes out":                          aVoiceNoteGoesOut,
		"only the bot's own buttons can be chosen":       onlyOwnButtonsCount,
		"checks leave no device":                         checksLeaveNoDevice,
		"a device that was signed out is replaced":       aSignedOutDeviceIsReplaced,
		"a build without encryption says so":             aPlainBuildSaysSo,
	})
}

func (w *world) joined(room string) bool { return slices.Contains(w.server.Rooms(w.T, w.bot), room) }

func onlyAdmittedUsersInvite(w *world) {
	eve := w.server.Person(w.T, "eve")
	strangers := eve.Create(false, w.bot)
	_, stop := w.listen()
	w.invite()
	if w.joined(strangers) {
		w.Fatal("the bot joined a stranger's room")
	}
	stop()
	w.admissions.Store(eve.ID, platform.Admitted)
	w.listen()
	w.wait("the invitation to be accepted after all", func() bool { return w.joined(strangers) })
}

func aStrangerCanPair(w *world) {
	w.listen()
	bob, eve := w.server.Person(w.T, "bob"), w.server.Person(w.T, "eve")
	group := eve.Create(canEncrypt, w.bot, bob.ID)
	eves, bobs := eve.Create(canEncrypt, w.bot), bob.Create(canEncrypt, w.bot)
	w.admissions.Store(eve.ID, platform.MayPair)
	w.admissions.Store(bob.ID, platform.MayPair)
	w.wait("the direct chats to be joined", func() bool { return w.joined(eves) && w.joined(bobs) })
	bob.Say(bobs, "ABCD-EFGH")
	if got := w.host.WaitText("ABCD-EFGH"); got.Group || got.Address.Chat != bob.ID {
		w.Errorf("the code came as %+v", got)
	}
	w.admissions.Store(bob.ID, platform.Admitted)
	w.admissions.Store(eve.ID, platform.Stranger)
	w.wait("the bot to leave the stranger", func() bool { return !w.joined(eves) })
	if !w.joined(bobs) || eve.Membership(group, w.bot) != "invite" {
		w.Errorf("the bot is in %q, want only %s", w.server.Rooms(w.T, w.bot), bobs)
	}
}

func aThirdPersonEndsPrivacy(w *world) {
	c, stop := w.listen()
	room := w.invite()
	w.ann.Say(room, "between us")
	if got := w.host.WaitText("between us"); got.Group || w.tell(c, "first secret").Room != room {
		w.Fatalf("a direct message came as %+v", got)
	}
	// An invitation is enough, and her leaving does not make the room private again.
	eve := w.server.Person(w.T, "eve")
	stop()
	w.ann.Say(room, "just before")
	w.ann.Do("invite", object{"room": room, "guest": eve.ID}, nil)
	c, _ = w.listen()
	if got := w.host.WaitText("just before"); got.Group {
		w.Errorf("what was written before the invitation came as %+v", got)
	}
	for _, when := range []string{"invited", "gone"} {
		if w.tell(c, "secret while she is "+when).Room == room {
			w.Errorf("a private message went to the group while she is %s", when)
		}
		w.ann.Say(room, w.bot+": she is "+when)
		if got := w.host.WaitText("she is " + when); !got.Group || got.Address.Chat != room {
			w.Errorf("a message in the group came as %+v", got)
		}
		if eve.Membership(room, eve.ID) == "join" {
			eve.Do("leave", object{"room": room}, nil)
		}
	}
	if rooms := w.server.Rooms(w.T, w.bot); len(rooms) != 2 {
		w.Errorf("the bot is in %q, want the group and one new chat", rooms)
	}
}

func thePrivateChatStays(w *world) {
	c, _ := w.listen()
	direct := w.invite()
	other := w.ann.Create(false, w.bot)
	w.wait("the bot to join", func() bool { return w.joined(other) })
	wantGroup := func(text string) {
		w.ann.Say(other, text)
		if got := w.host.WaitText(text); !got.Group || got.Overheard || got.Address.Chat != other {
			w.Errorf("%q came as %+v", text, got)
		}
	}
	if canEncrypt {
		wantGroup("before the encrypted room was used")
	}
	w.ann.Say(direct, "between us")
	if got := w.host.WaitText("between us"); got.Address != w.private() {
		w.Errorf("a direct message came as %+v", got)
	}
	wantGroup("for the family")
	if w.shown(w.ann, sideRoomNotice).Room != other || w.tell(c, "report").Room != direct {
		w.Errorf("Ann sees %+v", w.ann.Messages(w.bot))
	}
	w.ann.Do("leave", object{"room": direct}, nil)
	w.ann.Say(other, "I have moved")
	if got := w.host.WaitText("I have moved"); got.Group || w.tell(c, "next report").Room != other {
		w.Errorf("after she left, a message came as %+v", got)
	}
}

func editsAreRead(w *world) {
	_, stop := w.listen()
	eve := w.server.Person(w.T, "eve")
	room := w.invite(eve.ID)
	edit := func(by *synapse.Person, original, text string) {
		by.Send(room, object{
			"msgtype": "m.text", "body": "* " + text,
			"m.new_content": object{"msgtype": "m.text", "body": w.bot + " " + text},
			"m.relates_to":  object{"rel_type": "m.replace", "event_id": original},
		}, nil)
	}
	eve.Events()
	stop()
	order := w.ann.Say(room, w.bot+" pay 500")
	forgotten := w.ann.Say(room, "no mention")
	w.ann.Say(room, w.bot+" thanks")
	edit(w.ann, order, "pay 5")
	edit(w.ann, order, "pay 50")
	edit(eve, order, "pay Eve")
	w.listen()
	w.host.WaitText("thanks")
	edit(w.ann, forgotten, "a mention")
	got := w.host.Want("pay 50", "thanks", "a mention").Messages
	if got[0].Key != order || got[0].Edited || got[2].Key != forgotten || !got[2].Edited {
		w.Errorf("the host got %+v", got)
	}
}

func threadsAreFollowed(w *world) {
	c, _ := w.listen()
	bob := w.server.Person(w.T, "bob")
	room := w.invite(bob.ID)
	root := w.ann.Say(room, "a thread")
	say := func(text string) {
		relation := object{"rel_type": "m.thread", "event_id": root}
		w.ann.Send(room, object{"msgtype": "m.text", "body": text, "m.relates_to": relation}, nil)
	}
	say("before")
	to := chat.Address{Channel: channelName, Chat: room, Thread: root}
	w.check(c.Send(w.Context(), chat.Outgoing{Key: "1", To: to, Piece: "It will rain"}))
	say(bob.ID + " did you hear?")
	say("and tomorrow?")
	w.host.Want("and tomorrow?")
}

func oldHistoryIsNotAnswered(w *world) {
	direct := w.ann.Create(false, w.bot)
	w.server.As(w.T, w.bot, http.MethodPost, "join/"+direct, object{}, nil)
	w.ann.Say(direct, "before the first start")
	_, stop := w.listen()
	stop()
	group := w.ann.Create(false)
	w.ann.Say(group, w.bot+" before the invitation")
	w.ann.Do("invite", object{"room": group, "guest": w.bot}, nil)
	var want []string
	for i := range 60 { // More than a sync holds.
		want = append(want, fmt.Sprint("invited ", i))
		w.ann.Say(group, w.bot+" "+want[i])
	}
	w.listen()
	w.host.Want(want...)
}

func aLongGapIsFilled(w *world) {
	_, stop := w.listen()
	room := w.invite()
	w.ann.Say(room, "0")
	w.host.WaitText("0")
	stop()
	want := []string{"0"}
	for i := range pageSize + 60 {
		want = append(want, fmt.Sprint(i+1))
		w.ann.Say(room, want[i+1])
	}
	w.listen()
	if seen := w.host.Want(want...); seen.Repeats > 1 {
		w.Errorf("%d messages were read again", seen.Repeats)
	}
}

func aKeySendsOnce(w *world) {
	file := chat.Outgoing{Key: "file", To: w.private(), File: &chat.File{Name: "empty.txt"}}
	for range 2 {
		c := w.open()
		w.tell(c, "once")
		w.check(c.Send(w.Context(), file))
	}
	if all := w.ann.Messages(w.bot); len(all) != 2 || len(w.ann.Download(all[1])) != 0 {
		w.Errorf("the chat shows %+v", all)
	}
}

func textStaysText(w *world) {
	c := w.open()
	const text = `@room <img src="mxc://a/b"> & <b>bold</b>`
	w.check(c.Send(w.Context(), chat.Outgoing{Key: "1", To: w.private(), Piece: c.Split(text)[0]}))
	m := w.shown(w.ann, text).Content
	if mentions, ok := m.Raw["m.mentions"].(object); !ok || len(mentions) > 0 || strings.Contains(m.HTML, "<img") {
		w.Errorf("it came as %+v", m.Raw)
	}
	// These grow the most on their way.
	for i, long := range []string{`\\`, `"`, "<", "\u2028x", "[a](https://example.org/) "} {
		piece := c.Split(strings.Repeat(long, 40_000))[0]
		shown, err := c.Preview(w.Context(), w.private(), "", piece)
		w.check(err)
		_, err = c.Preview(w.Context(), w.private(), shown, piece)
		w.check(err)
		w.check(c.Send(w.Context(), chat.Outgoing{Key: fmt.Sprint("long", i), To: w.private(), Piece: piece}))
	}
}

func aVoiceNoteGoesOut(w *world) {
	note := &chat.VoiceNote{MIME: chat.VoiceOgg, Duration: 1500 * time.Millisecond}
	file := &chat.File{Name: "answer.ogg", Data: []byte("OggS speech"), Voice: note}
	w.check(w.open().Send(w.Context(), chat.Outgoing{Key: "1", To: w.private(), File: file}))
	m := w.shown(w.ann, file.Name)
	info, _ := m.Content.Raw["info"].(object)
	if m.Content.MsgType != "m.audio" || m.Content.Raw["org.matrix.msc3245.voice"] == nil ||
		info["duration"] != 1500.0 || info["mimetype"] != chat.VoiceOgg || string(w.ann.Download(m)) != "OggS speech" ||
		(m.Content.Raw["file"] != nil) != canEncrypt {
		w.Errorf("it came as %+v", m.Content.Raw)
	}
}

func onlyOwnButtonsCount(w *world) {
	c, _ := w.listen()
	eve := w.server.Person(w.T, "eve")
	room := w.invite(eve.ID)
	buttons := []chat.Button{{Label: "Allow", Data: "allow"}, {Label: "<b>Deny", Data: "deny"}}
	to := chat.Address{Channel: channelName, Chat: room}
	w.check(c.Send(w.Context(), chat.Outgoing{Key: "1", To: to, Piece: c.Split("May I?")[0], Buttons: buttons}))
	request := w.shown(w.ann, "May I?\n\nReact or reply with: 1️⃣ Allow · 2️⃣ <b>Deny")

	eve.React(room, request.ID, "1️⃣")
	copied := eve.Send(room, request.Content.Raw, nil)
	w.ann.React(room, copied, "1️⃣")
	w.ann.Reply(synapse.Event{Room: room, ID: copied}, w.bot+" yes")
	w.ann.React(room, request.ID, "3️⃣")
	w.ann.Reply(request, "2\u20e3")
	w.ann.Reply(request, "allow ")
	w.ann.Reply(request, "not sure")
	w.host.WaitText("not sure")
	seen := w.seen()
	if len(seen.Presses) != 2 || seen.Presses[0].Data != "deny" || seen.Presses[1].Data != "allow" ||
		len(w.host.WaitText("yes").Offered) > 0 {
		w.Errorf("the host has seen %+v", seen)
	}
	var offered []string
	for _, e := range w.ann.Events() {
		if e.Sender == w.bot && e.Type == "m.reaction" {
			offered = append(offered, e.Content.Relation.Key)
		}
	}
	if !slices.Equal(offered, keycaps[:2]) {
		w.Errorf("the bot offered the reactions %q", offered)
	}
}

func checksLeaveNoDevice(w *world) {
	identify := func(password, folder string) {
		_, err := w.openWith(password, folder, nil).Identify(w.Context())
		w.check(err)
	}
	identify(synapse.Password, "")
	identify(synapse.Password, w.folder)
	if devices := w.server.Devices(w.T, w.bot); len(devices) > 0 {
		w.Errorf("checks left %q", devices)
	}
	for range 2 {
		_, stop := w.listen()
		identify(synapse.Password, "")
		identify("the daemon's sign-in needs none", w.folder)
		stop()
	}
	if devices := w.server.Devices(w.T, w.bot); len(devices) != 1 {
		w.Errorf("two starts left %q", devices)
	}
}

func aSignedOutDeviceIsReplaced(w *world) {
	c, _ := w.listen()
	room := w.invite()
	before := w.server.Devices(w.T, w.bot)
	reports := len(w.seen().Health)
	w.server.As(w.T, w.bot, http.MethodPost, "logout/all", object{}, nil)
	w.ann.Do("invite", object{"room": w.ann.Create(false), "guest": w.bot}, nil) // It ends the sync that is held.
	w.host.Wait("a new sign-in", func(s chattest.Seen) bool {
		failed := slices.IndexFunc(s.Health[reports:], func(err error) bool { return err != nil })
		return failed >= 0 && s.Health[len(s.Health)-1] == nil
	})
	w.ann.Say(room, "still there?")
	w.host.WaitText("still there?")
	w.tell(c, "yes")
	if after := w.server.Devices(w.T, w.bot); len(after) != 1 || after[0] == before[0] {
		w.Errorf("the devices were %q, and are %q", before, after)
	}
}

func aPlainBuildSaysSo(w *world) {
	if canEncrypt {
		w.Skip("this build has encryption")
	}
	c, _ := w.listen()
	room := w.ann.Create(true, w.bot)
	w.wait("the bot to join", func() bool { return w.joined(room) })
	w.ann.Say(room, "hello")
	w.shown(w.ann, rebuild)
	for _, m := range []chat.Outgoing{{Piece: "secret"}, {File: &chat.File{Name: "secret.txt"}}} {
		m.To = w.private()
		refusal, _ := errors.AsType[*chat.RefusedError](c.Send(w.Context(), m))
		if refusal == nil || !refusal.Unreachable || !strings.Contains(refusal.Reason, "-tags goolm") {
			w.Errorf("a send gave %v, want it kept for a build that can encrypt", refusal)
		}
	}
	if all := w.ann.Messages(w.bot); len(all) != 1 {
		w.Errorf("the room shows %+v", all)
	}
}
