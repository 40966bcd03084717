// Package secret keeps known secrets out of text.
package secret

import (
	"encoding/base64"
	"encoding/json"
	"io"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"
)

const (
	// Placeholder is what stands for a secret in masked text.
	Placeholder = "[secret]"
	// minLength keeps a dummy key such as "ollama" or "none" from being masked wherever the word occurs.
	minLength = 7
)

// dummyKeys are what the guides of local model servers tell people to put for a key.
var dummyKeys = []string{
	"lm-studio", "lmstudio", "llama.cpp", "not-needed", "not needed", "placeholder", "anything", "password",
}

// Masker replaces secrets with "[secret]". The zero value is ready, and it is safe for concurrent use.
type Masker struct {
	mu sync.RWMutex
	// forms are those of all known secrets, and lasting those that Add was given.
	forms, lasting []string
	// rotating holds, for each name, the current secrets and those before them.
	rotating map[string][2][]string
	// files holds what each file of secrets has, and labelled those of all files that are masked only after their name.
	files    map[string]fileSecrets
	labelled []labelled
}

// Add makes these secrets known for good, so that one which a reload has replaced stays masked.
func (m *Masker) Add(secrets ...string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, s := range secrets {
		m.lasting = append(m.lasting, Forms(s)...)
	}
	slices.Sort(m.lasting)
	m.lasting = slices.Compact(m.lasting)
	m.rebuild()
}

// Rotate is Add for secrets that are often replaced, such as OAuth tokens.
// Only the latest two sets under a name stay known, or masking would slow down for as long as the daemon runs.
func (m *Masker) Rotate(name string, secrets ...string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	sets := m.rotating[name]
	if slices.Equal(sets[0], secrets) {
		return
	}
	if m.rotating == nil {
		m.rotating = map[string][2][]string{}
	}
	m.rotating[name] = [2][]string{secrets, sets[0]}
	m.rebuild()
}

func (m *Masker) rebuild() {
	m.forms = slices.Clone(m.lasting)
	for _, sets := range m.rotating {
		for _, s := range slices.Concat(sets[:]...) {
			m.forms = append(m.forms, Forms(s)...)
		}
	}
	m.labelled = nil
	for _, file := range m.files {
		m.forms = append(m.forms, file.forms...)
		m.labelled = append(m.labelled, file.labelled...)
	}
	slices.Sort(m.forms)
	m.forms = slices.Compact(m.forms)
}

// Forms lists the ways in which s is written in plain text, URLs, JSON, Go errors and base64.
// It lists none for what is too short or too common to mask.
func Forms(s string) []string {
	s = strings.TrimSpace(s)
	if len(s) < minLength || slices.Contains(dummyKeys, strings.ToLower(s)) {
		return nil
	}
	inJSON, _ := json.Marshal(s)
	quoted := strconv.Quote(s)
	forms := []string{
		s, url.QueryEscape(s), url.PathEscape(s), url.User(s).String(),
		string(inJSON[1 : len(inJSON)-1]), quoted[1 : len(quoted)-1], strings.ReplaceAll(s, "/", `\/`),
	}
	// Inside longer base64, as in a Basic header, s starts at one of three offsets.
	// The characters that it shares with its neighbours are left out.
	for offset := range 3 {
		data := append(make([]byte, offset), s...)
		first, last := (offset*8+5)/6, len(data)*8/6
		for _, encoding := range []*base64.Encoding{base64.StdEncoding, base64.URLEncoding} {
			forms = append(forms, encoding.EncodeToString(data)[first:last])
		}
	}
	return forms
}

// Mask returns text without any known secret. It allocates nothing when there is none.
func (m *Masker) Mask(text string) string {
	m.mu.RLock()
	defer m.mu.RUnlock()
	return m.maskUpTo(text, len(text))
}

// MaskPartial is Mask for all that a stream has brought so far.
// It also withholds an ending that could turn out to be the start of a secret.
func (m *Masker) MaskPartial(text string) string {
	m.mu.RLock()
	defer m.mu.RUnlock()
	end := len(text)
	for _, form := range m.forms {
		for i := max(0, len(text)-len(form)+1); i < end; i++ {
			if text[i] == form[0] && strings.HasPrefix(form, text[i:]) {
				end = i
			}
		}
	}
	return m.maskUpTo(text, end)
}

// maskUpTo finds every secret before it replaces any, so that two which overlap both go whole.
func (m *Masker) maskUpTo(text string, end int) string {
	type span struct{ from, to int }
	var spans []span
	find := func(form string, kept int) {
		for from := 0; ; from++ {
			i := strings.Index(text[from:], form)
			from += i
			if i < 0 || from+kept >= end {
				break
			}
			spans = append(spans, span{from + kept, from + len(form)})
		}
	}
	for _, form := range m.forms {
		find(form, 0)
	}
	for _, l := range m.labelled {
		find(l.label+l.value, len(l.label))
	}
	if len(spans) == 0 {
		return text[:end]
	}
	slices.SortFunc(spans, func(a, b span) int { return a.from - b.from })
	var out strings.Builder
	done := 0
	for _, s := range spans {
		if s.from >= done {
			out.WriteString(text[done:s.from])
			out.WriteString(Placeholder)
		}
		done = max(done, s.to)
	}
	out.WriteString(text[min(done, end):end])
	return out.String()
}

// Writer masks what is written to w. Each Write must be a whole entry, as a logger's is.
func (m *Masker) Writer(w io.Writer) io.Writer { return writer{m, w} }

type writer struct {
	masker *Masker
	out    io.Writer
}

func (w writer) Write(p []byte) (int, error) {
	if _, err := io.WriteString(w.out, w.masker.Mask(string(p))); err != nil {
		return 0, err
	}
	return len(p), nil
}
