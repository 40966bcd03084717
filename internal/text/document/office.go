package document

import (
	"archive/zip"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"path"
	"strings"
)

// archive is a zip of XML parts, as Office and OpenDocument files are.
type archive struct {
	parts map[string]*zip.File
	// err is the first failure to read a part.
	err error
}

// partKey makes one name of the ways in which programs spell it.
func partKey(name string) string {
	if plain, err := url.PathUnescape(name); err == nil {
		name = plain
	}
	return strings.ToLower(path.Clean("/" + strings.ReplaceAll(name, `\`, "/")))
}

// readOffice tells the formats apart by their main part.
// archive/zip holds each part to the size that it declares.
func readOffice(data []byte, text *strings.Builder) error {
	zipped, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) {
		return damaged(err)
	}
	var unpacked uint64
	a := &archive{parts: map[string]*zip.File{}}
	for _, part := range zipped.File {
		unpacked += min(part.UncompressedSize64, maxUnpacked+1)
		if unpacked > maxUnpacked {
			return fmt.Errorf("the file unpacks to more than the limit of %d MiB", maxUnpacked>>20)
		}
		a.parts[partKey(part.Name)] = part
	}
	name := a.firstOf(a.relations("").ofKind("officeDocument"),
		"word/document.xml", "xl/workbook.xml", "ppt/presentation.xml", "content.xml")
	switch {
	case a.has("xl/workbook.bin"):
		return errors.New("this is a binary workbook (XLSB); have it saved as .xlsx")
	case a.has("META-INF/container.xml"):
		return errors.New("an EPUB book is not read whole; unzip it with a command, and read its HTML files")
	case a.read("META-INF/manifest.xml").find("encryption-data") != nil:
		return errors.New("this document is encrypted; have it saved without a password")
	case name == "":
		return errors.New("this is a zip archive, and no document that can be read; unpack it with a command")
	}
	switch root := cmp.Or(a.read(name), &node{}); root.name {
	case "document":
		readWord(a, name, root, text)
	case "workbook":
		readWorkbook(a, data, name, root, text)
	case "presentation":
		readSlides(a, name, root, text)
	case "document-content":
		readOpenDocument(a, root, text)
	default:
		a.fail(errors.New("its main part is of an unknown kind"))
	}
	if a.err != nil && text.Len() == 0 {
		return damaged(a.err)
	}
	if a.err != nil {
		fmt.Fprintf(text, "\n"+damagedPart, a.err)
	}
	return nil
}

func (a *archive) fail(err error) { a.err = cmp.Or(a.err, err) }

func (a *archive) has(name string) bool { return name != "" && a.parts[partKey(name)] != nil }

// size returns how large a part is when unpacked, or 0 if it is absent.
func (a *archive) size(name string) uint64 {
	if !a.has(name) {
		return 0
	}
	return a.parts[partKey(name)].UncompressedSize64
}

// firstOf returns the first name that a part has, or "".
func (a *archive) firstOf(names ...string) string {
	for _, name := range names {
		if a.has(name) {
			return name
		}
	}
	return ""
}

// read returns a part's root element, or nil if the part is absent or damaged.
func (a *archive) read(name string) *node {
	if !a.has(name) {
		return nil
	}
	root, err := a.stream(name, nil)
	a.fail(err)
	return root
}

// stream is parseXML for a part.
func (a *archive) stream(name string, take func(*node) bool) (*node, error) {
	if !a.has(name) {
		return nil, errors.New("its part is missing")
	}
	file, err := a.parts[partKey(name)].Open()
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return parseXML(file, take)
}

// relation leads from a part to another part, or to an address outside.
type relation struct{ id, kind, target string }

type relations []relation

func (a *archive) relations(part string) (found relations) {
	folder, file := path.Split(part)
	for r := range a.read(folder + "_rels/" + file + ".rels").all("Relationship") {
		target := r.attr("Target")
		if r.attr("TargetMode") != "External" && !strings.HasPrefix(target, "/") {
			target = path.Join(folder, target)
		}
		found = append(found, relation{r.attr("Id"), path.Base(r.attr("Type")), target})
	}
	return found
}

// ofKind returns the first target of a kind, or "".
func (rs relations) ofKind(kind string) string {
	for _, r := range rs {
		if r.kind == kind {
			return r.target
		}
	}
	return ""
}

// targets returns the targets by their ids.
func (rs relations) targets() map[string]string {
	targets := map[string]string{}
	for _, r := range rs {
		targets[r.id] = r.target
	}
	delete(targets, "")
	return targets
}
