package schedule

import (
	"cmp"
	"errors"
	"fmt"
	"html"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/rogpeppe/go-internal/diff"

	"github.com/vigil/vigil/internal/schedule/file"
	"github.com/vigil/vigil/internal/text/clip"
	"github.com/vigil/vigil/internal/tool/web"
)

const (
	// feedMark begins the stored result of a feed: a digest of its address, and then one of each item that it has had.
	feedMark = "[feed items] "
	// keptItems is how many items are remembered after they have left a feed, in case they come back.
	keptItems = 2000
)

var secretParameter = regexp.MustCompile(
	`(?i)((?:^|&)[^=&]*(?:key|token|secret|password|pass|auth|sig|signature)=)[^&]*`)

// compare holds what a look has read against the result that was last dealt with.
func (s *Scheduler) compare(o *Order, doc web.Document, before string) (watched, error) {
	what, header := s.Secrets.Mask(nameForModel(o)), feedMark+file.Digest(o.Watch.String()+o.Select)+"\n"
	if doc.Undecoded != nil {
		what += fmt.Sprintf(" (%v, so letters are missing and a change in them may go unnoticed; say so, "+
			"and read it by web_fetch with the right encoding)", doc.Undecoded)
	}
	if strings.HasPrefix(before, feedMark) && !strings.HasPrefix(before, header) {
		// The order now watches something else.
		before = ""
	}
	var result string
	var err error
	if o.Select != "" {
		result, err = doc.Select(o.Select)
	} else if feed, malformed := doc.Feed(); feed != nil {
		fresh, seen := newItems(feed.Items, before, header)
		title := fmt.Sprintf("New items in %s: %d", what, len(fresh))
		return watched{seen, quote(title, s.Secrets.Mask(listToFit(fresh)))}, nil
	} else if strings.HasPrefix(before, header) {
		err = cmp.Or(malformed, errors.New("what came is no longer a feed"))
	} else {
		result, err = doc.Markdown()
	}
	if result = s.Secrets.Mask(result); len(result) > maxResult {
		footer := "\n[The rest is left out. Checksum of the whole: " + file.Digest(result) + "]"
		result = clip.Head(result, maxResult) + footer
	}
	result += "\n" // An empty result must differ from no result at all.
	switch {
	case err != nil || result == before:
		return watched{}, err
	case before == "" && result == "\n" && o.Select != "": // A filter that lets nothing through yet.
		return watched{result: result}, nil
	}
	return watched{result, describeChange(what, before, result) + "\n\n" + adviceOnSilence(o, before == "")}, nil
}

// nameForModel gives the whole address, for the model to read on or to pass on, without its password and keys.
func nameForModel(o *Order) string {
	name := o.Watch.String()
	if u, err := url.Parse(o.Watch.URL); err == nil && u.Host != "" {
		u.User, u.RawQuery = nil, secretParameter.ReplaceAllString(u.RawQuery, "${1}…")
		name = u.String()
	}
	if o.Select != "" {
		name += " (the part that “" + o.Select + "” selects)"
	}
	return name
}

func describeChange(what, before, after string) string {
	if before == "" {
		return quote("This is the first look at "+what+". Its result", after)
	}
	if patch := diff.Diff("before", []byte(before), "after", []byte(after)); len(patch) < len(before)+len(after) {
		return quote(what+" has changed. The difference", string(patch))
	}
	return quote(what+" has changed. Before", before) + "\n\n" + quote("Now", after)
}

// adviceOnSilence tells the model to stay silent while there is nothing to tell. That keeps a look to one model call,
// and the chat free of "not yet", which would also end an order that reports once.
// The first look needs the model too, as what the order waits for may hold already.
func adviceOnSilence(o *Order, first bool) string {
	awaited := "something that this does not show"
	if first {
		awaited = "a change, or for " + awaited
	}
	return "That was read just now, and Vigil goes on watching. " +
		"If the task waits for " + awaited + ", answer just " + o.silentAnswer() + "."
}

// newItems also returns the result to store. What a feed holds at the first look is not new.
func newItems(items []web.Item, before, header string) (fresh []web.Item, result string) {
	stored, wasFeed := strings.CutPrefix(before, header)
	var earlier, current []string
	if wasFeed {
		earlier = strings.Fields(stored)
	}
	known, listed, uses := map[string]bool{}, map[string]bool{}, map[string]int{}
	for _, key := range earlier {
		known[key] = true
	}
	for _, item := range items {
		uses[item.ID]++
	}
	for _, item := range items {
		// An item that was edited is not new, but some feeds give one id to many.
		id, whole := file.Digest(item.ID), file.Digest(item.ID+"\n"+item.Link+"\n"+item.Title)
		isOld := known[whole] || known[id] && uses[item.ID] == 1
		if !wasFeed { // The feed may have been compared as text until now.
			wasInText := strings.Contains(before, item.ID) || strings.Contains(before, html.EscapeString(item.ID))
			isOld = before == "" || wasInText
		}
		if !isOld && !listed[whole] {
			fresh = append(fresh, item)
		}
		listed[id], listed[whole] = true, true
		current = append(current, id, whole)
	}
	earlier = slices.DeleteFunc(earlier, func(key string) bool { return listed[key] })
	remembered := earlier[:min(len(earlier), 2*keptItems)]
	result = header + strings.Join(append(current, remembered...), " ")
	if result == before {
		return nil, ""
	}
	return fresh, result
}

// listToFit shortens the items' texts, so that a long list keeps all its titles and links.
func listToFit(items []web.Item) string {
	list := web.List(items, web.SummaryLength)
	for length := web.SummaryLength / 2; len(list) > maxQuote && length > 30; length /= 2 {
		list = web.List(items, length)
	}
	if len(list) > maxQuote {
		return web.List(items, 0)
	}
	return list
}
