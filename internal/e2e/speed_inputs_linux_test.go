package e2e

import (
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"image"
	"image/jpeg"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/internal/testkit/pdftest"
	"github.com/vigil/vigil/internal/trace"
	"github.com/vigil/vigil/pkg/chat"
	"github.com/vigil/vigil/pkg/llm"
)

// How many of each thing an input of size 1 has.
const (
	fileCount      = 200
	lineCount      = 2000
	pageCount      = 2
	rowCount       = 1000
	writtenRows    = 20
	paragraphCount = 100
	mailCount      = 200
	eventCount     = 100
	messageCount   = 1000
	runCount       = 200
	taskCount      = 1
	skillCount     = 2
	uploadKiB      = 240
)

// rareWord is at the end of each text that is searched, and commonWord is the most frequent in all.
const (
	rareWord   = "quince"
	commonWord = "bakery"
)

// author writes text whose words are as unevenly frequent as a language's. -seed chooses it.
type author struct {
	*rand.Rand
	rank  *rand.Zipf
	words []string
}

func newAuthor() author {
	a := author{Rand: newRandom(), words: []string{commonWord}}
	for range 20_000 {
		var word []byte
		for range 1 + a.IntN(4) {
			word = append(word, "bcdfghklmnprstvw"[a.IntN(16)], "aeiou"[a.IntN(5)])
		}
		a.words = append(a.words, string(word))
	}
	a.rank = rand.NewZipf(a.Rand, 1.1, 1, uint64(len(a.words)-1))
	return a
}

func (a author) phrase(words int) string {
	chosen := make([]string, words)
	for i := range chosen {
		chosen[i] = a.words[a.rank.Uint64()]
	}
	return strings.Join(chosen, " ")
}

// lines writes n phrases in a format, which gets each one's number and then the phrase.
func (a author) lines(n, words int, format string) string {
	var text strings.Builder
	for i := range n {
		fmt.Fprintf(&text, format, i+1, a.phrase(words))
	}
	return text.String()
}

func (r *rig) makeInputs(maildir string) {
	a, n := newAuthor(), r.size
	put := func(name, text string) { r.write(filepath.Join(r.dir, name), []byte(text)) }
	const workspace = "home/workspace/"
	for i := range fileCount * n / 2 { // Half of them lie at the top.
		put(fmt.Sprintf(workspace+"%d.txt", i), a.lines(12, 10, "%d %s\n"))
		put(fmt.Sprintf(workspace+"tree/%d/%d.txt", i/25, i), a.lines(12, 10, "%d %s\n"))
	}
	put(workspace+"tree/z.txt", rareWord)
	put(workspace+"tiny/a.txt", rareWord)
	put(workspace+"long.log", a.lines(lineCount*n-1, 10, "%d %s\n")+rareWord+"\n")
	put(workspace+"HEARTBEAT.md", a.lines(taskCount*n, 6, "- Every Monday at 03:00, check item %d: %s\n"))
	put(workspace+"memory/MEMORY.md", a.lines(40, 10, "- %d %s\n"))
	put(workspace+"report.pdf", a.pdf(pageCount*n))
	put(workspace+"sales.xlsx", a.workbook(rowCount*n))
	put(workspace+"thesis.docx", a.wordFile(paragraphCount*n))
	put(workspace+"photo.jpg", a.photo())
	for i := range skillCount * n {
		put(fmt.Sprintf(workspace+"skills/s%d/SKILL.md", i), "---\ndescription: "+a.phrase(12)+"\n---\n"+a.phrase(300))
	}
	put("tides/SKILL.md", "---\nname: tides\ndescription: Tide times.\n---\n"+a.phrase(300))
	put("picoclaw/config.json", `{"model_list": [{"model_name": "m", "model": "openai/m", "api_key": "key"}]}`)
	put("text", a.lines(writtenRows*n, 10, "%d %s\n"))
	put("table", a.lines(writtenRows*n, 2, "%[1]d,%[2]s,2027-03-04,%[1]d.50,%[2]s,7\n"))
	put("upload", string(a.noise(uploadKiB*n<<10)))
	put("site/page.html", "<!doctype html><title>News</title><nav><a href=/>Home</a></nav><article><h1>News</h1>"+
		a.lines(paragraphCount*n/2, 50, "<p>%[2]s, <a href=/%[1]d>more</a> and <b>%[1]d</b>.</p>\n")+"</article>")
	put("site/events.ics", a.calendar(eventCount*n))
	r.fillMailbox(a, maildir)
	r.fillStore(a)
}

