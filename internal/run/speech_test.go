package run_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/internal/testkit/await"
	"github.com/vigil/vigil/internal/testkit/fakespeech"
	"github.com/vigil/vigil/internal/testkit/runstest"
	"github.com/vigil/vigil/pkg/chat"
	"github.com/vigil/vigil/pkg/llm"
)

// speaker is a host with a speech server. That is reached over HTTP, so these tests run in real time.
type speaker struct {
	*runstest.Host
	t      *testing.T
	server *fakespeech.Server
}

func newSpeaker(t *testing.T, moreConfig string, script runstest.Script) speaker {
	t.Parallel()
	server := fakespeech.Start(t)
	speech, _ := json.Marshal(server.Config())
	config := fmt.Sprintf(`"speech": %s, "transcription": {"base_url": %q}%s`, speech, server.URL, moreConfig)
	return speaker{runstest.Start(t, runstest.Options{Config: config, Script: script}), t, server}
}

func voiceNote(from chat.Address, words string) chat.Incoming {
	note := chat.Attachment{Kind: chat.Voice, Ref: string(fakespeech.Recording(words))}
	return chat.Incoming{Address: from, From: chat.User{ID: from.Chat}, Attachments: []chat.Attachment{note}}
}

func (s speaker) await(what string, done func() bool) {
	s.t.Helper()
	if !await.Within(time.Minute, done) {
		s.t.Fatalf("waited in vain for %s; the owner has %q", what, s.shown(owner))
	}
}

// awaitOpen waits until so many runs are open, and all that was queued has been sent.
func (s speaker) awaitOpen(n int) {
	s.t.Helper()
	s.await(fmt.Sprint(n, " open runs"), func() bool {
		open, openErr := s.Store.OpenRuns()
		queue, err := s.Store.Queue()
		return openErr == nil && err == nil && len(open) == n && len(queue) == 0
	})
}

// shown lists all that a chat has had, with the words of each voice note in angle brackets.
func (s speaker) shown(in chat.Address) (all []string) {
	for _, m := range s.Chat.All("send") {
		switch {
		case m.To != in:
		case m.File != nil && m.File.Voice != nil:
			all = append(all, "<"+fakespeech.Words(m.File.Data)+">")
		default:
			all = append(all, m.Piece)
		}
	}
	return all
}

func (s speaker) hear(m chat.Incoming) {
	s.t.Helper()
	s.Receive(m)
	s.awaitOpen(0)
}

func typed(text string) chat.Incoming {
	return chat.Incoming{Address: owner, From: chat.User{ID: owner.Chat}, Text: text}
}

func TestAVoiceNoteIsAnsweredInTextAndAloud(t *testing.T) {
	s := newSpeaker(t, "", answering("**Rain**, says https://www.example.com/a?b=c "+runstest.Secret))
	s.hear(voiceNote(owner, "will it rain?"))
	expect(t, s.shown(owner), "Rain, says https://www.example.com/a?b=c", "<Rain, says example.com ")
	note := s.Chat.All("send")[1]
	words := fakespeech.Words(note.File.Data)
	if *note.File.Voice != (chat.VoiceNote{MIME: chat.VoiceOgg, Duration: fakespeech.Duration}) ||
		strings.Contains(words, runstest.Secret) {
		t.Errorf("the voice note is %+v, and says %q", note.File.Voice, words)
	}
	tree, _ := s.Store.Tree(note.Run)
	if len(tree) != 2 || tree[1].Kind != store.Speech || tree[1].Usage.Input != int64(len([]rune(words))) {
		t.Errorf("the trace holds %+v", tree)
	}
	sums, _ := s.Store.SpendingSince("")
	isSpeech := func(sum store.Spending) bool {
		return sum.Model == "speech:reader" && sum.Calls == 1 && !sum.Background
	}
	if !slices.ContainsFunc(sums, isSpeech) {
		t.Errorf("usage is %+v", sums)
	}
}

func TestOnlyTheSendersOwnVoiceNoteIsAnsweredAloud(t *testing.T) {
	s := newSpeaker(t, "", answering("Fine."))
	s.hear(voiceNote(owner, "hello"))
	s.hear(typed("and now?"))
	for _, change := range []func(*chat.Incoming){
		func(m *chat.Incoming) { m.Attachments[0].Quoted = true },
		func(m *chat.Incoming) { m.Attachments[0].AudioFile = true },
		func(m *chat.Incoming) { m.Forwarded = true },
	} {
		m := voiceNote(owner, "somebody else's words")
		change(&m)
		s.hear(m)
	}
	expect(t, s.shown(owner), "Fine.", "<Fine.>", "Fine.", "Fine.", "Fine.", "Fine.")
	if turn, _ := s.Store.Run(s.Chat.All("send")[3].Run); turn.Exposure == "" {
		t.Error("a voice note that was replied to passes for the sender's own words")
	}
}

// briefing spawns a child, which sends its briefing aloud twice over, or else stays silent.
func briefing(r request) reply {
	switch {
	case strings.HasPrefix(r.Prompt(), "brief"):
		if len(r.Results()) == 2 {
			return reply{Text: "NO_REPLY"}
		}
		text := "Good morning" + strings.Repeat(" ", len(r.Results()))
		return reply{Calls: []llm.Call{call("message", "content", text, "aloud", true)}}
	case strings.HasPrefix(r.Prompt(), "hush"):
		return r.Step("NO_REPLY", call("message", "content", "NO_REPLY", "aloud", true))
	}
	return r.Step("NO_REPLY", spawn(strings.Fields(r.Prompt())[1]))
}

