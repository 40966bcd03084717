package api

import (
	"fmt"
	"strings"
	"unicode"

	"github.com/vigil/vigil/internal/access"
	"github.com/vigil/vigil/internal/channel/inbox"
	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/pkg/chat"
)

// Command is a slash command: a way to type a Request. Buttons in chats hold commands too, and old messages keep
// theirs, so a command that a button has held must go on working.
type Command struct {
	// Usage is the name, and then its arguments as /help shows them.
	Usage string
	// Help is empty for a command that menus and /help leave out, such as a button's.
	Help string
	// Op is the operation that it mainly stands for. If that is for owners, so is the whole command.
	Op    Info
	Parse func(args string) (Request, error)
}

// Slash returns the command that always stands for one operation.
func (op Op[Req, Res]) Slash(usage, help string, parse func(args string) Req) Command {
	return Command{usage, help, op.Info, func(args string) (Request, error) { return op.With(parse(args)), nil }}
}

// NoArgs parses the arguments of a command that takes none.
func NoArgs(string) None { return None{} }

// AnID parses the arguments of a command that takes an id.
func AnID(args string) ByID { return ByID{args} }

// AddCommands adds commands, in the order of the menu.
func (s *Service) AddCommands(commands ...Command) { s.Commands = append(s.Commands, commands...) }

// Split splits "/name arguments". A path, such as "/etc/hosts is odd", is no command.
func Split(text string) (name, args string, ok bool) {
	rest, ok := strings.CutPrefix(strings.TrimSpace(text), "/")
	name, args = Cut(rest)
	noLetter := func(r rune) bool { return r > unicode.MaxASCII || !unicode.IsLetter(r) }
	ok = ok && name != "" && !strings.ContainsFunc(name, noLetter)
	return strings.ToLower(name), args, ok
}

// Cut splits off the first word.
func Cut(text string) (word, rest string) {
	if i := strings.IndexFunc(text, unicode.IsSpace); i >= 0 {
		return text[:i], strings.TrimSpace(text[i:])
	}
	return text, ""
}

func (s *Service) command(name string) (Command, bool) {
	for _, c := range s.Commands {
		if own, _ := Cut(c.Usage); own == name {
			return c, true
		}
	}
	return Command{}, false
}

func isHelp(name string) bool { return name == "help" || name == "start" }

// IsCommand implements inbox.SlashCommands. "/tmp is full" is a sentence,
// but an unknown word by itself is more likely a mistyped command.
func (s *Service) IsCommand(text string) bool {
	name, args, ok := Split(text)
	_, known := s.command(name)
	return ok && (known || isHelp(name) || args == "")
}

// HasCommand implements inbox.SlashCommands.
func (s *Service) HasCommand(name string) bool {
	_, known := s.command(strings.ToLower(name))
	return known
}

// OnlyReads implements inbox.SlashCommands.
func (s *Service) OnlyReads(text string) bool {
	name, args, ok := Split(text)
	c, known := s.command(name)
	if !ok || !known {
		return false
	}
	req, err := c.Parse(args)
	return err == nil && s.ops[req.Op].Mode != Writes
}

// RunCommand implements inbox.SlashCommands.
func (s *Service) RunCommand(tx *store.Tx, caller access.Identity, text string) (inbox.Answer, error) {
	answer, err := s.RunSlash(tx, caller, text)
	return answer.Words, err
}

// RunSlash runs a slash command, and returns its result in both forms.
func (s *Service) RunSlash(tx *store.Tx, caller access.Identity, text string) (Answer, error) {
	name, args, _ := Split(text)
	c, known := s.command(name)
	switch {
	case isHelp(name):
		return Answer{Words: s.help(caller)}, nil
	case !known:
		return Answer{}, fmt.Errorf("there is no command /%s; see /help", name)
	case !c.isFor(caller):
		return Answer{}, errNotOwner
	}
	req, err := c.Parse(args)
	if err != nil {
		return Answer{}, err
	}
	return s.Run(tx, caller, req)
}

func (c Command) isFor(caller access.Identity) bool { return caller.Owner || c.Op.Who == Anyone }

// Menu implements inbox.SlashCommands.
func (s *Service) Menu() []chat.Command {
	menu := []chat.Command{{Name: "help", Description: "List the commands"}}
	for _, c := range s.Commands {
		if c.Help != "" {
			name, args := Cut(c.Usage)
			menu = append(menu, chat.Command{Name: name, Args: args, Description: c.Help})
		}
	}
	return menu
}

func (s *Service) help(caller access.Identity) Words {
	lines := []string{"Write to me as you would to a person, or use a command:"}
	for _, c := range s.Commands {
		if c.Help != "" && c.isFor(caller) {
			lines = append(lines, "/"+c.Usage+": "+c.Help)
		}
	}
	return Words{Text: strings.Join(lines, "\n")}
}
