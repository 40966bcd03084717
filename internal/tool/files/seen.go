// This file keeps write_file from replacing what the model has not seen.
//
// Each read and write leaves a view in its result's details. Results are stored, so what a conversation has seen of
// a file is known after a restart too, and is forgotten when the conversation is.

package files

import (
	"bufio"
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"unicode/utf8"

	"github.com/vigil/vigil/internal/run"
	"github.com/vigil/vigil/internal/text/document"
	"github.com/vigil/vigil/internal/tool"
	"github.com/vigil/vigil/pkg/agent"
	"github.com/vigil/vigil/pkg/llm"
)

const viewKey = "file"

// view is what one call has shown of a file, or made of it.
type view struct {
	// Path is absolute, with links followed. Version identifies the content after the call.
	Path    string `json:"path"`
	Version string `json:"version"`
	// First and Last are the lines that a read has shown, and End is set if no more follow.
	First int  `json:"first,omitempty"`
	Last  int  `json:"last,omitempty"`
	End   bool `json:"end,omitempty"`
	// Wrote is set if the model has written all of the file. Edited is the version that it has changed a part of.
	Wrote  bool   `json:"wrote,omitempty"`
	Edited string `json:"edited,omitempty"`
	// Encoding is the one that the model named for the file, if any.
	Encoding string `json:"encoding,omitempty"`
}

// version hashes only the start of a huge file, since every page that is read of it pays for that.
func version(content io.ReaderAt, size int64) (string, error) {
	sum := sha256.New()
	_, err := io.Copy(sum, io.NewSectionReader(content, 0, maxEdit))
	return fmt.Sprintf("%d-%x", size, sum.Sum(nil)[:12]), err
}

func versionOf(content []byte) string {
	v, _ := version(bytes.NewReader(content), int64(len(content))) // Reading memory cannot fail.
	return v
}

func versionOfFile(file *os.File) (v string, size int64, err error) {
	info, err := file.Stat()
	if err != nil {
		return "", 0, err
	}
	v, err = version(file, info.Size())
	return v, info.Size(), err
}

// result is a call's text, with its view of the file at path.
func (d fileTools) result(text, path string, v view) (_ agent.Result, err error) {
	v.Path, err = d.Resolve(path)
	return agent.Result{Text: text, Details: map[string]any{viewKey: v}}, err
}

// conversation finds the views of one run.
type conversation struct {
	run *run.Handle
	// sent holds the messages of the latest request. It is nil until there is one, as in a run that has just resumed.
	sent atomic.Pointer[[]llm.Message]
}

func (c *conversation) watch(sent []llm.Message) { c.sent.Store(&sent) }

// shows reports whether the model had all of a result before it, which a full window may have shortened.
func (c *conversation) shows(result string) bool {
	sent := c.sent.Load()
	return sent == nil || slices.ContainsFunc(*sent, func(m llm.Message) bool {
		return m.Role == llm.ToolResult && strings.Contains(m.Text, result)
	})
}

// views returns them oldest first.
func (c *conversation) views() ([]view, error) {
	steps, err := c.run.DB.ResultsWith(c.run.Run, viewKey)
	if err != nil {
		return nil, err
	}
	var views []view
	for _, step := range steps {
		var v view
		stored, err := json.Marshal(step.Details.Tool[viewKey])
		if err != nil || json.Unmarshal(stored, &v) != nil { // A host's tool has used the same key.
			continue
		}
		if !c.shows(step.Message.Text) {
			v.First, v.Last, v.End = 0, 0, false
		}
		views = append(views, v)
	}
	return views, nil
}

// knowledge is what a conversation has seen of one file. Its version is empty if that is nothing.
type knowledge struct {
	version string
	whole   bool
	reads   []view
}

func (k *knowledge) add(v view) {
	switch {
	case v.Wrote:
		*k = knowledge{version: v.Version, whole: true}
	case v.Edited != "":
		if v.Edited == k.version { // Lines may have moved, so a partial reading has to begin again.
			*k = knowledge{version: v.Version, whole: k.whole}
		}
	default:
		if v.Version != k.version {
			*k = knowledge{version: v.Version}
		}
		k.reads = append(k.reads, v)
		_, whole := k.firstUnread()
		k.whole = k.whole || whole
	}
}

// firstUnread returns the first line that no read has shown, or reports that there is none.
func (k *knowledge) firstUnread() (line int, none bool) {
	line = 1
	for _, read := range slices.SortedFunc(slices.Values(k.reads), func(a, b view) int { return a.First - b.First }) {
		if read.First > line {
			break
		}
		if read.End {
			return 0, true
		}
		line = max(line, read.Last+1)
	}
	return line, false
}

// mayReplace returns an error if writing all of a file would lose what the model has not seen.
//
// A text file that it has never looked at may be replaced, as a daily report is: the new text then cannot be
// a faulty copy of the old. unread is the size of such a file.
func (d fileTools) mayReplace(path string, views []view) (unread int64, err error) {
	file, err := d.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return 0, nil
	} else if err != nil {
		return 0, err
	}
	defer file.Close()
	now, size, err := versionOfFile(file)
	if err != nil || size == 0 {
		return 0, err
	}
	if !isText(file, encodingOf(views, now)) {
		return 0, fmt.Errorf("nothing was written: %s: %w", path, errNotText)
	}
	target, err := d.Resolve(path)
	if err != nil {
		return 0, err
	}
	var known knowledge
	for _, v := range views {
		if v.Path == target {
			known.add(v)
		}
	}
	switch line, _ := known.firstUnread(); {
	case known.version == "" && d.glimpsed(file, size):
		return 0, fmt.Errorf("nothing was written: you see only a part of %s, and the rest would be lost; "+
			"use edit_file, which adds lines at the end if old_text is empty, or first read it with read_file", path)
	case known.version == "":
		return size, nil
	case known.version != now:
		return 0, fmt.Errorf("nothing was written: %s has changed since you saw it; "+
			"read it again, or use edit_file", path)
	case !known.whole:
		return 0, fmt.Errorf("nothing was written: you see only a part of %s, and the rest would be lost; "+
			"use edit_file, which adds lines at the end if old_text is empty, or first read on with offset=%d",
			path, line)
	}
	return 0, nil
}

var errNotText = errors.New("this is a document or another binary file, which text would destroy; " +
	"write a new file under another name, or change this one with a program that knows its format")

// isText goes by the start of a file, as read_file does.
func isText(file io.Reader, encoding string) bool {
	source := bufio.NewReader(file)
	if head, _ := source.Peek(document.HeadBytes); document.Is(head) || isImage(head) {
		return false
	}
	_, err := decoded(source, encoding)
	return err == nil
}

func isImage(head []byte) bool { return !utf8.Valid(head) && tool.IsImage(head) }