func TestABriefingIsSpokenOnceAndSilenceNever(t *testing.T) {
	s := newSpeaker(t, "", briefing)
	s.hear(typed("go hush"))
	s.hear(typed("go brief"))
	got := slices.DeleteFunc(s.shown(owner), func(text string) bool { return strings.Contains(text, "background") })
	expect(t, got, "Good morning", "<Good morning.>")
	expect(t, s.server.Inputs(), "Good morning.")
}

func TestAloudIsOfferedOnlyWithSpeech(t *testing.T) {
	s := newSpeaker(t, "", answering("Fine."))
	s.hear(typed("with"))
	s.Reload("")
	s.hear(typed("minus"))
	for prompt, want := range map[string]bool{"with": true, "minus": false} {
		tools, _ := json.Marshal(s.Requests(prompt)[0].Tools)
		if strings.Contains(string(tools), `"aloud"`) != want {
			t.Errorf("%s speech, the tools are %s", prompt, tools)
		}
	}
}

func TestTheOwnerHearsOnceThatSpeechFails(t *testing.T) {
	s := newSpeaker(t, "", answering("Fine."))
	s.server.FailAfter(0, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "<html>Sign in") })
	s.hear(voiceNote(guest, "one"))
	s.server.FailAfter(0, http.NotFound)
	s.hear(voiceNote(guest, "two"))
	s.server.FailAfter(0, nil)
	s.hear(voiceNote(guest, "three"))
	expect(t, s.shown(guest), "Fine.", "Fine.", "Fine.", "<Fine.>")
	expect(t, s.shown(owner), "I cannot speak", "works again")
}

func TestTurningSpeechOffEndsItsFault(t *testing.T) {
	s := newSpeaker(t, "", answering("Fine."))
	s.server.FailAfter(0, http.NotFound)
	s.hear(voiceNote(owner, "one"))
	expect(t, s.shown(owner), "Fine.", "I cannot speak")
	s.Reload("")
	s.await("the fault to go", func() bool {
		faults, err := s.Store.Faults()
		return err == nil && len(faults) == 0
	})
}

func TestSpeechThatHangsHoldsNothingUpAndGoesOnAfterARestart(t *testing.T) {
	long := strings.Repeat("This sentence has thirty-five signs. ", 150) + "The end."
	s := newSpeaker(t, "", func(r request) reply {
		if r.Asks("story") {
			return reply{Text: long}
		}
		return reply{Text: "Still here."}
	})
	s.server.FailAfter(1, fakespeech.Hang)
	s.Receive(voiceNote(owner, "a story"))
	s.await("the second request", func() bool { return len(s.server.Inputs()) == 2 })
	s.Receive(typed("hello?"))
	s.awaitOpen(1)
	expect(t, s.shown(owner), long, "signs.>", "Still here.")
	if census, err := s.Store.Census(s.Chat.All("send")[0].Run); err != nil || census.Open > 0 {
		t.Errorf("the turn's tree waits for its voice note: %+v, %v", census, err)
	}
	s.server.FailAfter(0, nil)
	s.Restart()
	s.awaitOpen(0)
	expect(t, s.shown(owner), long, "signs.>", "Still here.", "The end.>")
}

func TestSpeechKeepsToTheBudget(t *testing.T) {
	long := strings.Repeat("This sentence has thirty-five signs. ", 330)
	s := newSpeaker(t, `, "budget": {"background_tokens_per_day": 4000}`, func(r request) reply {
		if strings.HasPrefix(r.Prompt(), "go") {
			return r.Step("started", spawn("brief"))
		}
		answer := r.Step("NO_REPLY", call("message", "content", long, "aloud", true))
		answer.Usage = llm.Usage{Input: 1, Output: 1}
		return answer
	})
	s.hear(typed("go"))
	got := slices.DeleteFunc(s.shown(owner), func(text string) bool { return text == "started" })
	slices.Sort(got)
	expect(t, got, "signs.>", "signs.", "budget for background work is used up")
}

func TestSpeechInAnOwnersChatKeepsToTheAnswersLimit(t *testing.T) {
	long := strings.Repeat("This sentence has thirty-five signs. ", 330)
	s := newSpeaker(t, `, "budget": {"turn_tokens": 4000}`, func(request) reply {
		return reply{Text: long, Usage: llm.Usage{Input: 1, Output: 1}}
	})
	s.hear(voiceNote(owner, "a story"))
	expect(t, s.shown(owner), "signs.", "signs.>", "budget.turn_tokens")
}

func TestTranscriptionKeepsToAGuestsAllowance(t *testing.T) {
	s := newSpeaker(t, `, "budget": {"guest_tokens_per_day": 100}`, answering("Fine."))
	s.hear(voiceNote(guest, strings.Repeat("la ", 50)))
	s.hear(voiceNote(guest, "once more"))
	sums, err := s.Store.SpendingSince("")
	if err != nil || len(sums) != 1 || sums[0].Model != "transcription:whisper-1" || sums[0].Calls != 1 {
		t.Errorf("usage is %+v, %v", sums, err)
	}
}

func TestSilenceInAVoiceNoteCostsNoAnswer(t *testing.T) {
	s := newSpeaker(t, "", answering("Fine."))
	s.hear(voiceNote(owner, " "))
	expect(t, s.shown(owner), "I heard nothing")
	if requests := s.Requests(""); len(requests) > 0 {
		t.Errorf("the model was asked %v", requests)
	}
}
