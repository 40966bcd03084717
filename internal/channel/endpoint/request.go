package endpoint

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"slices"
	"strings"

	"github.com/vigil/vigil/internal/channel/attachments"
	"github.com/vigil/vigil/internal/channel/inbox"
	"github.com/vigil/vigil/internal/text/clip"
	"github.com/vigil/vigil/internal/text/lazy"
	"github.com/vigil/vigil/pkg/chat"
)

const (
	// maxBody has room for a conversation's earlier pictures, which clients send again each time.
	maxBody  = 64 << 20
	maxFiles = 10
)

// request is what Vigil reads of a request for a chat completion. It ignores the client's tools and sampling.
type request struct {
	Model         string    `json:"model"`
	Messages      []message `json:"messages"`
	Stream        *bool     `json:"stream"`
	StreamOptions struct {
		IncludeUsage bool `json:"include_usage"`
	} `json:"stream_options"`
	N              int             `json:"n"`
	ToolChoice     json.RawMessage `json:"tool_choice"`
	ResponseFormat struct {
		Type       string `json:"type"`
		JSONSchema struct {
			Schema json.RawMessage `json:"schema"`
		} `json:"json_schema"`
	} `json:"response_format"`

	// The messages are sorted into the client's instructions, all up to the latest answer, and what is new.
	instructions string
	earlier      []message
	text         string
	files        []chat.Attachment
	// digest is the same for a request that is sent again, and retried is set if its client says that it is one.
	digest  string
	retried bool
	// aside is set if Open WebUI has sent the request beside its chats, which it streams.
	aside bool
}

type message struct {
	Role    string  `json:"role"`
	Content content `json:"content"`
}

// content is a list of parts, for which a client may also write a string or null.
type content []part

type part struct {
	Type     string `json:"type"`
	Text     string `json:"text"`
	ImageURL struct {
		URL string `json:"url"`
	} `json:"image_url"`
	File struct {
		Name string `json:"filename"`
		Data string `json:"file_data"`
	} `json:"file"`
	Audio struct {
		Data   string `json:"data"`
		Format string `json:"format"`
	} `json:"input_audio"`
}

func (c *content) UnmarshalJSON(data []byte) error {
	if data[0] != '"' {
		return json.Unmarshal(data, (*[]part)(c))
	}
	*c = content{{Type: "text"}}
	return json.Unmarshal(data, &(*c)[0].Text)
}

// text gives a picture's web address as text, so that it is fetched, if at all, by a tool and under its rules.
func (c content) text() string {
	var texts []string
	for _, p := range c {
		switch {
		case p.Type == "text":
			texts = append(texts, p.Text)
		case p.isLink():
			texts = append(texts, "[Picture at "+p.ImageURL.URL+"]")
		}
	}
	return strings.TrimSpace(strings.Join(texts, "\n"))
}

func (p part) isLink() bool {
	return p.Type == "image_url" && strings.HasPrefix(p.ImageURL.URL, "http")
}

func invalid(format string, args ...any) error {
	return refuse(http.StatusBadRequest, "invalid_request", format, args...)
}

func tooLarge(format string, args ...any) error {
	return refuse(http.StatusRequestEntityTooLarge, "request_too_large", format, args...)
}

var plainAiohttp = lazy.Regexp(`^Python/\S+ aiohttp/\S+$`)

var errLargeBody = errors.New("the body is too large")

func readRequest(w http.ResponseWriter, r *http.Request) (*request, error) {
	body, err := []byte(nil), errLargeBody
	if r.ContentLength <= maxBody {
		body, err = io.ReadAll(http.MaxBytesReader(w, r.Body, maxBody))
	}
	if _, cut := errors.AsType[*http.MaxBytesError](err); cut || errors.Is(err, errLargeBody) {
		return nil, tooLarge("A request may have %d MiB. Start a new conversation, or send less.", maxBody>>20)
	}
	// OpenAI's own libraries count their attempts in this header.
	attempt := r.Header.Get("X-Stainless-Retry-Count")
	req := &request{digest: digest(string(body)), retried: attempt != "" && attempt != "0"}
	if err == nil {
		err = json.Unmarshal(body, req)
	}
	switch {
	case err != nil:
		return nil, invalid("The body is not a request for a chat completion: %v.", err)
	case req.N > 1:
		return nil, invalid("Vigil gives one answer to a request. Leave n out.")
	case !slices.Contains([]string{"", "null", `"auto"`, `"none"`}, string(req.ToolChoice)):
		return nil, invalid("Vigil uses its own tools, and never calls a client's. Leave tool_choice out.")
	}
	// Open WebUI has no name of its own, but leaves that of its HTTP library.
	req.aside = req.Stream != nil && !*req.Stream && plainAiohttp().MatchString(r.UserAgent())
	return req, req.sortMessages()
}

func (r *request) streams() bool { return r.Stream != nil && *r.Stream }

func (r *request) sortMessages() error {
	var instructions []string
	var fresh []message
	for _, m := range r.Messages {
		switch m.Role {
		case "system", "developer":
			instructions = append(instructions, m.Content.text())
		case "user":
			fresh = append(fresh, m)
		case "assistant", "tool", "function":
			r.earlier = append(append(r.earlier, fresh...), m)
			fresh = nil
		default:
			return invalid("A message has the unknown role %q.", clip.Line(m.Role, 40))
		}
	}
	if strings.HasPrefix(r.ResponseFormat.Type, "json") {
		instructions = append(instructions, "Answer with JSON alone. "+string(r.ResponseFormat.JSONSchema.Schema))
	}
	r.instructions = strings.TrimSpace(strings.Join(instructions, "\n\n"))
	var parts content
	for _, m := range fresh {
		parts = append(parts, m.Content...)
	}
	r.text = parts.text()
	if err := r.takeFiles(parts); err != nil {
		return err
	}
	switch {
	case r.text == "" && len(r.files) == 0:
		return invalid("The messages have to end with one from the user that is not empty.")
	case len(r.text)+len(r.instructions) > inbox.MaxText:
		return tooLarge("A message and the system prompt may have %d KiB together. Attach a longer text as a file.",
			inbox.MaxText>>10)
	}
	return nil
}

func (r *request) takeFiles(parts content) error {
	for _, p := range parts {
		var file chat.Attachment
		switch {
		case p.Type == "text" || p.isLink():
			continue
		case p.Type == "image_url":
			file = chat.Attachment{Kind: chat.Photo, Ref: p.ImageURL.URL}
		case p.Type == "file":
			file = chat.Attachment{Kind: chat.Document, Name: p.File.Name, Ref: p.File.Data}
		case p.Type == "input_audio":
			name := "audio." + cmp.Or(p.Audio.Format, "wav")
			file = chat.Attachment{Kind: chat.Voice, Name: name, Ref: p.Audio.Data, AudioFile: true}
		default:
			return invalid("Vigil cannot read content of the type %q. It takes text, image_url, file and input_audio.",
				clip.Line(p.Type, 40))
		}
		if _, data, isURL := strings.Cut(file.Ref, ";base64,"); isURL {
			file.Ref = data
		}
		var err error
		file.Size, err = io.Copy(io.Discard, base64.NewDecoder(base64.StdEncoding, strings.NewReader(file.Ref)))
		switch {
		case err != nil || file.Size == 0:
			return invalid("A part of the type %s has no content in base64.", p.Type)
		case file.Size > attachments.MaxFile || len(r.files) == maxFiles:
			return tooLarge("A message takes %d files of up to %d MiB each.", maxFiles, attachments.MaxFile>>20)
		}
		r.files = append(r.files, file)
	}
	return nil
}
