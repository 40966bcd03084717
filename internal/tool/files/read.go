package files

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/vigil/vigil/internal/text/clip"
	"github.com/vigil/vigil/internal/text/document"
	"github.com/vigil/vigil/internal/tool"
	"github.com/vigil/vigil/pkg/agent"
	"github.com/vigil/vigil/pkg/llm"
)

var errBinary = errors.New("this is a binary file, not text, or its encoding is UTF-16 with no byte order mark")

const otherEncoding = "its encoding is not UTF-8; convert a copy, as with `iconv -f GBK -t UTF-8` or " +
	"`-f WINDOWS-1252`, or have it saved as UTF-8"

type readArgs struct {
	Path   string `json:"path"`
	Offset int    `json:"offset,omitempty" jsonschema:"first line"`
	Limit  int    `json:"limit,omitempty" jsonschema:"lines"`
}

// read shows an image as one, a document as its text, and any other file as it is.
func (d fileTools) read(ctx context.Context, args readArgs) (agent.Result, error) {
	file, err := d.Open(args.Path)
	if err != nil {
		return agent.Result{}, err
	}
	defer file.Close()
	current, _, err := versionOfFile(file)
	if err != nil {
		return agent.Result{}, err
	}
	source := bufio.NewReader(file)
	if head, _ := source.Peek(512); isImage(head) {
		data, err := io.ReadAll(io.LimitReader(source, document.MaxBytes+1))
		image, imageErr := tool.Image(ctx, data)
		return agent.Result{Text: "[The image " + args.Path + ".]", Images: []llm.Image{image}}, cmp.Or(err, imageErr)
	} else if document.Is(head) {
		read, shown, err := d.readDocument(ctx, source, args)
		if err != nil {
			return agent.Result{}, err
		}
		shown.Version = current
		result, err := d.result(read.Text, args.Path, shown)
		result.Images = read.Images
		return result, err
	}
	text, shown, err := readLines(ctx, source, args)
	if err != nil {
		return agent.Result{}, err
	}
	shown.Version = current
	return d.result(text, args.Path, shown)
}

func readLines(ctx context.Context, source io.Reader, args readArgs) (text string, shown view, err error) {
	if args.Offset < 0 || args.Limit < 0 {
		return "", shown, errors.New("offset and limit cannot be negative; lines count from 1")
	}
	var out page
	var invalid []int // The lines shown that are not UTF-8.
	first, last := max(1, args.Offset), 0
	shown = view{First: first, End: true}
	err = scanLines(ctx, args.Path, source, func(number int, line []byte) bool {
		last = number
		if number < first {
			return true
		}
		if (args.Limit == 0 || number-first < args.Limit) && out.add(string(line)) {
			if !utf8.Valid(line) {
				invalid = append(invalid, number)
			}
			shown.Last = number
			return true
		}
		shown.End = false
		fmt.Fprintf(&out, "\n[Lines %d-%d. Read on with offset=%d.]", first, number-1, number)
		return false
	})
	switch {
	case err != nil:
		return "", shown, err
	case last == 0:
		return "[The file is empty.]", shown, nil
	case last < first:
		return "", shown, fmt.Errorf("offset %d is past the end: %s has %d lines", first, args.Path, last)
	case len(invalid)*20 > last-first:
		return "", shown, fmt.Errorf("%s, line %d: %s", args.Path, invalid[0], otherEncoding)
	case invalid != nil: // A stray byte in a log should not hide the rest of it.
		fmt.Fprintf(&out, "\n[From line %d on, ? stands for bytes whose encoding is not UTF-8.]", invalid[0])
	}
	return out.String(), shown, nil
}

// eachLine hands over a text file's lines with their endings, until visit returns false.
// A line longer than a page counts as several, so that an offset can reach every part of it.
func (d fileTools) eachLine(ctx context.Context, path string, visit func(number int, line []byte) bool) error {
	file, err := d.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	return scanLines(ctx, path, file, visit)
}

// decoded returns a file's text without its byte order mark, or errBinary.
func decoded(file io.Reader) (io.Reader, error) {
	text := bufio.NewReader(transform.NewReader(file, unicode.BOMOverride(transform.Nop)))
	if head, _ := text.Peek(text.Size()); bytes.IndexByte(head, 0) >= 0 {
		return nil, errBinary
	}
	return text, nil
}

func scanLines(ctx context.Context, path string, file io.Reader, visit func(number int, line []byte) bool) error {
	text, err := decoded(file)
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	lines := bufio.NewScanner(text)
	lines.Split(func(data []byte, atEOF bool) (int, []byte, error) {
		end := bytes.IndexByte(data[:min(len(data), pageSize)], '\n') + 1
		switch {
		case end > 0:
		case len(data) > pageSize:
			end = len(clip.Head(string(data[:pageSize+1]), pageSize))
		case atEOF && len(data) > 0:
			end = len(data)
		default:
			return 0, nil, nil
		}
		return end, data[:end], nil
	})
	for number := 1; ctx.Err() == nil && lines.Scan() && visit(number, lines.Bytes()); {
		number++
	}
	return cmp.Or(ctx.Err(), lines.Err())
}

type listArgs struct {
	Path string `json:"path,omitempty"`
}

func (d fileTools) list(_ context.Context, args listArgs) (string, error) {
	dir := cmp.Or(args.Path, ".")
	entries, err := d.ReadDir(dir)
	if parent, glob := path.Split(dir); errors.Is(err, fs.ErrNotExist) && strings.ContainsAny(glob, "*?[") {
		entries, err = d.ReadDir(parent)
		entries = slices.DeleteFunc(entries, func(entry fs.DirEntry) bool {
			matched, _ := path.Match(glob, entry.Name())
			return !matched
		})
	}
	if err != nil {
		return "", err
	}
	var out page
	for i, entry := range entries {
		if !out.add(describe(entry) + "\n") {
			fmt.Fprintf(&out, "[%d more, from %q. End the path with a glob, such as a*, to list some of them.]",
				len(entries)-i, entry.Name())
			break
		}
	}
	return cmp.Or(out.String(), "[Nothing is there.]"), nil
}

func describe(entry fs.DirEntry) string {
	info, err := entry.Info()
	switch {
	case entry.IsDir():
		return entry.Name() + "/"
	case entry.Type()&fs.ModeSymlink != 0:
		return entry.Name() + " (link)"
	case err != nil || !entry.Type().IsRegular():
		return entry.Name()
	}
	return fmt.Sprintf("%s (%d bytes)", entry.Name(), info.Size())
}
