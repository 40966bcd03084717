package files

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"regexp"
	"strings"

	"github.com/vigil/vigil/internal/text/secret"
	"github.com/vigil/vigil/pkg/agent"
)

// maxEdit is the largest file that edit_file holds in memory.
const maxEdit = 16 << 20

// maxPlaces is how many matches one edit may replace.
const maxPlaces = 100_000

type writeArgs struct {
	Path    string `json:"path"`
	Content string `json:"content"`
}

func (d fileTools) write(_ context.Context, args writeArgs) (agent.Result, error) {
	if err := cmp.Or(refuseFolder(args.Path), refuseOffice(args.Path)); err != nil {
		return agent.Result{}, err
	}
	views, err := d.views()
	if err != nil {
		return agent.Result{}, err
	}
	unread, err := d.mayReplace(args.Path, views)
	if err != nil {
		return agent.Result{}, err
	}
	if isWorkbook(args.Path) {
		return d.writeWorkbook(args)
	}
	done := fmt.Sprintf("Wrote %d bytes to %s.", len(args.Content), args.Path)
	if unread > 0 {
		done += fmt.Sprintf(" That replaced %d bytes which you had not read.", unread)
	}
	stored, encoding, err := d.storedAs(args.Path, views)
	if err != nil {
		return agent.Result{}, err
	}
	content, err := encode(stored, []byte(args.Content))
	if err != nil {
		return agent.Result{}, err
	}
	if strings.Contains(args.Content, secret.Placeholder) {
		done += keptNote
		content, err = d.writeWithSecrets(args, encoding)
	} else {
		err = d.WriteFile(args.Path, content)
	}
	if err != nil {
		return agent.Result{}, err
	}
	return d.result(done, args.Path, view{Version: versionOf(content), Wrote: true, Encoding: encoding})
}

func refuseFolder(path string) error {
	if strings.HasSuffix(path, "/") || strings.HasSuffix(path, "/.") {
		return fmt.Errorf("%s names a folder; give the path of a file in it, and the folder is made too", path)
	}
	return nil
}

// writeWithSecrets returns what it wrote.
func (d fileTools) writeWithSecrets(args writeArgs, encoding string) (content []byte, err error) {
	err = d.Edit(args.Path, maxEdit, func(old []byte) ([]byte, error) {
		content, err = recode(old, encoding, func(text []byte) ([]byte, error) {
			return d.keepSecrets(string(text), args.Content)
		})
		return content, err
	})
	if errors.Is(err, fs.ErrNotExist) {
		err = errPlaceholder
	}
	return content, err
}

const keptNote = " Its secrets are unchanged."

// errPlaceholder keeps a copy with masked secrets from being made, and then moved over the original.
var errPlaceholder = errors.New("nothing was written, as " + secret.Placeholder +
	" stands for a secret that you cannot see and this file does not hold; " +
	"change the original in place with edit_file, or write another word")

// keepSecrets returns what to write in place of old, with its secrets put back.
func (d fileTools) keepSecrets(old, edited string) ([]byte, error) {
	restored, err := d.secrets.Restore(old, edited)
	if err != nil {
		return nil, fmt.Errorf("nothing was written: %w; use edit_file on text beside the secret", err)
	}
	if strings.Count(restored, secret.Placeholder) > strings.Count(old, secret.Placeholder) {
		return nil, errPlaceholder
	}
	return []byte(restored), nil
}

type editArgs struct {
	Path    string `json:"path"`
	OldText string `json:"old_text"`
	NewText string `json:"new_text"`
	All     bool   `json:"all,omitempty"`
}

func (d fileTools) edit(_ context.Context, args editArgs) (agent.Result, error) {
	if err := refuseFolder(args.Path); err != nil {
		return agent.Result{}, err
	}
	if args.OldText == "" {
		return d.append(args.Path, args.NewText)
	}
	var places int
	edited, err := d.change(d.Edit, args.Path, func(content []byte) (changed []byte, err error) {
		if !strings.Contains(args.OldText+args.NewText, secret.Placeholder) {
			changed, places, err = args.replace(content)
			return changed, err
		}
		// The model quotes what it was shown.
		if changed, places, err = args.replace([]byte(d.secrets.Mask(string(content)))); err != nil {
			return nil, err
		}
		return d.keepSecrets(string(content), string(changed))
	})
	if err != nil {
		return agent.Result{}, err
	}
	done := "Edited " + args.Path + "."
	if places > 1 {
		done = fmt.Sprintf("Edited %s in %d places.", args.Path, places)
	}
	if strings.Contains(args.NewText, secret.Placeholder) {
		done += keptNote
	}
	return d.result(done, args.Path, edited)
}

