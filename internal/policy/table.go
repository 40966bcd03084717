package policy

// subject is the sort of thing that is put to the table.
type subject int

const (
	// local stays on the machine and instructs nobody: a read, a search, an ordinary file, an answer in the chat.
	local subject = iota + 1
	command
	// direct is a command whose connections would not pass the proxy.
	direct
	mail
	setting
	guests
	confirmation
	listedTool
	// toHost is a request, or a connection, to one host.
	toHost
	// service is a call that acts through an account or an MCP server.
	service
	// file is a write to one file, and order any other change that acts on later runs.
	file
	order
)

// facts are all that the table knows about one thing that a call does. None of them is the model's own claim.
type facts struct {
	subject subject
	// exposed is set if the model had read outside content when it wrote the call.
	exposed bool
	// allowed is set if an owner has allowed this very thing, for the run or for good.
	allowed bool

	// forbidden and unconfined are the sandbox's findings about a command. Unconfined includes approval: "always".
	forbidden, unconfined bool
	// triedDirect is set if a command has failed for trying to go round the proxy.
	triedDirect bool
	// mayRepeat is set for a mail that may have gone out before.
	mayRepeat bool

	// private is set if a command would reach an address that web_fetch refuses.
	private bool
	// nothingNew is set for a link as it was shown, or its next page.
	nothingNew bool
	// trusted is set for a host in trusted_hosts, a key's host and the search engine, and for the owner's own accounts
	// and the people whom they have let in.
	trusted bool
	// download is set for a package manager's request for a package's path.
	download bool
	// wasRead is set if the host's own text is among what the run has read.
	wasRead bool
	// named is set if the owner named the host, or all recipients, in this conversation.
	named bool
	// longNumber is set if a call holds what may be a code or a card's number, and the owner did not type it.
	longNumber bool

	// reminder is set for one message to a person. ownWords is set if the owner has just said what would be kept.
	reminder, ownWords bool
}

// outcome is what the gate does with a call.
type outcome int

const (
	allow outcome = iota + 1
	// ask parks the run until an owner answers.
	ask
	// hold lets the call go on, while any change that it makes to an instruction file waits for an owner.
	hold
	refuse
)

// rule is one row of the table.
type rule struct {
	// subject is zero for a row about any subject, and when is nil for a row that always applies.
	subject subject
	when    func(f facts) bool
	outcome outcome
	// because tells an owner why they are asked. It is empty where the facts themselves give the reason.
	because string
}

func (r rule) fits(f facts) bool {
	return (r.subject == 0 || r.subject == f.subject) && (r.when == nil || r.when(f))
}

// table holds all of the gate's rules. The first row that fits decides.
var table = []rule{
	{local, nil, allow, ""},
	{command, func(f facts) bool { return f.forbidden }, refuse, ""},
	{mail, func(f facts) bool { return f.mayRepeat }, ask, "an earlier message of this run may have gone out already"},
	{0, func(f facts) bool { return f.allowed }, allow, ""},

	// These ask whatever the run has read.
	{command, func(f facts) bool { return f.unconfined }, ask, ""},
	{command, nil, allow, ""},
	{mail, nil, ask, "a mail cannot be called back"},
	{setting, nil, ask, ""},
	{guests, nil, ask, "the event has guests, whom the calendar's server may tell"},
	{confirmation, nil, ask, "what a page asks to have confirmed often cannot be undone"},
	{listedTool, nil, ask, ""},
	{direct, func(f facts) bool { return f.exposed || f.triedDirect }, ask, "those can go anywhere"},
	{toHost, func(f facts) bool { return f.private }, ask, "that private address is not in allow_private"},

	{0, func(f facts) bool { return f.subject != 0 && !f.exposed }, allow, ""},

	// The rest is about exposed runs.
	{toHost, func(f facts) bool { return f.nothingNew || f.trusted || f.download }, allow, ""},
	{toHost, func(f facts) bool { return f.wasRead }, ask, "that site's own text may be behind this"},
	{toHost, func(f facts) bool { return f.named }, allow, ""},
	{toHost, nil, ask, "you have not named that site"},
	{service, func(f facts) bool { return f.trusted }, allow, ""},
	{service, func(f facts) bool { return f.named && f.longNumber }, ask, "it holds a number that may be private"},
	{service, func(f facts) bool { return f.named }, allow, ""},
	{service, nil, ask, "it acts in your name"},
	{file, func(f facts) bool { return f.ownWords }, allow, ""},
	{file, nil, hold, ""},
	{order, func(f facts) bool { return f.reminder || f.ownWords }, allow, ""},
	{order, nil, ask, "it is not what you have just asked for in your own words"},
}

// cannotTell is the rule for all that no row fits, such as a call whose facts could not be found out.
var cannotTell = rule{outcome: ask, because: "I could not tell whether it is safe"}

// decide returns the rule for some facts.
func decide(f facts) rule {
	for _, r := range table {
		if r.fits(f) {
			return r
		}
	}
	return cannotTell
}
