package mail

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"mime"
	"net/mail"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/emersion/go-imap/v2"

	"github.com/vigil/vigil/internal/sandbox"
	"github.com/vigil/vigil/internal/text/lazy"
	"github.com/vigil/vigil/internal/text/secret"
)

const (
	maxRecipients    = 50
	maxNameBytes     = 100
	maxSubjectBytes  = 500
	maxTextBytes     = 32 << 10 // All of it is shown in the chat.
	maxFiles         = 20
	maxAttachedBytes = 25 << 20
	maxReferences    = 20
)

var (
	anyMessageID = lazy.Regexp(`<[!-;=?-~]{1,250}>`)
	replyPrefix  = lazy.Regexp(`(?i)^re ?:`)
)

type composeArgs struct {
	Text      string   `json:"text" jsonschema:"plain text"`
	To        []string `json:"to,omitempty"`
	Cc        []string `json:"cc,omitempty"`
	Bcc       []string `json:"bcc,omitempty"`
	Subject   string   `json:"subject,omitempty"`
	InReplyTo string   `json:"in_reply_to,omitempty" jsonschema:"id of the email to answer, which fills in to and subject"`
	ReplyAll  bool     `json:"reply_all,omitempty"`
	Attach    []string `json:"attach,omitempty" jsonschema:"paths of files"`
	Account   string   `json:"account,omitempty"`
}

// An outgoing message is complete but for its date and its Message-ID.
type outgoing struct {
	account       account
	from          *mail.Address
	to, cc, bcc   []*mail.Address
	subject, text string
	files         []file
	// answers is the message that it replies to, if any. references are the Message-IDs of the thread, with the
	// answered message's last.
	answers    *messageID
	references []string
}

type file struct {
	name, kind string
	data       []byte
}

// compose checks a call and gathers all that its message needs. It uses only an account for which able returns nil.
func (c *Client) compose(
	ctx context.Context, args composeArgs, files attachable, able func(account) error,
) (m outgoing, err error) {
	m.subject = oneLine(args.Subject)
	m.text = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(args.Text)
	switch {
	case len(m.subject) > maxSubjectBytes:
		return m, fmt.Errorf("the subject is longer than %d bytes; shorten it", maxSubjectBytes)
	case len(m.text) > maxTextBytes:
		return m, fmt.Errorf("the text is longer than %d KiB; attach it as a file", maxTextBytes>>10)
	case args.ReplyAll && args.InReplyTo == "":
		return m, errors.New("reply_all needs in_reply_to")
	}
	if err := secret.RefusePlaceholder(m.subject + "\n" + m.text); err != nil {
		return m, err
	}
	if args.InReplyTo != "" {
		id, err := c.parseID(args.InReplyTo)
		if err != nil {
			return m, err
		}
		m.answers = &id
	}
	if m.account, err = c.author(args.Account, m.answers, able); err != nil {
		return m, err
	}
	if m.from, err = mail.ParseAddress(cmp.Or(m.account.From, m.account.Username)); err != nil {
		return m, fmt.Errorf(`mail account %s needs its address in "from"`, m.account.label())
	}
	var toErr, ccErr, bccErr error
	m.to, toErr = parseAddresses(args.To...)
	m.cc, ccErr = parseAddresses(args.Cc...)
	m.bcc, bccErr = parseAddresses(args.Bcc...)
	if err := cmp.Or(toErr, ccErr, bccErr); err != nil {
		return m, err
	}
	if m.answers != nil {
		original, err := m.answers.load(ctx, imap.FetchItemBodySection{
			Specifier: imap.PartSpecifierHeader,
			Partial:   &imap.SectionPartial{Size: 1 << 20},
		})
		if err == nil {
			err = m.replyTo(original.part, args.ReplyAll)
		}
		if err != nil {
			return m, err
		}
	}
	m.dropRepeats()
	if len(m.recipients()) > maxRecipients {
		return m, fmt.Errorf("a message can have at most %d recipients", maxRecipients)
	}
	m.files, err = files.read(args.Attach)
	return m, err
}

// author picks the account to write from: the named one, or else the one that received the message being answered, or
// else the first for which able returns nil.
func (c *Client) author(name string, answers *messageID, able func(account) error) (account, error) {
	var names []string
	var unable error
	for _, a := range c.accounts {
		names = append(names, a.label())
		if name != "" && !strings.EqualFold(name, a.label()) && !strings.EqualFold(name, a.Username) {
			continue
		}
		// An account may be listed again for another folder.
		otherAccount := answers != nil && (a.Server != answers.account.Server || a.Username != answers.account.Username)
		if name == "" && otherAccount {
			continue
		}
		if unable = able(a); unable == nil {
			return a, nil
		}
	}
	unknown := fmt.Errorf("there is no account %q; there are: %s", line(name, 60), strings.Join(names, ", "))
	return account{}, cmp.Or(unable, unknown)
}

