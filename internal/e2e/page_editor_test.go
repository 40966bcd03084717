package e2e

import (
	"testing"

	"github.com/chromedp/chromedp"
)

const factsFile = "memory/MEMORY.md"

func installWithFacts(t *testing.T, facts string) *vigil {
	v := install(t, echo)
	v.write(factsFile, facts)
	v.start()
	return v
}

func TestAnUnsavedEditOutlivesAReloadAndAClosedTab(t *testing.T) {
	t.Parallel()
	p, v := newPage(t, desk, 800), installWithFacts(t, "- Likes tea.\n")
	address := v.dashboard() + "#memory"
	p.inAnotherTab(func(first *page) {
		first.open(address)
		first.typeAtEnd("- Has a cat.")
		must(t, chromedp.Do(first.tab, chromedp.Reload()))
		first.editorHolds("Has a cat.")
		first.typeAtEnd(" And a dog.")
	})
	p.open(address)
	p.editorHolds("Has a cat. And a dog.")
	p.sees(".state", "Not saved")

	p.click("button", "Revert")
	p.sees(".state", "Saved")
	p.click("button", "Restore")
	p.click("button", "Save")
	p.sees(".state", "Saved")
	v.wantFile(factsFile, "- Likes tea.\n- Has a cat. And a dog.")

	v.write(factsFile, "- Likes coffee.\n")
	must(t, chromedp.Do(p.tab, chromedp.Reload()))
	p.editorHolds("coffee") // What was saved is no longer kept.
}

func TestCombiningMovesNoFactToAnotherPerson(t *testing.T) {
	t.Parallel()
	const ada, bo = "## Ada\n- Takes 5 mg.", "\n## Bo\n- Is vegan.\n"
	p, v := newPage(t, phone, 740), installWithFacts(t, ada)
	p.open(v.dashboard() + "#memory")
	p.typeAtEnd(" At night.")
	v.write(factsFile, ada+bo)
	p.click("button", "Save")
	p.sees(".conflict", "marks both versions")
	p.looksRight("overlap")
	p.click("button", "Combine both")
	p.editorHolds("## Ada\n<<<<<<< the newer edit\n- Takes 5 mg." + bo +
		"=======\n- Takes 5 mg. At night.\n>>>>>>> yours")
	p.click("button", "Save")
	p.sees(".toast.failed", "line 2 marks two versions")
	v.wantFile(factsFile, ada+bo)
}
