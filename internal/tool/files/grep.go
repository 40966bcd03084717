package files

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"syscall"
	"time"
	"unicode/utf8"

	"github.com/vigil/vigil/internal/text/clip"
)

const (
	searchTime = 30 * time.Second
	// maxLine is how much of one line is matched at a time.
	maxLine = 4 << 20
	// A long line is shown only around its match.
	shownBefore, shownAfter = 120, 280
)

var errFull = errors.New("there are more matches")

type grepArgs struct {
	Pattern string `json:"pattern" jsonschema:"RE2; (?i) ignores case"`
	Path    string `json:"path,omitempty"`
}

type search struct {
	fileTools
	pattern    *regexp.Regexp
	out        page
	unreadable int
	notUTF8    string // The first such file.
}

func (d fileTools) grep(ctx context.Context, args grepArgs) (string, error) {
	pattern, err := regexp.Compile(args.Pattern)
	if err != nil {
		return "", fmt.Errorf(`%w; put \ before a sign to search for the sign itself`, err)
	}
	limited, cancel := context.WithTimeout(ctx, searchTime)
	defer cancel()
	s := &search{fileTools: d, pattern: pattern}
	start := cmp.Or(args.Path, ".")
	if err = s.file(limited, start); errors.Is(err, syscall.EISDIR) {
		err = s.folder(limited, start)
	}
	switch {
	case ctx.Err() != nil:
		return "", ctx.Err()
	case errors.Is(err, errFull):
		s.out.WriteString("[There are more matches. Narrow the pattern or the path.]\n")
	case errors.Is(err, context.DeadlineExceeded):
		fmt.Fprintf(&s.out, "[Stopped after %v. Narrow the path.]\n", searchTime)
	case err != nil:
		return "", err
	case s.out.Len() == 0:
		s.out.WriteString("No matches.\n")
	}
	if s.notUTF8 != "" {
		fmt.Fprintf(&s.out, "[Only ASCII can match where the encoding is not UTF-8, as in %s.]\n",
			clip.Short(s.notUTF8, 200))
	}
	if s.unreadable > 0 {
		fmt.Fprintf(&s.out, "[Skipped %d that could not be read.]\n", s.unreadable)
	}
	return s.out.String(), nil
}

// folder searches everything beneath dir but .git, links and binary files.
func (s *search) folder(ctx context.Context, dir string) error {
	entries, err := s.ReadDir(dir)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		var err error
		name := path.Join(dir, entry.Name())
		if entry.Type().IsRegular() {
			err = s.file(ctx, name)
		} else if entry.IsDir() && entry.Name() != ".git" {
			err = s.folder(ctx, name)
		}
		if errors.Is(err, errFull) || ctx.Err() != nil {
			return cmp.Or(ctx.Err(), err)
		}
		if err != nil && !errors.Is(err, errBinary) {
			s.unreadable++
		}
	}
	return nil
}

// file joins the pieces of a long line to match it, and numbers the match as read_file would.
func (s *search) file(ctx context.Context, name string) error {
	var (
		line   []byte
		starts []int // where each piece begins in line
		last   int
		full   error
	)
	match := func() {
		text := bytes.TrimRight(line, "\r\n")
		if s.notUTF8 == "" && !utf8.Valid(text) {
			s.notUTF8 = name
		}
		if at := s.pattern.FindIndex(text); at != nil {
			pieces, _ := slices.BinarySearch(starts, at[0]+1)
			before, after := string(text[:at[0]]), string(text[at[0]:])
			if len(text) > shownBefore+shownAfter && len(before) > shownBefore {
				before = "…" + clip.Tail(before, shownBefore)
			}
			shown := clip.Short(before+after, shownBefore+shownAfter)
			if !s.out.add(fmt.Sprintf("%s:%d:%s\n", name, last-len(starts)+pieces, shown)) {
				full = errFull
			}
		}
		line, starts = line[:0], starts[:0]
	}
	err := s.eachLine(ctx, name, func(number int, piece []byte) bool {
		last = number
		starts = append(starts, len(line))
		line = append(line, piece...)
		if bytes.HasSuffix(piece, []byte("\n")) || len(line) >= maxLine {
			match()
		}
		return full == nil
	})
	if len(line) > 0 {
		match()
	}
	return cmp.Or(full, err)
}
