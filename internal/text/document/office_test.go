package document

import "testing"

func TestWord(t *testing.T) {
	item := func(list, level string) string {
		return `<p><pPr><numPr><ilvl val="` + level + `"/><numId val="` + list + `"/></numPr></pPr><r><t>x</t></r></p>`
	}
	wantText(t, partsOf(map[string]string{
		"word/document.xml": `<document xmlns:r="r"><body>
			<p><pPr><pStyle val="berschrift2"/><tabs><tab/></tabs></pPr><r><t>Offer</t></r></p>
			<p><r><t>Due in </t></r><del><r><delText>30</delText></r></del><ins><r><t>14</t></r></ins>
			<r><footnoteReference id="7"/><commentReference id="1"/></r></p>
			<p><r><rPr><rStyle val="Gone"/></rPr><t>secret</t></r><hyperlink r:id="a"><r><t>pay</t></r></hyperlink></p>
			<p><r><fldChar fldCharType="begin"/><instrText>HYPERLINK "https://b.example"</instrText>
			<fldChar fldCharType="separate"/></r><r><t>ask</t><fldChar fldCharType="end"/></r></p>
			<p><sdt><sdtPr><showingPlcHdr/></sdtPr><sdtContent><r><t>Your name</t></r></sdtContent></sdt></p>
			<p><r><t>5 </t></r><r><rPr><rFonts ascii="Symbol"/></rPr><t>m</t></r><r><t>g</t></r></p>` +
			item("1", "0") + item("1", "1") + item("1", "0") + item("1", "1") + item("2", "0") + item("2", "0") +
			`<tbl><tr><tc><tcPr><gridSpan val="2"/></tcPr><p><r><t>a|b</t></r></p><p><r><t>c</t></r></p></tc>
			<tc><p><r><t>9</t></r></p></tc></tr></tbl></body></document>`,
		"word/_rels/document.xml.rels": `<Relationships>
			<Relationship Id="a" Target="https://a.example" TargetMode="External"/>
			<Relationship Type="x/footer" Target="footer1.xml"/></Relationships>`,
		"word/styles.xml": `<styles><style styleId="berschrift2"><name val="heading 2"/></style>
			<style styleId="Gone"><basedOn val="Hidden"/></style>
			<style styleId="Hidden"><rPr><vanish/></rPr></style></styles>`,
		"word/numbering.xml": `<numbering><abstractNum abstractNumId="0">
			<lvl ilvl="0"><start val="3"/><numFmt val="upperRoman"/><lvlText val="%1."/></lvl>
			<lvl ilvl="1"><start val="1"/><numFmt val="lowerLetter"/><lvlText val="(%2)"/></lvl></abstractNum>
			<num numId="1"><abstractNumId val="0"/></num><num numId="2"><abstractNumId val="0"/>
			<lvlOverride ilvl="0"><startOverride val="1"/></lvlOverride></num></numbering>`,
		"word/footer1.xml":   `<ftr><p><r><t>Draft</t></r></p></ftr>`,
		"word/footnotes.xml": `<footnotes><footnote id="7"><p><r><t>Days.</t></r></p></footnote></footnotes>`,
		"word/comments.xml":  `<comments><comment id="1" author="Bo"><p><r><t>Why?</t></r></p></comment></comments>`,
	}), `## Offer
Due in [deleted: 30][inserted: 14][^1][comment by Bo: Why?]
[hidden text left out][pay](https://a.example)
[ask](https://b.example)
[not filled in: Your name]
5 μg
III. x
  (a) x
IV. x
  (a) x
I. x
II. x

| a\|b<br>c |  | 9 |


[Page footer]
Draft

[Footnotes]
[^1]: Days.`)
}

func TestWordTextThatIsShiftedOrWhite(t *testing.T) {
	const whiteRun = `<r><rPr><color val="ffffff"/></rPr><t>x</t></r>`
	wantText(t, partsOf(map[string]string{"word/document.xml": `<document><body>
		<p><r><rPr><position val="1"/></rPr><t>10</t></r><r><rPr><position val="8"/></rPr><t>3</t></r></p>
		<tbl><tr><tc><tcPr><shd fill="000080"/></tcPr><p>` + whiteRun + `</p></tc><tc><p>` + whiteRun +
		`</p></tc></tr></tbl></body></document>`}), "10<sup>3</sup>\n\n| x | [white text: x] |")
}