// replyTo fills in the thread, and whatever of the subject and the recipients was not given.
func (m *outgoing) replyTo(original part, all bool) error {
	if m.subject == "" {
		if m.subject = line(oneLine(original.subject()), maxSubjectBytes); !replyPrefix().MatchString(m.subject) {
			m.subject = strings.TrimSpace("Re: " + m.subject)
		}
	}
	if own := anyMessageID().FindString(original.field("Message-ID")); own != "" {
		thread := cmp.Or(original.field("References"), original.field("In-Reply-To"))
		m.references = append(anyMessageID().FindAllString(thread, -1), own)
		if over := len(m.references) - maxReferences; over > 0 { // The first names the thread.
			m.references = slices.Delete(m.references, 1, 1+over)
		}
	}
	isOwn := func(a *mail.Address) bool { return strings.EqualFold(a.Address, m.from.Address) }
	var err error
	if m.to == nil {
		m.to, err = parseAddresses(cmp.Or(original.field("Reply-To"), original.field("From")))
		if len(m.to) == 1 && isOwn(m.to[0]) { // A follow-up to the account's own message.
			m.to, err = parseAddresses(original.field("To"))
		}
	}
	if all && err == nil {
		var others []*mail.Address
		others, err = parseAddresses(original.field("To"), original.field("Cc"))
		m.cc = append(m.cc, slices.DeleteFunc(others, isOwn)...)
	}
	if err != nil {
		return fmt.Errorf("give the recipients yourself, since those of that message cannot be read: %w", err)
	}
	return nil
}

func parseAddresses(lists ...string) (all []*mail.Address, err error) {
	for _, list := range lists {
		if strings.TrimSpace(list) == "" {
			continue
		}
		addresses, err := (&mail.AddressParser{WordDecoder: part{}.words()}).ParseList(list)
		// An address that needs quoting is refused. It is unsafe in SMTP's commands, and the owner could read it as
		// two addresses.
		if err != nil || slices.ContainsFunc(addresses, func(a *mail.Address) bool {
			return strings.Count(a.Address, "@") != 1 || len(a.Address) > 254 ||
				strings.ContainsFunc(a.Address, func(r rune) bool {
					return !unicode.IsPrint(r) || strings.ContainsRune(` <>(),;:\"`, r)
				})
		}) {
			return nil, fmt.Errorf("%q is not an address like ann@example.com or Ann Lee <ann@example.com>",
				line(list, 100))
		}
		for _, a := range addresses {
			a.Name = oneLine(part{}.decodeWords(a.Name))
			if len(a.Name) > maxNameBytes || strings.Contains(a.Name, "=?") || strings.Contains(a.Name, "\ufffd") {
				a.Name = ""
			}
		}
		all = append(all, addresses...)
	}
	return all, nil
}

func (m *outgoing) dropRepeats() {
	seen := map[string]bool{}
	for _, list := range []*[]*mail.Address{&m.to, &m.cc, &m.bcc} {
		*list = slices.DeleteFunc(*list, func(a *mail.Address) bool {
			key := strings.ToLower(a.Address)
			repeated := seen[key]
			seen[key] = true
			return repeated
		})
	}
}

func (m *outgoing) recipients() (addresses []string) {
	for _, a := range slices.Concat(m.to, m.cc, m.bcc) {
		addresses = append(addresses, a.Address)
	}
	return addresses
}

// attachable is the files that a run may read, except those that hold a secret. An approval request does not show a
// file's content, so the owner could not notice one.
type attachable struct {
	*sandbox.Files
	secrets *secret.Masker
}

func (files attachable) read(paths []string) (read []file, err error) {
	if len(paths) > maxFiles {
		return nil, fmt.Errorf("a message can have at most %d attachments", maxFiles)
	}
	left := int64(maxAttachedBytes)
	for _, path := range paths {
		data, err := files.ReadFile(path, left)
		if errors.Is(err, sandbox.ErrTooLarge) {
			return nil, fmt.Errorf("the attachments are larger than %d MiB together; send fewer or smaller ones",
				maxAttachedBytes>>20)
		} else if err != nil {
			return nil, err
		}
		if text := string(data); files.secrets.Mask(text) != text {
			return nil, fmt.Errorf("%s holds one of Vigil's keys or passwords, so it cannot be attached", path)
		}
		left -= int64(len(data))
		kind, _, _ := strings.Cut(mime.TypeByExtension(filepath.Ext(path)), ";")
		// MIME does not allow message and multipart types to be encoded in base64.
		if kind == "" || strings.HasPrefix(kind, "message/") || strings.HasPrefix(kind, "multipart/") {
			kind = "application/octet-stream"
		}
		read = append(read, file{oneLine(filepath.Base(path)), kind, data})
	}
	return read, nil
}

// oneLine keeps text from ending its header field.
func oneLine(text string) string {
	return strings.Join(strings.FieldsFunc(strings.ToValidUTF8(text, "\uFFFD"), func(r rune) bool {
		return unicode.IsSpace(r) || unicode.IsControl(r)
	}), " ")
}
