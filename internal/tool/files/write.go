package files

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/vigil/vigil/internal/text/secret"
)

// maxEdit is the largest file that edit_file holds in memory.
const maxEdit = 16 << 20

type writeArgs struct {
	Path    string `json:"path"`
	Content string `json:"content"`
}

func (d fileTools) write(_ context.Context, args writeArgs) (string, error) {
	done := fmt.Sprintf("Wrote %d bytes to %s.", len(args.Content), args.Path)
	if !strings.Contains(args.Content, secret.Placeholder) {
		return done, d.WriteFile(args.Path, []byte(args.Content))
	}
	err := d.Edit(args.Path, maxEdit, func(old []byte) ([]byte, error) {
		old, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), old) // As read_file showed it.
		if err != nil {
			return nil, err
		}
		return d.keepSecrets(string(old), args.Content)
	})
	if errors.Is(err, fs.ErrNotExist) {
		err = errPlaceholder
	}
	return done + keptNote, err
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
}

func (d fileTools) edit(_ context.Context, args editArgs) (string, error) {
	if args.OldText == "" {
		return d.append(args.Path, args.NewText)
	}
	// Models write \n whatever the file has.
	unix := strings.NewReplacer("\r\n", "\n")
	old, err := regexp.Compile(strings.ReplaceAll(regexp.QuoteMeta(unix.Replace(args.OldText)), "\n", `\r?\n`))
	if err != nil {
		return "", errors.New("old_text is too long; use write_file")
	}
	replace := func(content []byte) ([]byte, error) {
		if bytes.IndexByte(content, 0) >= 0 {
			return nil, errors.New("this is not UTF-8 text; write_file can replace all of it")
		}
		at := old.FindIndex(content)
		// Other bytes stay as they are, but UTF-8 among them would leave a file in two encodings.
		if !utf8.Valid(content) && (at == nil || utf8.RuneCountInString(args.NewText) < len(args.NewText)) {
			return nil, errors.New(otherEncoding)
		}
		if at == nil {
			return nil, errors.New("old_text is not in the file; " +
				"read it again and copy the text exactly, with its spaces")
		}
		next := at[0] + 1
		if bytes.HasPrefix(content[at[0]:], []byte("\r\n")) {
			next++
		}
		if next <= len(content) && old.Match(content[next:]) {
			return nil, errors.New("old_text occurs more than once; include more of the text around it")
		}
		replacement := strings.ReplaceAll(unix.Replace(args.NewText), "\n", lineEnding(content, at[0]))
		return slices.Concat(content[:at[0]], []byte(replacement), content[at[1]:]), nil
	}
	var note string
	if strings.Contains(args.NewText, secret.Placeholder) {
		note = keptNote
	}
	err = d.Edit(args.Path, maxEdit, func(content []byte) ([]byte, error) {
		if !strings.Contains(args.OldText+args.NewText, secret.Placeholder) {
			return replace(content)
		}
		edited, err := replace([]byte(d.secrets.Mask(string(content)))) // The model quotes what it was shown.
		if err != nil {
			return nil, err
		}
		return d.keepSecrets(string(content), string(edited))
	})
	return "Edited " + args.Path + "." + note, err
}

// append adds text to the end of a file, as whole lines.
func (d fileTools) append(path, text string) (string, error) {
	if text = strings.TrimSuffix(strings.ReplaceAll(text, "\r\n", "\n"), "\n"); text == "" {
		return "", errors.New("old_text and new_text are both empty")
	}
	if strings.Contains(text, secret.Placeholder) {
		return "", errPlaceholder
	}
	return "Added it at the end of " + path + ".", d.Edit(path, maxEdit, func(content []byte) ([]byte, error) {
		if bytes.IndexByte(content, 0) >= 0 || !utf8.Valid(content) && utf8.RuneCountInString(text) < len(text) {
			return nil, errors.New(otherEncoding)
		}
		lines := text + "\n"
		if len(content) > 0 && !bytes.HasSuffix(content, []byte("\n")) {
			lines = "\n" + lines
		}
		return append(content, strings.ReplaceAll(lines, "\n", lineEnding(content, len(content)))...), nil
	})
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
