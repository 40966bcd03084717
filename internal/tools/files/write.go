package files

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// maxEdit is the largest file that edit_file holds in memory.
const maxEdit = 16 << 20

type writeArgs struct {
	Path    string `json:"path"`
	Content string `json:"content"`
}

func (d disk) write(_ context.Context, args writeArgs) (string, error) {
	return fmt.Sprintf("Wrote %d bytes to %s.", len(args.Content), args.Path), d.WriteFile(args.Path, []byte(args.Content))
}

type editArgs struct {
	Path    string `json:"path"`
	OldText string `json:"old_text"`
	NewText string `json:"new_text"`
}

func (d disk) edit(_ context.Context, args editArgs) (string, error) {
	if args.OldText == "" {
		return "", errors.New("old_text is empty; to add text, repeat the line before it in old_text and new_text, or use write_file")
	}
	// Models write \n whatever the file has.
	unix := strings.NewReplacer("\r\n", "\n")
	old, err := regexp.Compile(strings.ReplaceAll(regexp.QuoteMeta(unix.Replace(args.OldText)), "\n", `\r?\n`))
	if err != nil {
		return "", errors.New("old_text is too long; use write_file")
	}
	return "Edited " + args.Path + ".", d.Edit(args.Path, maxEdit, func(content []byte) ([]byte, error) {
		if bytes.IndexByte(content, 0) >= 0 {
			return nil, errors.New("this is not UTF-8 text; write_file can replace all of it")
		}
		at := old.FindIndex(content)
		if at == nil {
			return nil, errors.New("old_text is not in the file; read it again and copy the text exactly, with its spaces")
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