func (a author) noise(size int) []byte {
	data := make([]byte, size)
	for i := range data {
		data[i] = byte(a.Uint32())
	}
	return data
}

// photo has 12 megapixels, as a phone's has.
func (a author) photo() string {
	picture := image.NewYCbCr(image.Rect(0, 0, 4000, 3000), image.YCbCrSubsampleRatio420)
	for i, grain := range a.noise(len(picture.Y)) {
		picture.Y[i] = byte(i%4000/20) + grain/16
	}
	var file strings.Builder
	_ = jpeg.Encode(&file, picture, nil) // A builder does not fail.
	return file.String()
}

func (a author) pdf(pages int) string {
	contents := make([]string, pages)
	for i := range contents {
		contents[i] = "BT /F 10 Tf 14 TL 50 750 Td " + a.lines(48, 12, "(%d %s) '\n") + "ET"
	}
	return string(pdftest.New("", contents...))
}

const (
	openXML       = "http://schemas.openxmlformats.org/"
	relationTypes = openXML + "officeDocument/2006/relationships"
	officeTypes   = "application/vnd.openxmlformats-officedocument."
)

// officePart is a file in a package. The first is the main one, and the others lie beside it.
type officePart struct{ name, relation, contentType, xml string }

func officeFile(folder string, parts ...officePart) string {
	var file bytes.Buffer
	archive := zip.NewWriter(&file)
	add := func(name, text string) {
		w, _ := archive.Create(name) // A buffer does not fail.
		_, _ = io.WriteString(w, text)
	}
	var types string
	var relations []string
	for i, part := range parts {
		add(folder+"/"+part.name, part.xml)
		types += fmt.Sprintf(`<Override PartName="/%s/%s" ContentType="%s%s+xml"/>`,
			folder, part.name, officeTypes, part.contentType)
		relations = append(relations, fmt.Sprintf(`<Relationship Id="rId%d" Type="%s/%s" Target="/%s/%s"/>`,
			i, relationTypes, part.relation, folder, part.name))
	}
	const list = `<Relationships xmlns="` + openXML + `package/2006/relationships">%s</Relationships>`
	add("_rels/.rels", fmt.Sprintf(list, relations[0]))
	add(folder+"/_rels/"+parts[0].name+".rels", fmt.Sprintf(list, strings.Join(relations[1:], "")))
	add("[Content_Types].xml", `<Types xmlns="`+openXML+`package/2006/content-types">`+types+`</Types>`)
	_ = archive.Close()
	return file.String()
}

// workbook has six columns, of shared strings, numbers, dates and formulas, as Excel saves them.
func (a author) workbook(rows int) string {
	const space = ` xmlns="` + openXML + `spreadsheetml/2006/main"`
	var sheet strings.Builder
	for y := 1; y <= rows; y++ {
		fmt.Fprintf(&sheet, `<row r="%[1]d" spans="1:6"><c r="A%[1]d" t="s"><v>%[2]d</v></c>`+
			`<c r="B%[1]d" t="s"><v>%[3]d</v></c><c r="C%[1]d" s="1"><v>%[4]d</v></c><c r="D%[1]d"><v>%[5]d</v></c>`+
			`<c r="E%[1]d" s="2"><v>%[6]d.25</v></c><c r="F%[1]d"><f>D%[1]d*1</f><v>%[5]d</v></c></row>`,
			y, y-1, a.IntN(50), 45000+a.IntN(2000), a.IntN(100), a.IntN(100_000))
	}
	return officeFile("xl",
		officePart{"workbook.xml", "officeDocument", "spreadsheetml.sheet.main", `<workbook` + space + ` xmlns:r="` +
			relationTypes + `"><sheets><sheet name="Sales" sheetId="1" r:id="rId1"/></sheets></workbook>`},
		officePart{"worksheets/sheet1.xml", "worksheet", "spreadsheetml.worksheet", fmt.Sprintf(
			`<worksheet%s><dimension ref="A1:F%d"/><sheetData>%s</sheetData></worksheet>`, space, rows, &sheet)},
		officePart{"sharedStrings.xml", "sharedStrings", "spreadsheetml.sharedStrings",
			`<sst` + space + `>` + a.lines(rows, 2, "<si><t>%d %s</t></si>") + `</sst>`},
		officePart{"styles.xml", "styles", "spreadsheetml.styles", `<styleSheet` + space + `><fonts><font/></fonts>` +
			`<fills><fill><patternFill/></fill></fills><borders><border/></borders>` +
			`<cellXfs><xf numFmtId="0"/><xf numFmtId="14"/><xf numFmtId="4"/></cellXfs></styleSheet>`})
}

