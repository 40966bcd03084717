package browser

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/vigil/vigil/internal/proxy"
	"github.com/vigil/vigil/internal/sandbox"
	"github.com/vigil/vigil/internal/text/clip"
	"github.com/vigil/vigil/internal/text/htmltext"
	"github.com/vigil/vigil/internal/text/secret"
	"github.com/vigil/vigil/internal/tool"
	"github.com/vigil/vigil/pkg/agent"
)

// pageSize leaves room for the heading and the notes.
const pageSize = tool.MaxOutput - 3<<10

const description = "Use a web browser, which keeps its logins. " +
	"Each call shows the page, with numbered elements to click or type into. " +
	"Never guess a code or solve a CAPTCHA: ask the user (with ask_user if you have it), " +
	"and send them a saved screenshot if they need to see it."

type arguments struct {
	Action  string `json:"action" jsonschema:"open, read, click, hover, type, press, back, screenshot, download or upload"`
	URL     string `json:"url,omitempty" jsonschema:"to open or download"`
	Element int    `json:"element,omitempty" jsonschema:"number of the element to act on"`
	Text    string `json:"text,omitempty" jsonschema:"a field's new content, an option to choose, words to hover over, or a key to press such as Escape or End"`
	Submit  bool   `json:"submit,omitempty" jsonschema:"press Enter after typing"`
	Confirm bool   `json:"confirm,omitempty" jsonschema:"answer OK to what the page asked at your last try"`
	Page    int    `json:"page,omitempty" jsonschema:"which part of a long page to read"`
	Path    string `json:"path,omitempty" jsonschema:"the file to upload, or where to save a screenshot or download"`
}

// User is a run, as the browser sees it.
type User struct {
	// Profile names the folder that holds its cookies, and Tab the page that its calls share.
	Profile, Tab string
	// Keys are those of its grant.
	Keys proxy.Keys
	// Files is nil if it may not write any.
	Files *sandbox.Files
	// Uploads is nil if it may not read any. No file that holds one of Secrets is uploaded.
	Uploads *sandbox.Files
	Secrets *secret.Masker
	// BeforeSave, if set, is told of each file that is about to be written.
	BeforeSave func(path string) error
}

// view is a page as page.js reads it.
type view struct {
	URL    string `json:"url"`
	Origin string `json:"origin"`
	Title  string `json:"title"`
	// HTML has what is visible, with the marks that its styles call for, and with its controls as text.
	HTML string `json:"html"`
	Next int    `json:"next"`
	// Links are the numbers of the elements that lead to another page.
	Links []int `json:"links"`
	// Labels are those of the elements, as HTML.
	Labels map[int]string `json:"labels"`
	// question is the latest that the page has had answered with Cancel.
	question string
}

// escapeHTML does the same as its namesake in page.js.
var escapeHTML = strings.NewReplacer("&", "&amp;", "<", "&lt;")

// visitor makes the calls of one run.
type visitor struct {
	User
	pool *Pool
	mask *secret.Masker
}

// Tool returns the browser tool for one run.
func (p *Pool) Tool(u User) agent.Tool {
	v := visitor{User: u, pool: p, mask: new(secret.Masker)}
	text := description
	var names []string
	for _, key := range u.Keys {
		v.mask.Add(key.Value, escapeHTML.Replace(key.Value))
		names = append(names, "$"+key.Name)
	}
	if len(names) > 0 {
		text += " To log in, type a key's name as the whole text, which fills it in on its own hosts: " +
			strings.Join(names, " ")
	}
	tool := agent.NewTool("browser", text, v.run)
	tool.Traits, tool.Preview = agent.TraitsFrom(v.traits), v.preview
	return tool
}

// shown returns what the model last saw of its tab, without the text.
func (v visitor) shown() view {
	last, _ := v.pool.profile(v.Profile).sites.Load(v.Tab)
	page, _ := last.(view)
	return page
}

// traits name as the destination the site that gets what the model has chosen. The requests that a page makes
// by itself, and a link that is followed as it stands, carry nothing that the site did not have.
func (v visitor) traits(args arguments) agent.Traits {
	traits := agent.Traits{Outside: true, Blocks: true} // The next call works on the page that this one leaves.
	if args.Action == "download" || args.Action == "screenshot" && args.Path != "" {
		traits.Writes, traits.Path = true, args.Path
	}
	switch page := v.shown(); {
	case args.opens():
		traits.Destination = args.URL
	case args.Action == "upload":
		traits.Outward, traits.Destination, traits.Path = true, page.Origin, args.Path
	case args.clicks() && slices.Contains(page.Links, args.Element):
	case args.clicks(), args.Action == "type", args.Action == "press" && keys[strings.ToLower(args.Text)].acts:
		traits.Outward, traits.Destination = true, page.Origin
	}
	return traits
}