// rewrite returns what a file is to hold in place of old.
type rewrite = func(old []byte) ([]byte, error)

// change has edit, which is Edit or EditOrCreate, change the text of a file and keep its encoding.
func (d fileTools) change(edit func(string, int64, rewrite) error, path string, change rewrite) (view, error) {
	views, err := d.views()
	if err != nil {
		return view{}, err
	}
	var edited view
	err = edit(path, maxEdit, func(old []byte) ([]byte, error) {
		if old == nil {
			first, err := change(nil)
			edited = view{Version: versionOf(first), Wrote: true}
			return first, err
		}
		before := versionOf(old)
		encoding := encodingOf(views, before)
		if !isText(bytes.NewReader(old), encoding) {
			return nil, errNotText
		}
		changed, err := recode(old, encoding, change)
		edited = view{Edited: before, Version: versionOf(changed), Encoding: encoding}
		return changed, err
	})
	return edited, err
}

func (args editArgs) replace(content []byte) (changed []byte, places int, err error) {
	// Models write \n whatever the file has.
	unix := strings.NewReplacer("\r\n", "\n")
	old, err := regexp.Compile(strings.ReplaceAll(regexp.QuoteMeta(unix.Replace(args.OldText)), "\n", `\r?\n`))
	if err != nil {
		return nil, 0, errors.New("old_text is too long; use write_file")
	}
	if bytes.IndexByte(content, 0) >= 0 {
		return nil, 0, errNotText
	}
	matches := old.FindAllIndex(content, maxPlaces+1)
	if matches == nil {
		return nil, 0, errors.New("old_text is not in the file; " +
			"read it again and copy the text exactly, with its spaces")
	}
	next := matches[0][0] + 1 // A second match may overlap the first.
	if bytes.HasPrefix(content[matches[0][0]:], []byte("\r\n")) {
		next++
	}
	if !args.All && next <= len(content) && old.Match(content[next:]) {
		return nil, 0, errors.New("old_text occurs more than once; " +
			"include more of the text around it, or set all to replace each")
	}
	if len(matches) > maxPlaces || len(matches)*len(args.NewText) > maxEdit {
		return nil, 0, fmt.Errorf("one edit may change %d places and write %d MiB; use a command such as sed",
			maxPlaces, maxEdit>>20)
	}
	replacement := strings.ReplaceAll(unix.Replace(args.NewText), "\n", lineEnding(content, matches[0][0]))
	changed = make([]byte, 0, len(content)+len(matches)*len(replacement))
	from := 0
	for _, match := range matches {
		changed = append(append(changed, content[from:match[0]]...), replacement...)
		from = match[1]
	}
	return append(changed, content[from:]...), len(matches), nil
}

// append adds text to the end of a file, as whole lines. It makes the file if there is none.
func (d fileTools) append(path, text string) (agent.Result, error) {
	if text = strings.TrimSuffix(strings.ReplaceAll(text, "\r\n", "\n"), "\n"); text == "" {
		return agent.Result{}, errors.New("old_text and new_text are both empty")
	}
	if strings.Contains(text, secret.Placeholder) {
		return agent.Result{}, errPlaceholder
	}
	lines := text + "\n"
	edited, err := d.change(d.EditOrCreate, path, func(content []byte) ([]byte, error) {
		if bytes.IndexByte(content, 0) >= 0 {
			return nil, errNotText
		}
		if len(content) > 0 && !bytes.HasSuffix(content, []byte("\n")) {
			lines = "\n" + lines
		}
		return append(content, strings.ReplaceAll(lines, "\n", lineEnding(content, len(content)))...), nil
	})
	if err != nil {
		return agent.Result{}, err
	}
	done := "Added it at the end of " + path + "."
	if edited.Wrote {
		done = "Made " + path + ", which did not exist, and added it."
	}
	return d.result(done, path, edited)
}

// lineEnding returns the ending of the line at an offset, or else of the line before.
func lineEnding(content []byte, offset int) string {
	end := bytes.LastIndexByte(content, '\n')
	if i := bytes.IndexByte(content[offset:], '\n'); i >= 0 {
		end = offset + i
	}
	if end > 0 && content[end-1] == '\r' {
		return "\r\n"
	}
	return "\n"
}
