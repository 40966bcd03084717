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
	"regexp"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/vigil/vigil/internal/sandbox"
	"github.com/vigil/vigil/internal/text/charset"
	"github.com/vigil/vigil/internal/text/clip"
	"github.com/vigil/vigil/internal/text/document"
	"github.com/vigil/vigil/pkg/agent"
)

const (
	searchTime = 30 * time.Second
	// maxLine is how much of one line is matched at a time.
	maxLine = 4 << 20
	// A long line is shown only around its match.
	shownBefore, shownAfter = 120, 280
	// The notes on what was not searched name so many reasons, and so many files for each, in gapsSize bytes.
	maxReasons, maxNamed, gapsSize = 8, 3, 4 << 10
)

var errFull = errors.New("there are more matches")

type grepArgs struct {
	Pattern  string `json:"pattern"`
	Path     string `json:"path,omitempty"`
	Offset   int    `json:"offset,omitempty"`
	Encoding string `json:"encoding,omitempty"`
}

type search struct {
	grepArgs
	files *sandbox.Files
	// shown is the latest file with a line in the result.
	shown   string
	pattern *regexp.Regexp
	find    func(line []byte) []int
	sift    func(text []byte) bool
	source  *bufio.Reader // One buffer serves all files.
	out     strings.Builder
	matches int
	// last is the path that the search has come to.
	last string
	gaps []*gap
}

// gap is what was not searched, or not all of it, for one reason.
type gap struct {
	reason string
	paths  []string
	more   int
}

func (d fileTools) grep(ctx context.Context, args grepArgs) (agent.Result, error) {
	pattern, err := compilePattern(args.Pattern)
	if err != nil {
		return agent.Result{}, err
	}
	if _, err := charset.Of(nil, args.Encoding); err != nil {
		return agent.Result{}, fmt.Errorf("%w; %s", err, charset.Advice)
	}
	limited, cancel := context.WithTimeout(ctx, searchTime)
	defer cancel()
	start := cmp.Or(args.Path, ".")
	s := &search{grepArgs: args, files: d.Files, pattern: pattern, source: bufio.NewReader(nil), last: start}
	s.find, s.sift = finder(pattern), sieve(pattern)
	file, err := d.Open(start)
	if err == nil {
		defer file.Close()
		err = s.file(limited, start, file)
	} else if errors.Is(err, syscall.EISDIR) {
		err = d.Walk(start, func(entry sandbox.Entry) error { return s.visit(limited, entry) })
	}
	switch {
	case ctx.Err() != nil:
		return agent.Result{}, ctx.Err()
	case errors.Is(err, errFull):
		fmt.Fprintf(&s.out, "[There are more matches. Read on with offset=%d.]\n", s.matches)
	case errors.Is(err, context.DeadlineExceeded):
		fmt.Fprintf(&s.out, "[Stopped after %v at %s, and nothing after it was searched. Narrow the path.]\n",
			searchTime, clip.Short(s.last, 200))
	case err != nil:
		return agent.Result{}, err
	case s.out.Len() == 0 && s.matches > 0:
		fmt.Fprintf(&s.out, "The offset is past the last of %d matches.\n", s.matches)
	case s.out.Len() == 0 && s.gaps != nil:
		s.out.WriteString("No matches in what was searched.\n")
	case s.out.Len() == 0:
		s.out.WriteString("No matches.\n")
	}
	for _, g := range s.gaps {
		if g.more > 0 {
			g.paths = append(g.paths, fmt.Sprintf("and %d more", g.more))
		}
		fmt.Fprintf(&s.out, "[Not searched (%s): %s]\n", g.reason, strings.Join(g.paths, ", "))
	}
	return agent.Result{Text: s.out.String(), Partial: err != nil || s.gaps != nil}, nil
}

func (s *search) skip(name, reason string) {
	reason = clip.Line(reason, 160)
	at := slices.IndexFunc(s.gaps, func(g *gap) bool { return g.reason == reason })
	if at < 0 && len(s.gaps) >= maxReasons-1 && reason != "other reasons" {
		s.skip(name, "other reasons")
		return
	}
	if at < 0 {
		at, s.gaps = len(s.gaps), append(s.gaps, &gap{reason: reason})
	}
	if g := s.gaps[at]; len(g.paths) < maxNamed {
		g.paths = append(g.paths, clip.Tail(name, 100))
	} else {
		g.more++
	}
}

func (s *search) visit(ctx context.Context, entry sandbox.Entry) error {
	s.last = entry.Path
	switch {
	case errors.Is(entry.Err, sandbox.ErrClosed):
		s.skip("an entry of "+entry.Path+"/", entry.Err.Error())
	case entry.Err != nil:
		s.skip(entry.Path, entry.Err.Error())
	case entry.Type&fs.ModeSymlink != 0:
		s.skip(entry.Path, "a link; give it as the path")
	case entry.Type.IsDir() && path.Base(entry.Path) == ".git":
		s.skip(entry.Path, "Git's own files; give them as the path")
		return fs.SkipDir
	case !entry.Type.IsDir():
		file, err := entry.Open()
		if err == nil {
			err = s.file(ctx, entry.Path, file)
			file.Close()
		}
		switch {
		case errors.Is(err, errFull) || ctx.Err() != nil:
			return cmp.Or(ctx.Err(), err)
		case errors.Is(err, errBinary):
			s.skip(entry.Path, "binary, or UTF-16 that needs an encoding")
		case err != nil:
			s.skip(entry.Path, err.Error())
		}
	}
	return ctx.Err()
}