func TestSlides(t *testing.T) {
	wantText(t, partsOf(map[string]string{
		"ppt/presentation.xml": `<presentation xmlns:r="r"><sldIdLst>
			<sldId id="9" r:id="b"/><sldId id="8" r:id="a"/><sldId r:id="c"/></sldIdLst></presentation>`,
		"ppt/_rels/presentation.xml.rels": `<Relationships><Relationship Id="a" Target="1.xml"/>
			<Relationship Id="b" Target="2.xml"/></Relationships>`,
		"ppt/2.xml": `<sld xmlns:r="r"><sp><txBody><p><pPr><buAutoNum type="alphaLcParenR" startAt="2"/></pPr>
			<r><rPr strike="sngStrike"/><t>150</t></r><r><t>120</t></r><r><rPr baseline="30000"/><t>1</t></r></p>
			</txBody></sp><chart r:id="c"/></sld>`,
		"ppt/_rels/2.xml.rels": `<Relationships><Relationship Type="x/notesSlide" Target="notes.xml"/>
			<Relationship Id="c" Target="chart.xml"/></Relationships>`,
		"ppt/chart.xml": `<chartSpace><chart><ser><tx><v>Sales</v></tx>
			<cat><formatCode>m/d/yy</formatCode><pt idx="1"><v>46450</v></pt></cat>
			<val><pt idx="1"><v>4</v></pt></val></ser></chart></chartSpace>`,
		"ppt/notes.xml": `<notes><sp><ph type="body"/><txBody><p><r><t>Smile</t></r></p></txBody></sp></notes>`,
		"ppt/1.xml":     `<sld show="0"><tr><tc/><tc><txBody><p><r><t>9</t></r></p></txBody></tc></tr></sld>`,
	}), `[Slide 1 of 3]
b) ~~150~~120<sup>1</sup>
[chart]
| Sales | 2027-03-04: 4 |

[Speaker's notes]
Smile

[Slide 2 of 3, hidden]
|  | 9 |

[Slide 3 of 3, damaged]`)
}

func TestOpenDocumentText(t *testing.T) {
	wantText(t, partsOf(map[string]string{"content.xml": `<document-content>
		<style name="S"><text-properties text-line-through-style="solid"/></style>
		<list-style name="L"><number level="1" num-format="1" num-suffix="."/>
		<number level="2" num-format="a" display-levels="2"/></list-style>
		<body><text><tracked-changes><changed-region id="d"><deletion><change-info><creator>Bo</creator></change-info>
		<p>30</p></deletion></changed-region></tracked-changes>
		<h outline-level="2">Offer</h>
		<p><span style-name="S">150</span> <a href="https://a.example">120</a><change change-id="d"/></p>
		<list style-name="L"><list-item><p>Rent<note><note-citation>1</note-citation>
		<note-body><p>Net</p></note-body></note></p><list><list-item><p>Due</p></list-item></list></list-item></list>
		<table><table-row><table-cell number-columns-repeated="2"/><table-cell><p>9</p></table-cell></table-row></table>
		</text></body></document-content>`}), `## Offer
~~150~~ [120](https://a.example)[deleted: 30]
1. Rent[note 1: Net]
  1.a Due

|  |  | 9 |`)
}

func TestOpenDocumentSheet(t *testing.T) {
	wantText(t, partsOf(map[string]string{"content.xml": `<document-content><body><spreadsheet><table name="A">
		<table-row number-rows-repeated="2"><table-cell number-columns-repeated="1024"/></table-row>
		<table-row><table-cell/><table-cell date-value="2027-03-04"><p>03/04/27</p></table-cell>
		<table-cell formula="of:=1+1"/><table-cell number-columns-repeated="99999"/></table-row>
		</table></spreadsheet></body></document-content>`}), "[Sheet \"A\"]\n| 3 |  | 2027-03-04 | =1+1 |")
}

func TestOpenDocumentSlides(t *testing.T) {
	wantText(t, partsOf(map[string]string{"content.xml": `<document-content><body><presentation>
		<page name="One"><frame><text-box><p>Plan</p></text-box></frame>
		<notes><frame><text-box><p>Smile</p></text-box></frame></notes></page>
		<page name="Two"><frame><table>
		<table-row><table-cell/><table-cell><p>9</p></table-cell></table-row></table></frame></page>
		</presentation></body></document-content>`}),
		"[Slide \"One\"]\nPlan\n\n[Speaker's notes]\nSmile\n\n[Slide \"Two\"]\n\n|  | 9 |")
}
