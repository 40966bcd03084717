package mail

import (
	"bytes"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"mime"
	"net/mail"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/emersion/go-message"

	"github.com/vigil/vigil/internal/text/clip"
)

// shown is all of the message, for the owner to judge. A file's checksum ties the approval to its content.
func (m *outgoing) shown() string {
	var out strings.Builder
	for _, field := range m.addressFields(true) {
		var people []string
		for _, a := range field.addresses {
			if a.Name == "" {
				people = append(people, a.Address)
			} else {
				people = append(people, fmt.Sprintf("%q <%s>", a.Name, a.Address))
			}
		}
		fmt.Fprintf(&out, "%s: %s\n", field.name, strings.Join(people, ", "))
	}
	fmt.Fprintf(&out, "Subject: %s\n", m.subject)
	for _, f := range m.files {
		sum := sha256.Sum256(f.data)
		fmt.Fprintf(&out, "Attached: %s (%d bytes, checksum %x)\n", f.name, len(f.data), sum[:8])
	}
	return out.String() + "\n" + m.text
}

type addressField struct {
	name      string
	addresses []*mail.Address
}

func (m *outgoing) addressFields(withBcc bool) []addressField {
	fields := []addressField{
		{"From", []*mail.Address{m.from}},
		{"To", m.to},
		{"Cc", m.cc},
		{"Bcc", m.bcc},
	}
	return slices.DeleteFunc(fields, func(f addressField) bool {
		return len(f.addresses) == 0 || f.name == "Bcc" && !withBcc
	})
}

// messageID builds a Message-ID from a unique word and the sender's domain.
func (m *outgoing) messageID(unique string) string {
	_, domain, _ := strings.Cut(m.from.Address, "@")
	return "<" + unique + "@" + domain + ">"
}

// encode writes the message in MIME. Only the sender's own copy may name the blind recipients.
func (m *outgoing) encode(id string, withBcc bool) ([]byte, error) {
	var header message.Header
	for _, field := range m.addressFields(withBcc) {
		var people []string
		for _, a := range field.addresses {
			people = append(people, a.String())
		}
		header.Set(field.name, strings.Join(people, ", "))
	}
	header.Set("Subject", encodeWords(m.subject))
	header.Set("Date", time.Now().Format(time.RFC1123Z))
	header.Set("Message-ID", id)
	if n := len(m.references); n > 0 {
		header.Set("In-Reply-To", m.references[n-1])
		header.Set("References", strings.Join(m.references, " "))
	}
	var out bytes.Buffer
	if m.files == nil {
		err := writePart(func(h message.Header) (*message.Writer, error) {
			return message.CreateWriter(&out, h)
		}, asText(header), []byte(m.text))
		return out.Bytes(), err
	}
	header.SetContentType("multipart/mixed", nil)
	parts, err := message.CreateWriter(&out, header)
	if err != nil {
		return nil, err
	}
	err = writePart(parts.CreatePart, asText(message.Header{}), []byte(m.text))
	for _, f := range m.files {
		err = errors.Join(err, writePart(parts.CreatePart, f.header(), f.data))
	}
	err = errors.Join(err, parts.Close())
	return out.Bytes(), err
}

func asText(header message.Header) message.Header {
	header.SetContentType("text/plain", map[string]string{"charset": "utf-8"})
	header.Set("Content-Transfer-Encoding", "quoted-printable")
	return header
}

func (f file) header() (header message.Header) {
	params := map[string]string{}
	if strings.HasPrefix(f.kind, "text/") && utf8.Valid(f.data) {
		params["charset"] = "utf-8"
	}
	header.SetContentType(f.kind, params)
	header.Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": f.name}))
	header.Set("Content-Transfer-Encoding", "base64")
	return header
}

func writePart(create func(message.Header) (*message.Writer, error), header message.Header, body []byte) error {
	w, err := create(header)
	if err != nil {
		return err
	}
	_, err = w.Write(body)
	return errors.Join(err, w.Close())
}

// encodeWords encodes text for a header. It also encodes text that only looks encoded, which a mail program would
// otherwise decode into something that the owner never saw.
func encodeWords(text string) string {
	if !strings.Contains(text, "=?") {
		return mime.QEncoding.Encode("utf-8", text)
	}
	var words []string
	for text != "" {
		head := clip.Head(text, 45) // A word may have 75 characters.
		words = append(words, "=?utf-8?b?"+base64.StdEncoding.EncodeToString([]byte(head))+"?=")
		text = text[len(head):]
	}
	return strings.Join(words, " ")
}
