package memory

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/vigil/vigil/internal/memory/folder"
	"github.com/vigil/vigil/internal/prompt"
	"github.com/vigil/vigil/internal/run"
	"github.com/vigil/vigil/internal/sandbox"
	"github.com/vigil/vigil/internal/text/clip"
	"github.com/vigil/vigil/internal/text/lazy"
	"github.com/vigil/vigil/internal/text/words"
	"github.com/vigil/vigil/pkg/agent"
)

const (
	maxEntry = 4000
	bom      = "\ufeff"
)

type rememberArgs struct {
	Add    string `json:"add,omitempty" jsonschema:"a lasting fact"`
	Forget string `json:"forget,omitempty" jsonschema:"the fact to remove"`
	Note   string `json:"note,omitempty" jsonschema:"for today's note"`
}

func rememberTool(h *run.Handle) agent.Tool {
	const description = "Update your memory."
	tool := agent.NewTool("remember", description, func(ctx context.Context, args rememberArgs) (agent.Result, error) {
		now := time.Now().In(h.Setup.Config.Location())
		if args.Note != "" {
			if err := h.MarkFile(noteName(now), h.CallsExposedBy()); err != nil {
				return agent.Result{}, err
			}
		}
		if saying := run.Saying(ctx); saying != "" {
			args.Add = "The user said: “" + saying + "”"
		}
		done, err := remember(h.Files.Searching(), args, now)
		if err != nil && done != "" {
			err = fmt.Errorf("%w. The rest was done: %s", err, done)
		}
		return agent.Text(done), err
	})
	tool.Forms = rememberForms
	tool.Traits = agent.TraitsFrom(func(args rememberArgs) agent.Traits {
		// A note goes to an ordinary file, which keeps the run's mark.
		return agent.Traits{Writes: true, Path: factsFile, Lasting: true, Keeps: args.Add, Drops: args.Forget}
	})
	return tool
}

func remember(files *sandbox.Files, args rememberArgs, now time.Time) (done string, err error) {
	add := entry(args.Add)
	forget := gist(args.Forget)
	note := entry(args.Note)
	switch {
	case add+forget+note == "":
		return "", errors.New("give add, forget or note")
	case max(len(add), len(note)) > maxEntry:
		return "", fmt.Errorf("an entry takes at most %d bytes; shorten or split it", maxEntry)
	}
	if add+forget != "" {
		err := edit(files, factsFile, func(lines []string) (_ []string, err error) {
			lines, done, err = changeFacts(lines, add, forget)
			return lines, err
		})
		if err != nil {
			return "", err
		}
	}
	if note != "" {
		name := noteName(now)
		if err := edit(files, name, func(lines []string) ([]string, error) {
			return addLine(lines, now.Format("- 15:04 ")+note), nil
		}); err != nil {
			return done, err
		}
		done += " Noted in " + name + "."
	}
	return strings.TrimSpace(done), nil
}

func noteName(day time.Time) string { return folder.Name + "/" + day.Format(noteLayout) }

func changeFacts(lines []string, add, forget string) (_ []string, done string, err error) {
	if forget != "" {
		line, err := find(lines, forget)
		if err != nil {
			return nil, "", err
		}
		lines = slices.DeleteFunc(lines, holds(line))
		done = fmt.Sprintf("Removed %q.", clip.Line(line, maxEntry))
	}
	if add == "" {
		return lines, done, nil
	}
	if !slices.ContainsFunc(lines, holds(add)) {
		lines = addLine(lines, "- "+add)
	}
	done += " Remembered."
	if len(strings.Join(lines, "")) > prompt.MaxFile {
		done += " But " + factsFile + " is too long for you to see its end; tell the user to shorten it."
	}
	return lines, done, nil
}

// find returns the line that equals text, or else the only line that mentions it. It refuses a line that also holds
// other facts, since forgetting it would lose those.
func find(lines []string, text string) (string, error) {
	var found []string
	for _, line := range lines {
		if gist(line) == text {
			return line, nil
		}
		if mentions(line, text) {
			found = append(found, line)
		}
	}
	switch len(found) {
	case 0:
		return "", fmt.Errorf("nothing was changed, as no line of %s has that text; copy it from the line", factsFile)
	case 1:
		if before, after, _ := strings.Cut(gist(found[0]), text); severalFacts().MatchString(before + " " + after) {
			return "", fmt.Errorf("nothing was changed, as the line says more than that; "+
				"give it in full, and what should stay in add:\n%s", clip.Line(found[0], maxEntry))
		}
		return found[0], nil
	}
	return "", fmt.Errorf("nothing was changed, as %d lines have that text; give one in full:\n%s",
		len(found), clip.Short(strings.Join(found, ""), maxEntry))
}

// mentions reports whether a line holds a text in whole words.
func mentions(line, text string) bool {
	terms := map[string]bool{}
	for _, term := range words.Terms(line) {
		terms[term] = true
	}
	isMissing := func(term string) bool { return !terms[term] }
	return strings.Contains(gist(line), text) && !slices.ContainsFunc(words.Query(text), isMissing)
}

var severalFacts = lazy.Regexp(`[,;.] |[，；、]|。\S| and `)

// entry puts text on one line, where it cannot open a comment that would hide later ones.
func entry(text string) string {
	return strings.TrimPrefix(strings.ReplaceAll(strings.Join(strings.Fields(text), " "), "<!--", "<! --"), "- ")
}

// gist normalises a line for comparison, by removing its bullet, letter case, extra spaces and final full stop.
func gist(line string) string {
	fields := strings.Fields(strings.ToLower(strings.TrimPrefix(line, bom)))
	if len(fields) > 0 && slices.Contains([]string{"-", "*", "+", "•"}, fields[0]) {
		fields = fields[1:]
	}
	return strings.TrimSuffix(strings.Join(fields, " "), ".")
}

func holds(text string) func(line string) bool {
	text = gist(text)
	return func(line string) bool { return gist(line) == text }
}

// addLine appends a line, with the ending that the file has.
func addLine(lines []string, text string) []string {
	end := "\n"
	if len(lines) > 0 && strings.HasSuffix(lines[0], "\r\n") {
		end = "\r\n"
	}
	if n := len(lines); n > 0 && !strings.HasSuffix(lines[n-1], "\n") {
		lines[n-1] += end
	}
	return append(lines, text+end)
}

// edit changes a file as it is at this moment, or creates it. The lines keep their endings.
func edit(files *sandbox.Files, name string, change func(lines []string) ([]string, error)) error {
	target, err := files.Resolve(name)
	if err == nil && !strings.EqualFold(filepath.Base(target), filepath.Base(name)) {
		return fmt.Errorf("%s is a link to another file, and only memory files can be changed this way", name)
	}
	return files.EditOrCreate(name, maxFile, func(old []byte) ([]byte, error) {
		text, marked := strings.CutPrefix(string(old), bom)
		if strings.ContainsRune(text, 0) {
			return nil, errors.New("this is not UTF-8 text; ask the user to save it as UTF-8")
		}
		lines, err := change(slices.Collect(strings.Lines(text)))
		if marked {
			lines = slices.Insert(lines, 0, bom)
		}
		return []byte(strings.Join(lines, "")), err
	})
}
