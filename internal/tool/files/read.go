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
	"sync"

	"github.com/vigil/vigil/internal/text/charset"
	"github.com/vigil/vigil/internal/text/clip"
	"github.com/vigil/vigil/internal/text/document"
	"github.com/vigil/vigil/internal/tool"
	"github.com/vigil/vigil/pkg/agent"
	"github.com/vigil/vigil/pkg/llm"
)

type readArgs struct {
	Path     string `json:"path"`
	Offset   int    `json:"offset,omitempty"`
	Limit    int    `json:"limit,omitempty"`
	Encoding string `json:"encoding,omitempty"`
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
	if head, _ := source.Peek(document.HeadBytes); isImage(head) {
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
		result.Images, result.Partial = read.Images, !shown.End || document.HasGaps(read.Text)
		return result, err
	}
	content, err := decoded(source, args.Encoding)
	if err != nil {
		return agent.Result{}, fmt.Errorf("%s: %w", args.Path, err)
	}
	text, shown, err := readLines(ctx, content, args)
	if err != nil {
		return agent.Result{}, err
	}
	shown.Version, shown.Encoding = current, args.Encoding
	result, err := d.result(text, args.Path, shown)
	result.Partial = !shown.End
	return result, err
}

func readLines(ctx context.Context, source textFile, args readArgs) (text string, shown view, err error) {
	if args.Offset < 0 || args.Limit < 0 {
		return "", shown, errors.New("offset and limit cannot be negative; lines count from 1")
	}
	var out page
	var invalid error
	first, last := max(1, args.Offset), 0
	shown = view{First: first, End: true}
	err = scanLines(ctx, source, func(number int, line []byte) bool {
		last = number
		if number < first {
			return true
		}
		if (args.Limit == 0 || number-first < args.Limit) && out.add(string(line)) {
			if err := source.Check(line); err != nil && invalid == nil {
				invalid = fmt.Errorf("line %d: %w", number, err)
			}
			shown.Last = number
			return true
		}
		shown.End = false
		split := ""
		if !strings.HasSuffix(out.String(), "\n") {
			split = " This line goes on, and here and in grep each part of it counts as a line."
		}
		fmt.Fprintf(&out, "\n[Lines %d-%d.%s Read on with offset=%d.]", first, number-1, split, number)
		return false
	})
	switch {
	case err != nil:
		return "", shown, err
	case last == 0:
		return "[The file is empty.]", shown, nil
	case last < first:
		return "", shown, fmt.Errorf("offset %d is past the end: %s has %d lines", first, args.Path, last)
	case invalid != nil && args.Encoding == "":
		return "", shown, fmt.Errorf("%s, %w; %s. If only a few bytes are damaged, give utf-8",
			args.Path, invalid, charset.Advice)
	case invalid != nil: // A stray byte in a log should not hide the rest of it.
		fmt.Fprintf(&out, "\n[From %v. ? or \ufffd stands for such bytes; if there are many, try another encoding.]",
			invalid)
	}
	return out.String(), shown, nil
}

// scanLines hands over a text's lines with their endings, until visit returns false.
// A line longer than a page counts as several, so that an offset can reach every part of it.
func scanLines(ctx context.Context, text io.Reader, visit func(number int, line []byte) bool) error {
	number := 0
	return scanBlocks(ctx, text, func(block []byte) bool {
		for line := range bytes.Lines(block) {
			number++
			if !visit(number, line) {
				return false
			}
		}
		return true
	})
}

// scanBuffers are shared, since grep reads many files that are much smaller than one.
var scanBuffers = sync.Pool{New: func() any { return new([4 * pageSize]byte) }}

// scanBlocks hands over a text in blocks of at most a page, until visit returns false.
// A block ends with a line if it holds the end of any.
func scanBlocks(ctx context.Context, text io.Reader, visit func(block []byte) bool) error {
	buffer := scanBuffers.Get().(*[4 * pageSize]byte)
	defer scanBuffers.Put(buffer)
	blocks := bufio.NewScanner(text)
	blocks.Buffer(buffer[:], len(buffer))
	blocks.Split(func(data []byte, atEOF bool) (int, []byte, error) {
		end := bytes.LastIndexByte(data[:min(len(data), pageSize)], '\n') + 1
		switch {
		case end > 0:
		case len(data) > pageSize:
			// Bytes that are not UTF-8 may have no start of a letter to cut at.
			end = cmp.Or(len(clip.Head(string(data[:pageSize+1]), pageSize)), pageSize)
		case atEOF && len(data) > 0:
			end = len(data)
		default:
			return 0, nil, nil
		}
		return end, data[:end], nil
	})
	for more := true; more; {
		more = ctx.Err() == nil && blocks.Scan() && visit(blocks.Bytes())
	}
	return cmp.Or(ctx.Err(), blocks.Err())
}

type listArgs struct {
	Path string `json:"path,omitempty"`
}

func (d fileTools) list(_ context.Context, args listArgs) (agent.Result, error) {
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
		return agent.Result{}, err
	}
	var out page
	for i, entry := range entries {
		if !out.add(describe(entry) + "\n") {
			fmt.Fprintf(&out, "[%d more, from %q. End the path with a glob, such as a*, to list some of them.]",
				len(entries)-i, entry.Name())
			return agent.Result{Text: out.String(), Partial: true}, nil
		}
	}
	return agent.Text(cmp.Or(out.String(), "[Nothing is there.]")), nil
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
