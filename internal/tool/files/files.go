// Package files holds the tools that read, write and search files.
package files

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"
	"sync/atomic"
	"syscall"

	"github.com/vigil/vigil/internal/sandbox"
	"github.com/vigil/vigil/internal/text/secret"
	"github.com/vigil/vigil/internal/tool"
	"github.com/vigil/vigil/pkg/agent"
)

// pageSize leaves room in a result for a note on how to read on.
const pageSize = tool.MaxOutput - 512

type fileTools struct {
	*sandbox.Files
	secrets *secret.Masker
	// views returns what the conversation has seen of files so far.
	views func() ([]view, error)
	// glimpsed reports whether other tools have shown it only a part of a file.
	glimpsed func(file io.ReaderAt, size int64) bool
	// vision says whether the model takes images.
	vision bool
}

func (d fileTools) tools() []agent.Tool {
	return []agent.Tool{
		reader(toolWithResult("read_file", "Read text, PDF, Office, images.", d.read)),
		writer(toolWithResult("write_file", "Write a file; .xlsx from CSV.", d.write)),
		writer(toolWithResult("edit_file", "Replace unique old_text, or all.", d.edit)),
		reader(toolWithResult("list_dir", "List a folder.", d.list)),
		reader(toolWithResult("grep", "Regex search; (?i) ignores case.", d.grep)),
	}
}

// fileArgs are the arguments that decide a file tool's traits. Only write_file has Content.
type fileArgs struct {
	Path    string  `json:"path"`
	Content *string `json:"content"`
}

func reader(t agent.Tool) agent.Tool {
	t.Repeatable = true
	t.Traits = agent.TraitsFrom(func(args fileArgs) agent.Traits { return agent.Traits{Path: args.Path} })
	return t
}

func writer(t agent.Tool) agent.Tool {
	t.Traits = keepLast(agent.TraitsFrom(func(args fileArgs) agent.Traits {
		traits := agent.Traits{Writes: true, Path: args.Path}
		if args.Content != nil {
			traits.Replaces, traits.Content = true, *args.Content
		}
		return traits
	}))
	return t
}

// keepLast spares decoding a file's whole text for each of the many layers that ask about one call.
func keepLast(traitsOf func(json.RawMessage) agent.Traits) func(json.RawMessage) agent.Traits {
	type call struct {
		args   string
		traits agent.Traits
	}
	var last atomic.Pointer[call]
	return func(args json.RawMessage) agent.Traits {
		known := last.Load()
		if known == nil || known.args != string(args) {
			known = &call{string(args), traitsOf(args)}
			last.Store(known)
		}
		return known.traits
	}
}

// toolWithResult makes results valid text, and adds the next thing to try to the usual errors.
func toolWithResult[Args any](
	name, description string, run func(context.Context, Args) (agent.Result, error),
) agent.Tool {
	t := agent.NewTool(name, description, func(ctx context.Context, args Args) (agent.Result, error) {
		result, err := run(ctx, args)
		switch {
		case errors.Is(err, fs.ErrNotExist):
			err = fmt.Errorf("%w; list_dir shows what is there", err)
		case errors.Is(err, syscall.EISDIR):
			err = fmt.Errorf("%w; name a file in it, which list_dir shows", err)
		}
		result.Text = strings.ToValidUTF8(result.Text, "?")
		return result, err
	})
	t.Forms = forms[name]
	return t
}

// page collects output up to pageSize.
type page struct{ strings.Builder }

// add appends text if all of it fits.
func (p *page) add(text string) bool {
	if p.Len()+len(text) > pageSize {
		return false
	}
	p.WriteString(text)
	return true
}
