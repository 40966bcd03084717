package wire

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"html"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/vigil/vigil/internal/text/clip"
	"github.com/vigil/vigil/pkg/llm"
)

const (
	maxDetailBytes = 400
	// minSecretBytes spares placeholders such as "x", whose removal would garble the text.
	minSecretBytes = 4
	maxRetryAfter  = time.Hour
)

// Fail returns an error whose detail is one short line without the endpoint's secrets.
func (c *Client) Fail(cause llm.Cause, detail string) *llm.Error {
	secrets := []string{c.APIKey}
	for _, value := range c.Headers {
		secrets = append(secrets, strings.TrimPrefix(value, "Bearer "))
	}
	for _, secret := range secrets {
		if len(secret) >= minSecretBytes {
			detail = strings.ReplaceAll(detail, secret, "[secret]")
		}
	}
	detail = clip.Line(strings.ToValidUTF8(detail, "?"), maxDetailBytes)
	return &llm.Error{Cause: cause, Model: cmp.Or(c.Name, c.Model), Detail: detail}
}

func (c *Client) tooLong() error { return c.Fail(llm.Runaway, "its reply is too long to be one") }

// Refusal reads an error body in any provider's shape. The status is zero for an error inside a stream.
func (c *Client) Refusal(status int, body []byte) *llm.Error {
	p := readProblem(body)
	if status == 0 {
		status, _ = strconv.Atoi(string(p.Code))
	}
	text := strings.TrimSpace(string(cmp.Or(p.Message, p.Detail) + " " + p.Metadata.Raw))
	cause := classify(status, strings.ToLower(fmt.Sprintln(text, p.Code, p.Type, p.Details)))
	var labels []string
	if status != 0 {
		labels = append(labels, "HTTP "+strconv.Itoa(status))
	}
	for _, label := range []Text{p.Code, p.Param} {
		if label != "" && string(label) != strconv.Itoa(status) {
			labels = append(labels, string(label))
		}
	}
	refusal := c.Fail(cause, strings.Trim(strings.Join(labels, " ")+": "+text, ": "))
	refusal.Status, refusal.FailedCall = status, string(p.FailedGeneration)
	return refusal
}

// Says reports whether err is a rejection that mentions one of the lower-case phrases.
func Says(err error, phrases ...string) bool {
	e, ok := errors.AsType[*llm.Error](err)
	return ok && e.Cause == llm.Rejected && containsAny(strings.ToLower(e.Detail), phrases...)
}

// Text is a JSON string. Any other value is read as its JSON text, and null as nothing.
type Text string

// UnmarshalJSON never fails.
func (t *Text) UnmarshalJSON(data []byte) error {
	if json.Unmarshal(data, (*string)(t)) != nil {
		*t = Text(data)
	}
	return nil
}

type problem struct {
	Error                              Text
	Message, Detail, Type, Code, Param Text
	Details                            Text
	FailedGeneration                   Text               `json:"failed_generation"`
	Metadata                           struct{ Raw Text } // OpenRouter passes its upstream's error on here.
}

func readProblem(body []byte) problem {
	var list []json.RawMessage
	if json.Unmarshal(body, &list) == nil && len(list) > 0 {
		body = list[0]
	}
	var p problem
	_ = json.Unmarshal(body, &p) // What is not JSON is quoted below.
	if p.Error != "" && p.Message == "" {
		body, p = []byte(p.Error), problem{}
		_ = json.Unmarshal(body, &p)
	}
	if p.Message == "" && p.Detail == "" {
		p.Message = Text(withoutMarkup(body))
	}
	return p
}

var (
	pageStart = regexp.MustCompile(`(?i)^\s*<(!doctype|html|head|body)`)
	pageTitle = regexp.MustCompile(`(?i)<(?:title|h1)[^>]*>([^<]+)`)
)

// withoutMarkup gives only the title of a web page, which is how a gateway in front of a model reports an error.
func withoutMarkup(body []byte) string {
	if !pageStart.Match(body) {
		return string(body)
	}
	if title := pageTitle.FindSubmatch(body); title != nil {
		return html.UnescapeString(string(title[1]))
	}
	return "an error page"
}

// classify goes by wording first: providers agree on no codes, and some report lasting faults as 429 or 500.
func classify(status int, text string) llm.Cause {
	says := func(phrases ...string) bool { return containsAny(text, phrases...) }
	switch {
	case status == http.StatusPaymentRequired, says("insufficient_quota", "credit balance is too low", "billing_error",
		"api usage limits", "spend_limit", "spending limit", "key limit exceeded", "billing_hard_limit",
		"insufficient balance"):
		return llm.NoCredit
	// A request that is larger than the whole rate limit would fail after any wait.
	case status == http.StatusTooManyRequests && !says("request too large"):
		return llm.RateLimited
	case status == http.StatusRequestEntityTooLarge, says("context_length_exceeded", "maximum context length",
		"exceeds the context window", "prompt is too long", "input token count", "reduce the length of the messages",
		"maximum prompt length", "exceed_context_size_error", "greater than the context length", "exceed context limit",
		"request too large", "prompt too long", "input is too long", "prompt exceeds max", "range of input length",
		"tokens in request more than"):
		return llm.Overflow
	case says("does not support tools", "--jinja", "--enable-auto-tool-choice", "support tool use",
		"tool calling` is not supported"):
		return llm.NoTools
	case says("roles must alternate", "image input", "tool_use_failed", "output_parse_failed", "encrypted reasoning"),
		status/100 != 5 && says("moderation", "content_filter", "content filter", "_policy", "content policy",
			"usage policy", "guardrail"):
		return llm.Rejected
	case status == http.StatusUnauthorized, status == http.StatusForbidden,
		says("api key not valid", "valid api key", "api key expired",
			"api_key_invalid", "invalid_api_key", "authentication_error"):
		return llm.BadKey
	case status == http.StatusNotFound, status == http.StatusMethodNotAllowed, status/100 == 3,
		says("model_not_found", "model not exist", "invalid_model", "not a valid model"):
		return llm.UnknownModel
	case says("rate_limit"):
		return llm.RateLimited
	case status == http.StatusRequestTimeout, status == http.StatusConflict:
		return llm.Unavailable
	case status/100 == 4, status == 0 && says("invalid_", "image_", "policy", "safety"):
		return llm.Rejected
	}
	return llm.Unavailable
}

func containsAny(text string, phrases ...string) bool {
	return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(text, phrase) })
}

func retryAfter(header http.Header) time.Duration {
	value := header.Get("Retry-After")
	wait, err := time.ParseDuration(header.Get("Retry-After-Ms") + "ms")
	if err != nil {
		wait, _ = time.ParseDuration(value + "s")
	}
	if at, err := http.ParseTime(value); err == nil && wait == 0 {
		wait = time.Until(at)
	}
	return min(max(wait, 0), maxRetryAfter)
}
