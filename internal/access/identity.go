package access

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"github.com/vigil/vigil/internal/config"
	"github.com/vigil/vigil/internal/sandbox"
	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/pkg/chat"
	"github.com/vigil/vigil/pkg/subagent"
)

// Self is the reserved agent id for a copy of the caller.
const Self = "default"

// ErrStranger is returned for a user who is not let in.
var ErrStranger = errors.New("the user is not allowed to use Vigil")

// Identity is an agent acting for a user in a chat, with the rights that follow.
type Identity struct {
	store.Rights
	Chat  chat.Address
	Agent config.Agent
	// Owner says that the user is an owner. Guest says that the rights are a guest's, as an owner's are in a group.
	Owner, Guest bool
	// Shared is set for the rights of a shared route.
	Shared bool
}

// Of returns the identity of a user who writes in a chat.
func Of(cfg *config.Config, db *store.Reader, user, in chat.Address, group bool) (Identity, error) {
	people, err := Load(cfg, db)
	if err != nil {
		return Identity{}, err
	}
	if !people.Admits(user) {
		return Identity{}, ErrStranger
	}
	s := Identity{
		Rights: store.Rights{User: user, Group: group},
		Chat:   in,
		Agent:  cfg.DefaultAgent(),
		Owner:  people.IsOwner(user),
	}
	if i := slices.IndexFunc(cfg.Routes, s.matches); i >= 0 {
		routed := Routed(cfg, cfg.Routes[i])
		s.Agent, s.Shared, s.Grant = routed.Agent, routed.Shared, routed.Grant
		return s, nil
	}
	if chosen, known := cfg.Agent(user.Chat); known && ViaAPI(user) {
		s.Agent = chosen
	}
	s.Guest = group || !s.Owner
	s.Grant = cfg.Grant(s.Agent)
	if s.Guest {
		s.Grant = GuestGrant(s.Grant, filepath.Join(cfg.Home.Guests(), url.PathEscape(in.Channel+"-"+in.Chat)))
	}
	return s, nil
}

// Routed returns the agent and the rights that a route gives, for no user or chat in particular.
func Routed(cfg *config.Config, route config.Route) Identity {
	s := Identity{Shared: route.Shared}
	s.Agent, _ = cfg.Agent(route.Agent)
	s.Grant = cfg.Grant(s.Agent)
	if s.Shared {
		s.Grant = sharedGrant(cfg, s.Grant)
	}
	return s
}

// matches reports whether a route applies. A route for one user applies in a group only if it names that group,
// because the group's other members would share its history.
func (s Identity) matches(r config.Route) bool {
	inChat := r.Chat == s.Chat.Chat || r.Chat == s.Chat.Chat+":"+s.Chat.Thread
	return r.Channel == s.Chat.Channel && (r.User == "" || r.User == s.User.Chat) &&
		(inChat || r.Chat == "" && (r.User == "" || !s.Group))
}

// GuestGrant narrows an agent's grant to a guest's, in that guest's workspace.
func GuestGrant(g sandbox.Grant, workspace string) sandbox.Grant {
	g = g.Without("exec", "browser", "mail", "mail_*", "calendar", "calendar_*", "mcp_*")
	g.Workspace, g.Unrestricted, g.ReadPaths, g.WritePaths = workspace, false, nil, nil
	g.Credentials = sandbox.Names{}
	return g
}

// Heartbeat returns the identity of HEARTBEAT.md's tasks: the default agent's, whichever chat they report to.
// A zero address stands for heartbeat.deliver_to.
func Heartbeat(cfg *config.Config, db *store.Reader, to chat.Address) (Identity, error) {
	owner, err := OwnerChat(cfg, db)
	main := cfg.DefaultAgent()
	return Identity{
		Rights: store.Rights{Grant: cfg.Grant(main)},
		Chat:   cmp.Or(to, cfg.Heartbeat.DeliverTo, owner),
		Agent:  main,
		Owner:  true,
	}, err
}

// Restore works out stored rights again under today's config, and keeps only what both allow.
func Restore(cfg *config.Config, db *store.Reader, stored store.Rights, in chat.Address) (s Identity, err error) {
	if stored.User == (chat.Address{}) {
		s, err = Heartbeat(cfg, db, in)
	} else {
		s, err = Of(cfg, db, stored.User, in, stored.Group)
	}
	for _, target := range stored.Targets {
		if err == nil {
			s, err = s.Delegate(cfg, target)
		}
	}
	if err != nil {
		return Identity{}, err
	}
	s.Grant = sandbox.Narrow(s.Grant, stored.Grant)
	return s, nil
}

// RefusalError says which rule refused a delegation.
type RefusalError struct {
	// Rule is the config key, such as "subagents.allowlist".
	Rule, Reason string
}

func (e *RefusalError) Error() string { return fmt.Sprintf("refused by %s: %s", e.Rule, e.Reason) }

// RefusedBy is the key of a result's details that holds a RefusalError's rule.
const RefusedBy = "refused_by"

// Details keeps the rule with the call's result, for the trace.
func (e *RefusalError) Details() map[string]any { return map[string]any{RefusedBy: e.Rule} }

// Delegate returns the identity of a child that runs as the target agent.
func (s Identity) Delegate(cfg *config.Config, target string) (Identity, error) {
	refusal := func(rule, reason string) error {
		allowed := strings.Join(s.AllowedTargets(cfg), ", ")
		return &RefusalError{rule, fmt.Sprintf("%s; allowed ids: [%s]", reason, allowed)}
	}
	child, known := cfg.Agent(target)
	if target == Self {
		child, known = s.Agent, true
	}
	if !known {
		return Identity{}, refusal("agents.entries", fmt.Sprintf("there is no agent %q", target))
	}
	if !s.mayStart(target) {
		return Identity{}, refusal("subagents.allowlist", fmt.Sprintf("agent %q may not start %q", s.Agent.ID, target))
	}
	s.Agent = child
	s.Grant = s.Grant.Child(cfg.Grant(child))
	s.Targets = append(slices.Clip(s.Targets), target)
	return s, nil
}

// mayStart checks the allowlist, in which "default" also stands for a configured general-purpose agent.
func (s Identity) mayStart(id string) bool {
	return s.Grant.Agents.Has(id) || id == subagent.GeneralPurpose && s.Grant.Agents.Has(Self)
}

// AllowedTargets lists the ids that Delegate accepts.
func (s Identity) AllowedTargets(cfg *config.Config) []string {
	ids := []string{Self}
	for _, entry := range cfg.Agents.Entries {
		ids = append(ids, entry.ID)
	}
	return slices.DeleteFunc(ids, func(id string) bool { return !s.mayStart(id) })
}

// PrivateOwner reports whether the user is an owner, in a chat where nobody else is reading.
func (s Identity) PrivateOwner() bool { return s.Owner && !s.Group }

// Reaches reports whether this identity may deal with the work in a chat.
// An owner in a private chat reaches every chat, and everybody else only the chat that they are in.
func (s Identity) Reaches(in chat.Address) bool {
	return in == s.Chat || s.PrivateOwner() && s.User != (chat.Address{})
}

// Controls reports whether a run with this identity may see, steer, stop or edit work with those rights in that chat.
func (s Identity) Controls(in chat.Address, grant sandbox.Grant) bool {
	return s.Reaches(in) && s.Grant.Covers(grant)
}

// UserControls is Controls for a command that the user gave. An owner's grant need not cover the work's.
func (s Identity) UserControls(in chat.Address, grant sandbox.Grant) bool {
	return s.Owner && s.Reaches(in) || s.Controls(in, grant)
}
