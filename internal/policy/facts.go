package policy

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/vigil/vigil/internal/run"
	"github.com/vigil/vigil/internal/sandbox"
	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/internal/text/address"
	"github.com/vigil/vigil/pkg/agent"
)

// deed is one thing that a call does, with what an owner would be told of it.
type deed struct {
	facts
	call run.Call
	// host is where it goes, if its subject is a host.
	host string
	// unnamed are the recipients that the owner has not named, or not allowed for good.
	unnamed []string
	// reason is why it is asked about or refused, where the table does not say.
	reason string
	// saying are the owner's words, which are kept in place of the call's fact.
	saying string
}

// previewed are the subjects of the calls that only an owner can judge.
var previewed = map[agent.Act]subject{
	agent.DoesNothing:    local,
	agent.ChangesSetting: setting,
	agent.TellsGuests:    guests,
	agent.Confirms:       confirmation,
	agent.UsesListedTool: listedTool,
}

func (c checkpoint) findDeeds(ctx context.Context, call run.Call) (deeds []deed, err error) {
	exposed := applies(c.run) && c.run.CallsExposedBy() != ""
	switch act := call.Preview.Act; {
	case act == agent.RunsCommand:
		deeds, err = c.commandDeeds(ctx, call)
	case act == agent.SendsMail:
		deeds, err = c.mailDeeds(call)
	case act != 0: // The owner sees the whole call, so nothing else in it needs a question.
		deeds = []deed{{facts: facts{subject: previewed[act]}, reason: call.Preview.Note}}
	default:
		deeds, err = c.declaredDeeds(call, exposed)
	}
	for i := range deeds {
		deeds[i].call = call
		deeds[i].exposed = deeds[i].exposed || exposed
	}
	return deeds, err
}

// declaredDeeds reads a call's traits. The facts that count only for an exposed run are found out only for one.
func (c checkpoint) declaredDeeds(call run.Call, exposed bool) (deeds []deed, err error) {
	if !exposed {
		return []deed{{facts: facts{subject: local}}}, nil
	}
	t := call.Traits
	links := linksOf(call)
	to, isHost := hostOf(t)
	switch {
	case t.Outward && t.Lasting: // A watch's command: the question about the order shows it.
	case t.Outward && isOwnAccount(c.run.Setup.Config, t):
		deeds = append(deeds, deed{facts: facts{subject: service, trusted: true}})
	case t.Outward && isHost:
		d, err := c.hostDeed(to)
		return []deed{d}, err
	case t.Outward:
		d, err := c.serviceDeed(call)
		return []deed{d}, err
	}
	for _, link := range links {
		more, err := c.linkDeeds(link)
		if err != nil {
			return nil, err
		}
		deeds = append(deeds, more...)
	}
	if t.Writes && t.Path != "" {
		kept, err := c.factDeed(t)
		return append(deeds, kept), err
	}
	if !t.Lasting {
		return deeds, nil
	}
	kept := deed{facts: facts{subject: order, reminder: t.Reminds}}
	kept.ownWords, err = c.areOwnWords(t.Keeps)
	return append(deeds, kept), err
}

// hostOf tells a call that goes to a host from one that goes to a service, such as "mcp:notes" or
// "mailto:ada@example.com".
func hostOf(traits agent.Traits) (host string, ok bool) {
	if traits.Outward && !strings.Contains(traits.Destination, "://") {
		return "", false
	}
	return address.HostOf(traits.Destination)
}

// linksOf returns the URLs that a call which only reads has fetched. A service that reads a page sends its URL on.
func linksOf(call run.Call) (links []string) {
	if call.Traits.Outward || call.Traits.Destination == "" {
		return nil
	}
	if _, isHost := hostOf(call.Traits); isHost {
		return []string{call.Traits.Destination}
	}
	for _, arg := range argumentsOf(call.Args) {
		if arg.isLink() {
			links = append(links, arg.value)
		}
	}
	return links
}

const maxInnerURLs = 20

// innerURL finds the start of each URL in a text, up to its path.
var innerURL = regexp.MustCompile(`[:=]//[^/?#&\s]+`)

// linkDeeds has a deed for a URL's host, and for each host within it: many redirect to a URL that they are handed.
func (c checkpoint) linkDeeds(link string) (deeds []deed, _ error) {
	first, ok := address.HostOf(link)
	if !ok {
		return nil, nil // No request can be made of it.
	}
	if old, err := c.carriesNothingNew(link, first); err != nil || old {
		return []deed{{facts: facts{subject: toHost, nothingNew: true}, host: first}}, err
	}
	hosts := []string{first}
	for _, inner := range innerURL.FindAllString(decoded(link), maxInnerURLs) {
		if next, ok := address.HostOf("https:" + inner[strings.Index(inner, "//"):]); ok {
			hosts = withHost(hosts, next, maxInnerURLs+1)
		}
	}
	for _, to := range hosts {
		d, err := c.hostDeed(to)
		if err != nil {
			return nil, err
		}
		deeds = append(deeds, d)
	}
	return deeds, nil
}

// hostDeed is the deed of sending anything at all to a host, or to a mail address.
func (c checkpoint) hostDeed(to string) (deed, error) {
	d := deed{facts: facts{subject: toHost, trusted: isTrusted(c.run.Setup.Config, to)}, host: to}
	var errs [4]error
	d.allowed, errs[0] = c.isAllowed(to)
	d.wasRead, errs[1] = c.wasRead(to)
	d.named, errs[2] = c.isNamed(to)
	if d.named && !d.wasRead && !d.trusted && c.run.ExposedBy() != "" {
		d.wasRead, errs[3] = c.wasReadEarlier(to)
	}
	return d, cmp.Or(errs[:]...)
}

// commandDeed has the sandbox's findings about a script.
func commandDeed(box *sandbox.Sandbox, grant sandbox.Grant, script string) deed {
	reason, err := box.Review(grant, script)
	if err != nil {
		return deed{facts: facts{subject: command, forbidden: true}, reason: err.Error()}
	}
	return deed{facts: facts{subject: command, unconfined: reason != ""}, reason: reason}
}

func (c checkpoint) mailDeeds(call run.Call) ([]deed, error) {
	d := deed{facts: facts{subject: mail, mayRepeat: call.Preview.MayRepeat}}
	for _, recipient := range call.Preview.Recipients {
		allowed, err := c.run.DB.IsAlwaysAllowed(c.mailPermission(recipient))
		if err != nil {
			return nil, err
		}
		if !allowed {
			d.unnamed = append(d.unnamed, recipient)
		}
	}
	d.allowed = len(d.unnamed) == 0
	return []deed{d}, nil
}

// alwaysAllowed lists the names that an owner has allowed for good in a scope. One permission can hold several.
func (c checkpoint) alwaysAllowed(scope string) (names []string, _ error) {
	always, err := c.run.DB.AlwaysAllowed()
	for _, p := range slices.DeleteFunc(always, func(p store.Permission) bool { return p.Scope != scope }) {
		names = append(names, namesIn(p)...)
	}
	return names, err
}