func (a author) wordFile(paragraphs int) string {
	const paragraph = `<w:p><w:pPr><w:jc w:val="both"/></w:pPr><w:r><w:rPr><w:b/></w:rPr><w:t>%d.</w:t></w:r>` +
		`<w:r><w:rPr><w:sz w:val="22"/><w:lang w:val="en-GB"/></w:rPr><w:t xml:space="preserve"> %s</w:t></w:r></w:p>`
	return officeFile("word", officePart{"document.xml", "officeDocument", "wordprocessingml.document.main",
		`<w:document xmlns:w="` + openXML + `wordprocessingml/2006/main"><w:body>` +
			a.lines(paragraphs, 50, paragraph) + `</w:body></w:document>`})
}

// calendar spreads its events over ten years up to next year. One in fifty has been weekly since.
func (a author) calendar(events int) string {
	var text strings.Builder
	for i := range events {
		start := time.Now().AddDate(1, 0, -a.IntN(3650)).UTC().Format("20060102T150000Z")
		fmt.Fprintf(&text, "BEGIN:VEVENT\r\nUID:%d\r\nDTSTART:%s\r\nDURATION:PT1H\r\nSUMMARY:%s\r\nDESCRIPTION:%s\r\n",
			i, start, a.phrase(3), a.phrase(8))
		if i%50 == 0 {
			text.WriteString("RRULE:FREQ=WEEKLY\r\n")
		}
		text.WriteString("END:VEVENT\r\n")
	}
	fmt.Fprintf(&text, "BEGIN:VEVENT\r\nUID:now\r\nDTSTART:%s\r\nDURATION:P2D\r\nSUMMARY:%s\r\nEND:VEVENT\r\n",
		time.Now().AddDate(0, 0, -1).UTC().Format("20060102T150000Z"), rareWord)
	return "BEGIN:VCALENDAR\r\nVERSION:2.0\r\nPRODID:x\r\n" + text.String() + "END:VCALENDAR\r\n"
}

// fillMailbox writes a maildir, which is much quicker than delivering. The last mail has the rare word and a file.
func (r *rig) fillMailbox(a author, maildir string) {
	const head = "From: %s@example.com\nTo: ann@example.com\nSubject: %s\nDate: Mon, 4 Jan 2027 09:00:00 +0000\n"
	for i := range mailCount * r.size {
		mail := fmt.Sprintf(head+"\n%s", a.phrase(1), a.phrase(5), a.lines(15, 10, "%d %s\n"))
		r.write(fmt.Sprintf("%s/cur/%d.m.host:2,S", maildir, 1e9+i), []byte(mail))
	}
	r.write(maildir+"/cur/2000000000.m.host:2,S", fmt.Appendf(nil,
		head+"MIME-Version: 1.0\nContent-Type: multipart/mixed; boundary=b\n\n--b\n\n%s\n--b\n"+
			"Content-Disposition: attachment; filename=list.txt\n\n%s--b--\n",
		"ann", "List", rareWord, a.lines(1000, 10, "%d %s\n")))
	for _, folder := range []string{maildir, maildir + "/cur"} { // The server may run as another user.
		r.must(os.Chmod(folder, 0o777))
	}
}

// fillStore gives the terminal's chat a past, and the store runs that have ended.
func (r *rig) fillStore(a author) {
	db, err := store.Open(r.home.State())
	r.must(err)
	defer db.Close()
	r.must(db.Write(func(tx *store.Tx) error {
		err := tx.AddToHistory(chat.Terminal, rareWord, "")
		for range messageCount * r.size {
			err = errors.Join(err, tx.AddToHistory(chat.Terminal, a.phrase(20), ""))
		}
		for i := range runCount * r.size {
			id := fmt.Sprint("run", i)
			run := store.Run{ID: id, Root: id, Kind: store.Spawn, Agent: "main", Address: chat.Terminal}
			prompt := llm.Message{Role: llm.User, Text: a.phrase(15)}
			err = errors.Join(err, tx.AddRun(run), tx.AddStep(run, prompt, store.StepDetails{}))
			_, endErr := tx.EndRun(id, store.Done, "", "")
			err = errors.Join(err, endErr, tx.QueueForIndex(run))
		}
		return err
	}))
	r.must(trace.New(trace.Options{Store: db}).Index(r.b.Context()))
}
