package files

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"

	"github.com/vigil/vigil/internal/text/charset"
)

var errBinary = errors.New("it has NUL bytes, so it is binary, or text that needs the encoding utf-16le or utf-16be")

// textFile is a file's decoded text, each piece of which has to pass Check.
type textFile struct {
	io.Reader
	charset.Charset
}

// decoded returns a file's text, or errBinary.
func decoded(file io.Reader, encoding string) (textFile, error) {
	source := bufio.NewReader(file)
	head, _ := source.Peek(source.Size()) // The next read meets the same error.
	stored, err := charset.Of(head, encoding)
	if err != nil {
		return textFile{}, fmt.Errorf("%w; %s", err, charset.Advice)
	}
	text := bufio.NewReader(stored.NewReader(source))
	if head, _ := text.Peek(text.Size()); bytes.IndexByte(head, 0) >= 0 {
		return textFile{}, errBinary
	}
	return textFile{text, stored}, nil
}

// encodingOf returns the encoding in which the conversation last saw a version of a file, or "".
// Changes keep to it, so that the program which made the file can still read it.
func encodingOf(views []view, version string) string {
	for _, v := range slices.Backward(views) {
		if v.Version == version {
			return v.Encoding
		}
	}
	return ""
}

// storedAs returns the charset of the file at path, which need not exist, and its name for a view.
func (d fileTools) storedAs(path string, views []view) (_ charset.Charset, encoding string, err error) {
	file, err := d.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return charset.Charset{}, "", nil
	} else if err != nil {
		return charset.Charset{}, "", err
	}
	defer file.Close()
	current, _, err := versionOfFile(file)
	if err != nil {
		return charset.Charset{}, "", err
	}
	encoding = encodingOf(views, current)
	text, err := decoded(file, encoding)
	return text.Charset, encoding, err
}

// recode applies a change of text to a file's bytes. It refuses unless all that the change leaves stays as it was.
func recode(old []byte, encoding string, change func(text []byte) ([]byte, error)) ([]byte, error) {
	stored, err := charset.Of(old, encoding)
	if err != nil {
		return nil, err
	}
	if stored.IsPlain() && stored.Check(old) == nil { // A large file is spared the copies below.
		return change(slices.Clip(old))
	}
	text, err := charset.Decode(old, encoding)
	if err != nil {
		return nil, fmt.Errorf("nothing was written: %w; first use read_file with the right encoding, "+
			"which edits then keep", err)
	}
	if same, err := stored.Encode([]byte(text)); err != nil || !bytes.Equal(same, old) {
		return nil, errors.New("nothing was written: its encoding cannot be written back as it is; write a new file")
	}
	changed, err := change([]byte(text))
	if err != nil {
		return nil, err
	}
	return encode(stored, changed)
}

func encode(stored charset.Charset, text []byte) ([]byte, error) {
	data, err := stored.Encode(text)
	if err != nil {
		return nil, fmt.Errorf("nothing was written: %w; leave it out, or write a new file, which is UTF-8", err)
	}
	return data, nil
}
