package web

import (
	"errors"
	"strings"
	"testing"
)

const shop = `<html><head><title>Kettle</title><meta itemprop="price" content="349.00"></head><body>
<p class="visitors">17 people are looking</p>
<div id="offer"><span class="price now"><del>399</del> <b>349</b> €</span> ` +
	`<a href="/buy">Buy</a></div><span id="later"></span>
<table><tr class="size"><td>S</td><td>12</td></tr><tr class="size"><td>M</td><td>34</td></tr></table>
<ul><li>one<ul><li>two</li></ul></li></ul></body></html>`

func TestSelectFindsThePartThatMatters(t *testing.T) {
	const stock = `{"at": 1, "id": 12345678901234567890, "per-unit": {"b": 2, "a": 1, "c": "<3>"}, "none": [], ` +
		`"items": [{"price": 349.10}, {"price": 500}]}`
	for _, c := range []struct{ text, selector, want string }{
		{shop, "#offer .price", "~~399~~ **349** €"},
		{shop, "title, .visitors", "Kettle\n\n17 people are looking"},
		{shop, "meta[itemprop=price]", "349.00"},
		{shop, "td", "S\n\n12\n\nM\n\n34"},
		{shop, "tr.size", "| S | 12 |\n|---|---|\n| M | 34 |"},
		{shop, "li", "one\n\n- two"},
		{shop, "#later", noText},
		{stock, "$.items[0].price", "349.10"},
		{stock, "items.1.price", "500"},
		{stock, ".items[*].price", "349.10\n500"},
		{stock, "id", "12345678901234567890"},
		{stock, "per-unit.a", "1"},
		{stock, "$['per-unit'].*", "1\n2\n\"<3>\""},
		{stock, "$.items[?@.price < 400]", `{"price":349.10}`},
		{stock, "$.items[?(@.price < 300)].price", ""},
		{stock, "none[*].name", ""},
	} {
		if got, err := (Document{Text: c.text}).Select(c.selector); got != c.want || err != nil {
			t.Errorf("%s: got %q, %v; want %q", c.selector, got, err, c.want)
		}
	}
	for _, c := range [][2]string{{shop, "#gone"}, {stock, "cost"}, {stock, "goods[?@.price < 300]"},
		{stock, "items[*].cost"}, {"Down for maintenance", "#price"}, {"", "price"}} {
		if got, err := (Document{Text: c[0]}).Select(c[1]); !errors.Is(err, ErrNoMatch) {
			t.Errorf("%s: got %q, %v", c[1], got, err)
		}
	}
	for _, c := range [][3]string{{shop, "$.price", "not a CSS selector"}, {stock, "#price", "not a JSON path"},
		{rss, "item", "feed"},
		{strings.Repeat("[", 200) + strings.Repeat("]", 200), "$..*", "nested"}} {
		if _, err := (Document{Text: c[0]}).Select(c[1]); err == nil || !strings.Contains(err.Error(), c[2]) {
			t.Errorf("%s: got %v", c[1], err)
		}
	}
}

func TestEachSelectorThatIsListedFindsItsText(t *testing.T) {
	n := serving(t, content("text/html", shop))
	listing, err := n.read(t.Context(), "http://example.com", "?")
	if !strings.Contains(listing, "#offer .price.now → 399 | 349 | €") {
		t.Fatalf("got %q, %v", listing, err)
	}
	for _, line := range strings.Split(listing, "\n")[1:] {
		selector, text, _ := strings.Cut(line, " → ")
		got, err := n.read(t.Context(), "http://example.com", selector)
		if !strings.Contains(got, strings.Fields(text)[0]) {
			t.Errorf("%s: got %q, %v", line, got, err)
		}
	}
}

func TestAPriceIsListedApartFromThoseOfRecommendations(t *testing.T) {
	const page = `<main class="page"><div class="buy"><b class="a-price">349</b></div><ul class="more">` +
		`<li class="card"><b class="a-price">12</b><li class="card"><b class="a-price">15</b></ul></main>`
	listing, err := outline(page)
	if err != nil || !strings.HasSuffix(listing, "\n.buy .a-price → 349\n.more .a-price → 12 | 15") {
		t.Errorf("got %q, %v", listing, err)
	}
}
