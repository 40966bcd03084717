package e2e

import (
	"fmt"
	"net"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/vigil/vigil/internal/testkit/fakellm"
	"github.com/vigil/vigil/internal/testkit/porttest"
)

const hookSecret = "the-secret-of-the-hook"

func webhooksAt(address, secret string) object {
	return object{"listen": address, "hooks": object{"ci": object{"secret": secret}}}
}

// postEvent returns the status, or 0 if there was no answer.
func postEvent(address, key, body string) int {
	req, _ := http.NewRequest(http.MethodPost, "http://"+address+"/hooks/ci", strings.NewReader(body))
	req.Header.Set("Authorization", "Bearer "+hookSecret)
	req.Header.Set("Idempotency-Key", key)
	resp, err := (&http.Client{Timeout: 10 * time.Second}).Do(req)
	if err != nil {
		return 0
	}
	resp.Body.Close()
	return resp.StatusCode
}

func TestAFailedBuildIsExplainedAndHooksFollowTheConfig(t *testing.T) {
	t.Parallel()
	tg := newTelegram(t)
	port, err := net.Listen("tcp", porttest.Reserve(t)) // Another program has it at first.
	must(t, err)
	v := install(t, func(req fakellm.Request) fakellm.Reply {
		if req.Asks("Explain failed builds") && req.Asks("undefined: frob") {
			return fakellm.Reply{Text: "frob is not declared."}
		}
		return fakellm.Reply{Text: "I saw no build."}
	}, tg)
	address := port.Addr().String()
	v.write("HEARTBEAT.md", "- Explain failed builds (on: ci)\n")
	v.start()

	v.config["webhooks"] = webhooksAt(address, hookSecret)
	v.saveConfig()
	v.awaitText(tg, "Webhooks are off")
	wantIn(t, "the status", v.problem("webhooks"), "in use")
	port.Close()
	v.awaitText(tg, "works again")
	for range 2 {
		status := postEvent(address, "build-7", `{"log": "undefined: frob", "env": "`+hookSecret+`"}`)
		if status != http.StatusAccepted {
			t.Fatalf("got %d", status)
		}
	}
	v.awaitText(tg, "frob is not declared.")

	v.config["webhooks"] = webhooksAt(address, "a-new-secret")
	v.saveConfig()
	v.await("the old secret to be refused", func() bool {
		return postEvent(address, "build-7", "") == http.StatusUnauthorized
	})
	delete(v.config, "webhooks")
	v.saveConfig()
	v.await("the port to close", func() bool { return postEvent(address, "build-7", "") == 0 })
	if requests := v.llm.Requests(); len(requests) != 1 || strings.Contains(requests[0].Raw+v.output(), hookSecret) {
		t.Errorf("%d requests to the model, or the secret has leaked", len(requests))
	}
}

func TestAScriptSendsAMessageAndStartsWork(t *testing.T) {
	t.Parallel()
	tg := newTelegram(t)
	v := install(t, echo, tg)
	v.saveConfig()
	to := fmt.Sprint("telegram:", tg.owner())
	v.wantExit(0, "waits for the next", "notify", "Backup of a_b_c took 2*3*4 s")
	v.wantExit(1, "not set up", "notify", "--to", "discord:1", "hello")
	v.wantExit(1, "numeric", "ask", "--to", "telegram:@me", "hello")
	v.wantExit(1, "not a chat address", "ask", "--to", "", "hello")
	v.wantExit(1, "nobody who is let in", "notify", "--to", "Carl", "hello")
	v.wantExit(0, "waits for the next", "notify", "--to", "owner", "Sent by name")
	v.wantExit(1, "empty", "notify", " ")
	v.start()
	v.awaitText(tg, "Backup of a_b_c took 2*3*4 s")
	v.awaitText(tg, "Sent by name")
	v.wantExit(0, "", "ask", "--to", to, "/tmp is full")
	v.awaitText(tg, "echo /tmp is full")
	say(tg, "/notify")
	v.awaitText(tg, "there is no command /notify")
	if n := len(v.llm.Requests()); n != 1 {
		t.Errorf("%d requests to the model", n)
	}
}
