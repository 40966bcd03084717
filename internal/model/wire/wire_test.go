package wire

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/vigil/vigil/pkg/llm"
)

func TestRefusals(t *testing.T) {
	for _, tc := range []struct {
		status int
		body   string
		want   llm.Cause
	}{
		{401, `{"message":"Unauthorized"}`, llm.BadKey},
		{400, `[{"error":{"code":400,"message":"API key not valid. Please pass a valid API key."}}]`, llm.BadKey},
		{402, `{"error":{"code":402,"message":"This request requires more credits"}}`, llm.NoCredit},
		{429, `{"error":{"message":"You exceeded your quota","code":"insufficient_quota"}}`, llm.NoCredit},
		{
			400, `{"type":"error","error":{"type":"invalid_request_error","message":"Your credit balance is too low"}}`,
			llm.NoCredit,
		},
		{400, `{"error":"gemma:2b does not support tools"}`, llm.NoTools},
		{500, `{"error":{"code":500,"message":"tools param requires --jinja flag"}}`, llm.NoTools},
		{400, `{"object":"error","message":"\"auto\" tool choice requires --enable-auto-tool-choice"}`, llm.NoTools},
		{404, `{"error":{"message":"No endpoints found that support tool use."}}`, llm.NoTools},
		{404, `404 page not found`, llm.UnknownModel},
		{400, `{"message":"Invalid model: x","type":"invalid_model"}`, llm.UnknownModel},
		{400, `{"error":{"message":"Too long.","code":"context_length_exceeded"}}`, llm.Overflow},
		{400, `{"detail":"This model's Maximum Context Length is 4096"}`, llm.Overflow},
		{400, `{"error":{"message":"prompt is too long: 210000 tokens"}}`, llm.Overflow},
		{400, `[{"error":{"message":"The input token count (9) exceeds the maximum"}}]`, llm.Overflow},
		{
			500, `{"error":{"message":"try increasing it","type":"exceed_context_size_error","n_ctx":4096}}`,
			llm.Overflow,
		},
		{413, `{"error":{"message":"Request too large","code":"rate_limit_exceeded"}}`, llm.Overflow},
		{400, `{"error":{"message":"Provider returned error","metadata":{"raw":"prompt is too long"}}}`, llm.Overflow},
		{422, `{"message":{"detail":[{"msg":"Extra inputs"}]}}`, llm.Rejected},
		{429, `{"error":{"message":"Limit on input token count per minute"}}`, llm.RateLimited},
		{0, `{"error":{"code":429,"message":"slow down"}}`, llm.RateLimited},
		{0, `{"type":"error","error":{"type":"overloaded_error","message":"Overloaded"}}`, llm.Unavailable},
		{503, `{"error":{"message":"Loading model"}}`, llm.Unavailable},
		{502, "Bad gateway\n" + strings.Repeat("界\xff", 9000), llm.Unavailable},
		{
			400, `{"error":{"type":"invalid_request_error","message":"You have reached your specified API usage ` +
				`limits."}}`, llm.NoCredit,
		},
		{
			429, `{"error":{"type":"rate_limit_error","message":"No.",` +
				`"details":{"error_code":"enforced_spend_limit_reached"}}}`, llm.NoCredit,
		},
		{403, `{"error":{"message":"Key limit exceeded","code":403}}`, llm.NoCredit},
		{400, `[{"error":{"code":400,"message":"API key expired. Please renew the API key."}}]`, llm.BadKey},
		{
			429, `{"error":{"message":"Request too large for m on tokens per min (TPM)","code":"rate_limit_exceeded"}}`,
			llm.Overflow,
		},
		{400, `{"error":{"code":"1261","message":"Prompt too long"}}`, llm.Overflow},
		{0, `{"code":"cyber_policy","message":"This was flagged."}`, llm.Rejected},
		{0, `{"code":"invalid_image","message":"No."}`, llm.Rejected},
		{0, `{"code":"server_error","message":"Try again."}`, llm.Unavailable},
		{403, `{"error":{"message":"Blocked by a guardrail"}}`, llm.Rejected},
		{404, `{"error":{"message":"The encrypted reasoning was produced under a different model"}}`, llm.Rejected},
		{408, ``, llm.Unavailable},
	} {
		got := (&Client{}).Refusal(tc.status, []byte(tc.body))
		if got.Cause != tc.want || got.Detail == "" || len(got.Detail) > maxDetailBytes+len("…") {
			t.Errorf("%d %.80s: %s (%s), want %s", tc.status, tc.body, got.Cause, got.Detail, tc.want)
		}
	}
}

func TestErrorsHoldNoSecrets(t *testing.T) {
	c := Client{Endpoint: llm.Endpoint{
		APIKey: "sk-first", Headers: map[string]string{"Authorization": "Bearer sk-second"},
	}}
	for padding := range maxDetailBytes {
		got := c.Fail(llm.BadKey, strings.Repeat("x", padding)+"sk-first sk-second")
		if strings.Contains(got.Error(), "sk-") {
			t.Fatal(got)
		}
	}
}