// file searches the text that read_file would show.
func (s *search) file(ctx context.Context, name string, file io.Reader) error {
	s.source.Reset(file)
	head, err := s.source.Peek(document.HeadBytes)
	switch {
	case err != nil && !errors.Is(err, io.EOF):
		return err
	case len(head) == 0:
		return nil
	case isImage(head):
		return errors.New("an image, which read_file shows")
	case !document.Is(head):
		text, err := decoded(s.source, s.Encoding)
		if err != nil {
			return err
		}
		return s.text(ctx, name, text, s.sift, s.find)
	}
	data, err := io.ReadAll(io.LimitReader(s.source, document.MaxBytes+1))
	if err != nil {
		return err
	}
	whole, err := document.Text(ctx, data)
	if err != nil {
		return err
	}
	if pages, _ := scansIn(whole); pages != nil {
		s.skip(name, "its scanned pages, which read_file shows")
	} else if document.HasGaps(whole) {
		s.skip(name, "parts that could not be read, which read_file names")
	}
	return s.text(ctx, name, textFile{Reader: strings.NewReader(whole)}, passAll, s.asSeen())
}

// asSeen returns a finder for the lines of one document, in order. It also finds words that marks interrupt,
// and a phrase that begins in the line before.
func (s *search) asSeen() func(line []byte) []int {
	// A pattern that repeats would join words of lines that have nothing to do with each other.
	isPhrase := strings.Contains(s.Pattern, " ") && !strings.ContainsAny(s.Pattern, "*+")
	var before string
	return func(line []byte) []int {
		plain := document.Plain(string(line))
		at := s.find(line)
		if at == nil && plain != "" {
			at = s.pattern.FindStringIndex(plain) // Marks only add, so its place in the line is near.
		}
		if at == nil && isPhrase {
			joined := s.pattern.FindStringIndex(before + " " + plain)
			if joined != nil && joined[0] < len(before) && joined[1] > len(before)+1 {
				at = []int{0, 0}
			}
		}
		before = plain
		return at
	}
}

// text joins the pieces of a long line to match it, and numbers the match as read_file would.
// It passes over whole blocks of valid lines in which sift rules a match out.
func (s *search) text(
	ctx context.Context, name string, file textFile, sift func(text []byte) bool, find func(line []byte) []int,
) error {
	var (
		line    []byte
		starts  []int // where each piece begins in line
		last    int
		full    error
		invalid error
	)
	match := func() {
		text := bytes.TrimRight(line, "\r\n")
		if invalid == nil {
			invalid = file.Check(text)
		}
		if at := find(text); at != nil {
			at[0] = len(clip.Head(string(text), at[0])) // At the start of a letter.
			pieces, _ := slices.BinarySearch(starts, at[0]+1)
			full = s.found(name, last-len(starts)+pieces, string(text[:at[0]]), string(text[at[0]:]))
		}
		line, starts = line[:0], starts[:0]
	}
	err := scanBlocks(ctx, file, func(block []byte) bool {
		wholeLines := len(line) == 0 && bytes.HasSuffix(block, []byte("\n"))
		if wholeLines && !sift(block) && (invalid != nil || file.Check(block) == nil) {
			last += bytes.Count(block, []byte("\n"))
			return true
		}
		for piece := range bytes.Lines(block) {
			last++
			starts = append(starts, len(line))
			line = append(line, piece...)
			if bytes.HasSuffix(piece, []byte("\n")) || len(line) >= maxLine {
				match()
			}
			if full != nil {
				return false
			}
		}
		return true
	})
	if len(line) > 0 {
		match()
	}
	if invalid != nil {
		s.skip(name, "all but ASCII, as "+invalid.Error()+"; give the right encoding, such as windows-1252")
	}
	return cmp.Or(full, err)
}

// found lists a line, which is given in two parts: before its match, and from there on.
func (s *search) found(name string, number int, before, after string) error {
	if s.matches >= s.Offset {
		if len(before+after) > shownBefore+shownAfter && len(before) > shownBefore {
			before = "…" + clip.Tail(before, shownBefore)
		}
		entry := fmt.Sprintf("%s:%d:%s\n", name, number, clip.Short(before+after, shownBefore+shownAfter))
		if s.out.Len()+len(entry) > pageSize-gapsSize {
			return errFull
		}
		if name != s.shown {
			s.files.Show(name)
			s.shown = name
		}
		s.out.WriteString(entry)
	}
	s.matches++
	return nil
}
