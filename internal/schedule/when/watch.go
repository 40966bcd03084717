package when

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"strings"
	"sync"

	"github.com/vigil/vigil/internal/text/clip"
)

// Watch is what must change before an order needs the model. It is a command, a page or the mail.
type Watch struct {
	Command string
	URL     string
	Mail    bool
	// From and About narrow the mail to a sender, and to words anywhere in it. Each may hold alternatives: "a or b".
	From, About string
}

// IsZero reports whether nothing is watched.
func (w Watch) IsZero() bool { return w == Watch{} }

// String is the watch as it is written after "watch:".
func (w Watch) String() string {
	switch {
	case w.Mail:
		text := "mail"
		if w.From != "" {
			text += " from " + w.From
		}
		if w.About != "" {
			text += " about " + w.About
		}
		return text
	case w.Command == "":
		return w.URL
	}
	return codeSpan(w.Command)
}

func codeSpan(text string) string {
	if !strings.Contains(text, "`") {
		return "`" + text + "`"
	}
	fence := strings.Repeat("`", strings.Count(text, "`")+1)
	return fence + " " + text + " " + fence
}

// ParseWatch reads what follows "watch:": a URL, a command in backticks, or "mail" with its filter.
func ParseWatch(value string) (Watch, error) {
	fence := value[:len(value)-len(strings.TrimLeft(value, "`"))]
	code, closed := strings.CutSuffix(value[len(fence):], fence)
	code = strings.TrimSpace(code)
	address := strings.Trim(code, "<>")
	if _, target, isLink := strings.Cut(value, "]("); isLink && fence == "" {
		address = strings.TrimSuffix(target, ")")
	}
	u, err := url.Parse(address)
	isWeb := err == nil && (u.Scheme == "http" || u.Scheme == "https") && u.Host != ""
	if isWeb && !strings.ContainsAny(address, " `") {
		return Watch{URL: u.Scheme + address[len(u.Scheme):]}, nil
	}
	isBareMail := strings.EqualFold(code, "mail") || strings.EqualFold(code, "email")
	if fence != "" && closed && code != "" && !strings.Contains(code, fence) && !isBareMail {
		return Watch{Command: code}, nil
	}
	return parseMailWatch(code)
}

var mailForm = sync.OnceValue(func() *regexp.Regexp {
	const from, about = `(?: from:? (.+?))?`, `(?: (?:about|containing|mentioning):? (.+?))?`
	return regexp.MustCompile(`(?i)^(?:new )?(?:e-?)?mails?` + from + about + from + `$`)
})

// parseMailWatch reads "mail", which may be followed by "from SENDER" and "about WORDS" in either order.
func parseMailWatch(text string) (Watch, error) {
	parts := mailForm().FindStringSubmatch(strings.Join(strings.Fields(plain(text)), " "))
	if parts == nil {
		return Watch{}, errors.New("\"watch:\" takes a command in backticks, a URL or mail, " +
			"like \"watch: `df -h`\" or \"watch: mail from ann@example.com about rent\"")
	}
	w := Watch{Mail: true, From: cmp.Or(parts[1], parts[3]), About: parts[2]}
	first, _, _ := strings.Cut(strings.ToLower(w.From), " ")
	switch {
	case parts[1] != "" && parts[3] != "", strings.ContainsAny(w.From+w.About, ",;()`"):
		return Watch{}, errors.New(`a filter of mail takes plain words; join several senders or subjects with "or"`)
	case first == "my" || first == "our" || first == "the":
		const problem = `%q is looked for as it stands in each mail's sender; give an address, a domain or a name`
		return Watch{}, fmt.Errorf(problem, clip.Line(w.From, 80))
	}
	return w, nil
}