func TestRetryAfter(t *testing.T) {
	for want, header := range map[time.Duration]http.Header{
		0:                      {"Retry-After": {"soon"}},
		20 * time.Millisecond:  {"Retry-After": {"1"}, "Retry-After-Ms": {"20"}},
		500 * time.Millisecond: {"Retry-After": {"0.5"}},
		maxRetryAfter:          {"Retry-After": {time.Now().AddDate(1, 0, 0).UTC().Format(http.TimeFormat)}},
	} {
		if got := retryAfter(header); got != want {
			t.Errorf("%v: %s, want %s", header, got, want)
		}
	}
}

func TestAnswerIsTheSameHoweverItIsSplit(t *testing.T) {
	for input, want := range map[string][2]string{
		"<think>界 a</think>\n\nHi":                              {"Hi", "界 a"},
		" \n<thinking>a</thinking><think>b</think>":             {"", "ab"},
		"<think>never closed</thi":                              {"", "never closed</thi"},
		"plan\n</think>\nHi":                                    {"Hi", "plan\n"},
		"<thin":                                                 {"<thin", ""},
		"<b>bold</b>":                                           {"<b>bold</b>", ""},
		"Write <think>x</think> first":                          {"Write <think>x</think> first", ""},
		"[THINK]a[/THINK]Hi<|im_end|>":                          {"Hi", "a"},
		"◁think▷a◁/think▷Hi":                                    {"Hi", "a"},
		"<|channel>thought\na<channel|>Hi":                      {"Hi", "\na"},
		"a<|END_THINKING|><|START_RESPONSE|>Hi<|END_RESPONSE|>": {"Hi", "a"},
		"<|channel|>analysis<|message|>a<|end|><|start|>assistant<|channel|>final<|message|>Hi<|return|>": {"Hi", "a"},
		"Here are my notes":       {"Here are my notes", ""},
		"It ends in <|im_end|>":   {"It ends in <|im_end|>", ""},
		"```\n</think>\n```":      {"```\n</think>\n```", ""},
		"End it with `</think>`.": {"End it with `</think>`.", ""},
	} {
		runes := []rune(input)
		for size := 1; size <= len(runes); size++ {
			shown := ""
			a := Answer{onDelta: func(d llm.Delta) {
				shown += d.Text
				if d.Reset {
					shown = ""
				}
			}}
			for i := 0; i < len(runes); i += size {
				a.Say(string(runes[i:min(i+size, len(runes))]))
			}
			if text, reasoning, _ := a.finish(); [2]string{text, reasoning} != want || shown != text {
				t.Errorf("%q in pieces of %d: text %q, reasoning %q, shown %q", input, size, text, reasoning, shown)
			}
		}
	}
}

func TestAConnectionThatTheServerDroppedIsReplaced(t *testing.T) {
	type usedKey struct{}
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		used := r.Context().Value(usedKey{}).(*bool)
		if *used {
			panic(http.ErrAbortHandler)
		}
		*used = true
	}))
	server.Config.ConnContext = func(ctx context.Context, _ net.Conn) context.Context {
		return context.WithValue(ctx, usedKey{}, new(false))
	}
	server.Start()
	defer server.Close()
	c := Client{Endpoint: llm.Endpoint{BaseURL: server.URL}}
	for range 5 {
		_, err := c.Attempt(t.Context(), llm.Request{}, func(d *Draft) error {
			resp, err := c.PostJSON(t.Context(), "chat", nil)
			if err != nil {
				return err
			}
			d.Finished = true
			return resp.Body.Close()
		})
		if err != nil {
			t.Fatal(err)
		}
	}
}

func TestBodiesThatAreNoReply(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		switch r.URL.Path {
		case "/endless":
			for line := strings.Repeat(": still here\n", 5000); r.Context().Err() == nil; {
				fmt.Fprint(w, line)
			}
		case "/alive":
			for ; r.Context().Err() == nil; time.Sleep(5 * time.Millisecond) {
				fmt.Fprint(w, ": waiting\n\n")
				w.(http.Flusher).Flush()
			}
		case "/stalled":
			w.(http.Flusher).Flush()
			<-r.Context().Done()
		default:
			fmt.Fprint(w, "<html>")
		}
	}))
	defer server.Close()
	for path, want := range map[string]llm.Cause{
		"endless": llm.Runaway,
		"stalled": llm.Unavailable,
		"alive":   llm.Unavailable,
		"page":    llm.UnknownModel,
	} {
		c := Client{Endpoint: llm.Endpoint{BaseURL: server.URL + "?key=hidden"}}
		if path == "stalled" || path == "alive" {
			c.IdleTimeout = 50 * time.Millisecond
		}
		resp, err := c.PostJSON(t.Context(), path, nil)
		if err == nil {
			new(Draft).Watch(resp)
			_, err = io.Copy(io.Discard, resp.Body)
			resp.Body.Close()
		}
		if llm.CauseOf(err) != want || strings.Contains(err.Error(), "hidden") {
			t.Errorf("%s: %v, want %s", path, err, want)
		}
	}
}

func TestAGatewaysErrorPageIsQuotedByItsTitle(t *testing.T) {
	for page, want := range map[string]string{
		"<html>\r\n<head><title>Bad &amp; slow</title></head><body><hr>nginx</body>": "HTTP 502: Bad & slow",
		"<!DOCTYPE html><p>Sorry": "HTTP 502: an error page",
	} {
		if got := (&Client{}).Refusal(502, []byte(page)).Detail; got != want {
			t.Errorf("%q is quoted as %q, want %q", page, got, want)
		}
	}
}
