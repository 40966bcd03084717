package matrix

import (
	"context"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/vigil/vigil/internal/channel/platform"
	"github.com/vigil/vigil/internal/testkit/await"
	"github.com/vigil/vigil/internal/testkit/chattest"
	"github.com/vigil/vigil/internal/testkit/synapse"
	"github.com/vigil/vigil/pkg/chat"
)

type object = synapse.Object

// world is one test's bot and its user Ann, on a shared Synapse. Rooms are encrypted if the build can be.
type world struct {
	*testing.T
	server *synapse.Server
	// front stands between the bot and the homeserver.
	front       *front
	bot, folder string
	ann         *synapse.Person
	host        *chattest.Host
	// admissions holds a platform.Admission by user id.
	admissions sync.Map
}

func newWorld(t *testing.T, server *synapse.Server) *world {
	w := &world{
		T: t, server: server, front: newFront(t, server.URL), bot: server.Register(t, "vigil"), folder: t.TempDir(),
		ann: server.Person(t, "ann"), host: chattest.NewHost(t),
	}
	w.admissions.Store(w.ann.ID, platform.Admitted)
	return w
}

// front is a proxy. Its intercept, if set, may answer a request in the homeserver's place.
type front struct {
	url       string
	intercept atomic.Pointer[func(http.ResponseWriter, *http.Request) (answered bool)]
}

func newFront(t *testing.T, homeserver string) *front {
	target, _ := url.Parse(homeserver)
	proxy := httputil.NewSingleHostReverseProxy(target)
	proxy.ErrorHandler = func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusBadGateway) }
	f := &front{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if intercept := f.intercept.Load(); intercept == nil || !(*intercept)(w, r) {
			proxy.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(server.Close)
	f.url = server.URL
	return f
}

func (w *world) check(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

// guarded is a channel whose host knows the world's admissions.
type guarded struct {
	*Channel
	world *world
}

type door struct {
	*chattest.Host
	world *world
}

func (g guarded) Listen(ctx context.Context, host chat.Host) error {
	return g.Channel.Listen(ctx, door{host.(*chattest.Host), g.world})
}

func (d door) Admits(_ context.Context, user chat.Address) (platform.Admission, error) {
	stored, _ := d.world.admissions.Load(user.Chat)
	admission, _ := stored.(platform.Admission)
	return admission, nil
}

func (w *world) openWith(password, folder string, memory chat.Memory) guarded {
	c, err := New(Settings{Homeserver: w.front.url, User: w.bot, Password: password}, memory, nil)
	w.check(err)
	c.UseFolder(folder)
	return guarded{c, w}
}

// open makes the channel as a new process would.
func (w *world) open() guarded { return w.openWith(synapse.Password, w.folder, w.host) }

func (w *world) listen() (guarded, func()) {
	c := w.open()
	return c, w.host.Listen(c)
}

func (w *world) wait(what string, done func() bool) {
	w.Helper()
	if !await.Within(2*time.Minute, done) {
		w.Fatalf("waited in vain for %s; the host has seen %+v", what, w.seen())
	}
}

func (w *world) seen() chattest.Seen {
	return w.host.Wait("nothing", func(chattest.Seen) bool { return true })
}

// invite has Ann make a room with the bot and others, and waits until the bot is there.
func (w *world) invite(others ...string) string {
	room := w.ann.Create(canEncrypt, append(others, w.bot)...)
	w.wait("the bot to join", func() bool { return w.ann.Membership(room, w.bot) == "join" })
	return room
}

func (w *world) private() chat.Address { return chat.Address{Channel: channelName, Chat: w.ann.ID} }

// shown waits until a person's app shows a text of the bot's.
func (w *world) shown(to *synapse.Person, text string) synapse.Event {
	w.Helper()
	var all []synapse.Event
	is := func(m synapse.Event) bool { return m.Content.Body == text }
	w.wait(text, func() bool {
		all = to.Messages(w.bot)
		return slices.ContainsFunc(all, is)
	})
	return all[slices.IndexFunc(all, is)]
}

// tell sends Ann a text in private, under itself as the key, and returns it as she sees it.
func (w *world) tell(c chat.Channel, text string) synapse.Event {
	w.Helper()
	w.check(c.Send(w.Context(), chat.Outgoing{Key: text, To: w.private(), Piece: text}))
	return w.shown(w.ann, text)
}

// inWorlds runs each test in a world of its own, on one Synapse.
func inWorlds(t *testing.T, tests map[string]func(*world)) {
	server := synapse.Start(t)
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(newWorld(t, server))
		})
	}
}
