// Package command is the one table of things that Vigil does without a model.
// Chat commands, buttons and the command line all go through it.
package command

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"
	"unicode"

	"github.com/vigil/vigil/internal/access"
	"github.com/vigil/vigil/internal/channel/markup"
	"github.com/vigil/vigil/internal/config"
	"github.com/vigil/vigil/internal/routine"
	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/pkg/chat"
)

// Command is an entry in the table.
type Command struct {
	chat.Command
	OwnerOnly bool
	// Unlisted keeps it out of menus and /help, as for a button's command.
	Unlisted bool
	// Run works inside a write, so its effects and its answer are stored together. It must be quick.
	// An error undoes its effects, and is shown to the caller.
	Run func(Call) (Answer, error)
	// onlyReads, if set, says for which arguments Run changes nothing. It then gets a store.View, and may take its time.
	onlyReads func(args string) bool
}

// New returns a listed command that anybody may use.
func New(name, args, description string, run func(Call) (Answer, error)) Command {
	return Command{Command: chat.Command{Name: name, Args: args, Description: description}, Run: run}
}

// ForOwners returns the command for owners only.
func (c Command) ForOwners() Command {
	c.OwnerOnly = true
	return c
}

// Hidden returns the command unlisted.
func (c Command) Hidden() Command {
	c.Unlisted = true
	return c
}

// ReadOnly returns the command marked as one that changes nothing.
func (c Command) ReadOnly() Command {
	c.onlyReads = func(string) bool { return true }
	return c
}

// ReadOnlyAlone is ReadOnly for when it is given no arguments.
func (c Command) ReadOnlyAlone() Command {
	c.onlyReads = func(args string) bool { return args == "" }
	return c
}

// Call is one use of a command.
type Call struct {
	Tx     *store.Tx
	Config *config.Config
	Caller access.Identity
	Args   string
}

// Answer is plain text, never markup.
type Answer struct {
	Text string `json:"text"`
	// Columns marks text that needs a fixed-width font.
	Columns bool `json:"-"`
	// Data is the same in typed form, for --json and the dashboard.
	Data any `json:"data,omitempty"`
	// Run is the id of the run that will answer in the command's place, if one will.
	Run string `json:"-"`
}

// Say returns a formatted Answer and no error.
func Say(format string, args ...any) (Answer, error) {
	return Answer{Text: fmt.Sprintf(format, args...)}, nil
}

// Columns lines up rows of cells.
func Columns(rows [][]string) string {
	var text strings.Builder
	w := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		fmt.Fprintln(w, strings.Join(row, "\t"))
	}
	w.Flush()
	return strings.TrimRight(text.String(), "\n")
}

// Markdown returns the answer for a chat.
func (a Answer) Markdown() string {
	if a.Columns {
		return markup.Code(a.Text)
	}
	return markup.Escape(a.Text)
}

// Table is all the commands, in the order of the menu.
type Table []Command

// Parse splits "/name arguments". A path, such as "/etc/hosts is odd", is no command.
func Parse(text string) (name, args string, ok bool) {
	rest, ok := strings.CutPrefix(strings.TrimSpace(text), "/")
	name, args = Cut(rest)
	ok = ok && name != "" && !strings.ContainsFunc(name, func(r rune) bool { return r > unicode.MaxASCII || !unicode.IsLetter(r) })
	return strings.ToLower(name), args, ok
}

// Cut splits off the first word.
func Cut(text string) (word, rest string) {
	if i := strings.IndexFunc(text, unicode.IsSpace); i >= 0 {
		return text[:i], strings.TrimSpace(text[i:])
	}
	return text, ""
}

// Run runs the named command, if the caller may.
func (t Table) Run(name string, call Call) (answer Answer, err error) {
	if name == "help" || name == "start" {
		return t.help(call.Caller), nil
	}
	i := slices.IndexFunc(t, func(c Command) bool { return c.Name == name })
	if i < 0 {
		return Answer{}, fmt.Errorf("there is no command /%s; see /help", name)
	}
	if t[i].OwnerOnly && !call.Caller.Owner {
		return Answer{}, errors.New("only an owner can do that")
	}
	try := call.Tx.Try
	if t.OnlyReads(name, call.Args) {
		try = routine.Catch
	}
	err = try(func() (err error) {
		answer, err = t[i].Run(call)
		return err
	})
	return answer, err
}

// OnlyReads reports whether a command, with these arguments, can run outside a write.
func (t Table) OnlyReads(name, args string) bool {
	return slices.ContainsFunc(t, func(c Command) bool { return c.Name == name && c.onlyReads != nil && c.onlyReads(args) })
}

// Menu lists the commands for a platform's menu.
func (t Table) Menu() []chat.Command {
	menu := []chat.Command{{Name: "help", Description: "List the commands"}}
	for _, c := range t {
		if !c.Unlisted {
			menu = append(menu, c.Command)
		}
	}
	return menu
}

func (t Table) help(caller access.Identity) Answer {
	lines := []string{"Write to me as you would to a person, or use a command:"}
	for _, c := range t {
		if !c.Unlisted && (caller.Owner || !c.OwnerOnly) {
			lines = append(lines, strings.TrimSpace("/"+c.Name+" "+c.Args)+": "+c.Description)
		}
	}
	return Answer{Text: strings.Join(lines, "\n")}
}