func (a arguments) opens() bool { return a.Action == "open" || a.Action == "download" && a.URL != "" }
func (a arguments) clicks() bool {
	return a.Action == "click" || a.Action == "download" && a.URL == "" && a.Element != 0
}

func (v visitor) run(ctx context.Context, args arguments) (result agent.Result, err error) {
	act, known := actions[args.Action]
	switch {
	case !known:
		return result, fmt.Errorf("there is no action %q; "+
			"use open, read, click, hover, type, press, back, screenshot, download or upload", args.Action)
	case args.Element == 0 && (args.Action == "click" || args.Action == "type"):
		return result, errors.New("give the element's number")
	case args.opens():
		if _, err := webURL(args.URL); err != nil {
			return result, err
		}
	case v.shown().URL == "":
		return result, errors.New("no page is open, as the browser closes when it is idle; " +
			"open one, and your logins may still hold")
	}
	// The call was allowed for the page as it stood then, and an earlier call of its step may have left that.
	call, now := agent.InvocationFrom(ctx), v.traits(args)
	if call.Name != "" && now.Outward && call.Traits.Destination != now.Destination {
		return result, errors.New("the page has changed since you wrote this call; read it, and call again")
	}
	err = v.pool.use(ctx, v.Profile, func(ctx context.Context, b *process) error {
		t, err := b.tab(ctx, v.Tab)
		if err != nil {
			return err
		}
		if args.Confirm {
			t.allow(v.shown().question)
			defer t.allow("")
		}
		if result, err = act(ctx, v, t, args); err == nil && result.Text == "" {
			result.Text, err = v.show(ctx, t, args.Page)
		}
		// A page that hangs would hold up every later call.
		if errors.Is(err, errCrashed) || err != nil && ctx.Err() != nil {
			b.closeTab(t)
		}
		return err
	})
	if err != nil {
		return agent.Result{}, errors.New(v.mask.Mask(err.Error()))
	}
	return result, nil
}

// look reads the page, and remembers what the model may now act on.
func (v visitor) look(ctx context.Context, t *tab) (page view, err error) {
	if err := t.call(ctx, &page, "read", t.next); err != nil {
		return page, err
	}
	t.next = page.Next
	seen := view{URL: page.URL, Origin: page.Origin, Links: page.Links, Labels: page.Labels, question: t.lastQuestion()}
	v.pool.profile(v.Profile).sites.Store(v.Tab, seen)
	if strings.HasPrefix(page.URL, "chrome-error:") {
		return page, errors.New("the page did not load, or lies at a private address " +
			"that is not in tools.web.allow_private; go back, or open another")
	}
	return page, nil
}

var lineEnds = regexp.MustCompile(`\s*\n\s*`)

func (v visitor) show(ctx context.Context, t *tab, n int) (string, error) {
	page, err := v.look(ctx, t)
	if err != nil {
		return "", err
	}
	// Masking comes first, since a cut or an escape could leave a part of a key that no longer matches.
	markdown, err := htmltext.Markdown(v.mask.Mask(page.HTML))
	if err != nil {
		return "", err
	}
	markdown = lineEnds.ReplaceAllString(markdown, "\n")
	parts := clip.Pages(cmp.Or(v.mask.Mask(markdown), "[The page has no text.]"), pageSize)
	n = max(n, 1)
	if n > len(parts) {
		return "", fmt.Errorf("there is no page %d; the last is %d", n, len(parts))
	}
	t.mu.Lock()
	notes := t.notes
	t.notes = nil
	if t.status >= 400 {
		notes = append(notes, fmt.Sprintf("The site answered with HTTP %d.", t.status))
	}
	for _, d := range t.downloads {
		if !d.told {
			notes = append(notes,
				"The page has sent the file "+d.name+". To save it, use download with no url or element.")
		}
		d.told = true
	}
	t.mu.Unlock()
	if n < len(parts) {
		notes = append(notes, fmt.Sprintf("Page %d of %d. Use read with page=%d to read on.", n, len(parts), n+1))
	}
	var text strings.Builder
	fmt.Fprintf(&text, "%s <%s>\n\n%s",
		clip.Line(v.mask.Mask(page.Title), 150), clip.Short(v.mask.Mask(page.URL), 400), parts[n-1])
	for _, note := range notes {
		fmt.Fprintf(&text, "\n[%s]", v.mask.Mask(note))
	}
	return strings.TrimSpace(text.String()), nil
}
