package policy

import (
	"net/url"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/vigil/vigil/internal/access"
	"github.com/vigil/vigil/internal/config"
	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/internal/text/address"
	"github.com/vigil/vigil/pkg/agent"
	"github.com/vigil/vigil/pkg/chat"
)

// registries serve packages. Go's module proxy is not among them, because it passes a request on to whichever
// host its path names.
var registries = []string{
	"pypi.org", "files.pythonhosted.org", "registry.npmjs.org", "index.crates.io", "static.crates.io",
	"index.rubygems.org", "rubygems.org", "repo.maven.apache.org",
}

// searchHosts are those of the engines that need no base_url.
var searchHosts = map[string]string{
	"":           "html.duckduckgo.com",
	"duckduckgo": "html.duckduckgo.com",
	"brave":      "api.search.brave.com",
	"tavily":     "api.tavily.com",
}

func configured(cfg *config.Config) (hosts []string) {
	search := cfg.Tools.Web.Search
	engine, hasURL := address.HostOf(search.BaseURL)
	if !hasURL {
		engine = searchHosts[search.Provider]
	}
	listed := slices.Concat(registries, cfg.Tools.TrustedHosts, []string{engine})
	for _, credential := range cfg.Credentials {
		listed = append(listed, credential.Hosts...)
	}
	for _, host := range listed {
		hosts = append(hosts, address.Host(host))
	}
	return hosts
}

// isOwnAccount reports whether a call changes one of the owner's mailboxes or calendars.
// Their hosts do not count as named, because anybody can have an account there.
func isOwnAccount(cfg *config.Config, call agent.Traits) bool {
	if !call.Outward || call.Destination == "" {
		return false
	}
	server, isMail := strings.CutPrefix(call.Destination, "imaps://")
	isMailbox := func(box config.Mailbox) bool { return isMail && box.Server == server }
	isCalendar := func(calendar config.Calendar) bool { return calendar.CalDAV == call.Destination }
	return slices.ContainsFunc(cfg.Tools.Mail, isMailbox) || slices.ContainsFunc(cfg.Tools.Calendars, isCalendar)
}

// isAdmitted reports whether a destination is the chat of somebody whom the owner has let in.
func (c checkpoint) isAdmitted(destination string) (bool, error) {
	var to chat.Address
	if to.UnmarshalText([]byte(destination)) != nil {
		return false, nil //nolint:nilerr // It is some other kind of destination.
	}
	people, err := access.Load(c.run.Setup.Config, c.run.DB)
	return err == nil && people.Admits(to), err
}

// isNamed reports whether the owner has chosen a host as a destination.
func (c checkpoint) isNamed(host string) (bool, error) { return c.isNamedSince(host, 0) }

// isNamedSince is isNamed for any address, and heeds the chat's messages only from a turn on.
func (c checkpoint) isNamedSince(target string, turn int64) (bool, error) {
	covers := func(named string) bool { return address.Covers(named, target) }
	if slices.ContainsFunc(configured(c.run.Setup.Config), covers) {
		return true, nil
	}
	allowed, err := c.allowed()
	if err != nil || slices.ContainsFunc(allowed, covers) {
		return err == nil, err
	}
	typed, err := c.run.DB.Typed(c.run.Address, turn, address.WithoutPort(target))
	if err != nil {
		return false, err
	}
	task, err := c.task()
	if err != nil {
		return false, err
	}
	names := address.Find(strings.Join(append(typed, task), "\n"))
	names = slices.DeleteFunc(names, func(name string) bool { return !covers(name) })
	if len(names) > 0 {
		doubted, err := doubted(c.run.DB)
		if err != nil || slices.ContainsFunc(names, func(name string) bool { return !coversAny(name, doubted) }) {
			return err == nil, err
		}
	}
	for _, named := range c.Guard.Named(c.run.As.Grant.Workspace) {
		if !covers(named) {
			continue
		}
		if tainted, err := c.run.DB.IsTainted(named); err != nil || !tainted {
			return err == nil, err
		}
	}
	return false, nil
}

// allowed lists the hosts that an owner has allowed for good, or for this run or one that it works for.
func (c checkpoint) allowed() (hosts []string, _ error) {
	always, err := c.run.DB.AlwaysAllowed()
	if err != nil {
		return nil, err
	}
	for _, p := range always {
		if p.Scope == c.hostScope() {
			hosts = append(hosts, hostsIn(p)...)
		}
	}
	for run := c.run.Run; ; {
		requests, err := c.run.DB.RequestsOf(run.ID)
		for _, q := range requests {
			if q.Kind == hostKind.Name && q.Verdict == store.Allowed {
				hosts = append(hosts, hostsIn(q.Always)...)
			}
		}
		if err != nil || run.Parent == "" {
			return hosts, err
		}
		if run, err = c.run.DB.Run(run.Parent); err != nil {
			return nil, err
		}
	}
}

// task returns the words with which a person began the run's tree, or the text of its job if no exposed run wrote that.
func (c checkpoint) task() (string, error) {
	typed, err := c.run.DB.TypedIn(c.run.Root)
	if err != nil || len(typed) > 0 {
		return strings.Join(typed, "\n"), err
	}
	order, err := c.run.DB.Order(c.run.Origin)
	if c.run.Origin == "" { // A job that runs once gives its run no origin.
		var orders []store.Order
		if orders, err = c.run.DB.OrdersOfRun(c.run.Root); len(orders) > 0 {
			order = orders[0]
		}
	}
	if order.InFile() || order.Spec.Exposure != "" {
		return "", err
	}
	return order.Spec.Text, err
}

// wasShown reports whether a URL appeared verbatim in outside content. Fetching it then tells its host nothing new.
// A URL that the model wrote first, while exposed, does not count, because a tool may merely have echoed it.
// One that it wrote before it was exposed does count, so that it can fetch the next page of the same URL.
func (c checkpoint) wasShown(link, host string) (bool, error) {
	steps, err := c.run.DB.StepsMentioning(c.run.Run, address.WithoutPort(host))
	link = strings.TrimSpace(link)
	for _, step := range steps {
		if step.Details.Verbatim && holdsWord(step.Message.Text, link) {
			return true, err
		}
		for _, call := range step.Message.Calls {
			for _, arg := range argumentsOf(call.Args) {
				if strings.Contains(decoded(arg.value), decoded(link)) {
					return step.Details.Exposure == "" && arg.value == link, err
				}
			}
		}
	}
	return false, err
}

func decoded(text string) string {
	if plain, err := url.QueryUnescape(text); err == nil {
		text = plain
	}
	return strings.ToLower(text)
}

// holdsWord reports whether a text holds some words whole. A part of a URL would not do: where it is cut can
// spell out a secret.
func holdsWord(text, word string) bool {
	continues := func(r rune) bool { return r < unicode.MaxLatin1 && (unicode.IsLetter(r) || unicode.IsDigit(r)) }
	for from := 0; word != ""; {
		i := strings.Index(text[from:], word)
		if i < 0 {
			break
		}
		before, _ := utf8.DecodeLastRuneInString(text[:from+i])
		after, _ := utf8.DecodeRuneInString(strings.TrimLeft(text[from+i+len(word):], ".,;:!?/#&=%+_~@-"))
		if !continues(before) && !continues(after) {
			return true
		}
		from += i + 1
	}
	return false
}
