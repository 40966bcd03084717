// Package runstest runs the real engine, store, inbox and outbox with no socket in sight,
// so that tests can use it inside a synctest bubble and let days pass at once.
package runstest

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"go.uber.org/zap"
	"golang.org/x/sync/errgroup"

	"github.com/vigil/vigil/internal/access"
	"github.com/vigil/vigil/internal/api"
	"github.com/vigil/vigil/internal/channel/inbox"
	"github.com/vigil/vigil/internal/channel/outbox"
	"github.com/vigil/vigil/internal/config"
	"github.com/vigil/vigil/internal/model"
	"github.com/vigil/vigil/internal/prompt"
	"github.com/vigil/vigil/internal/run"
	"github.com/vigil/vigil/internal/sandbox"
	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/internal/testkit/storetest"
	"github.com/vigil/vigil/internal/text/secret"
	"github.com/vigil/vigil/internal/tool/files"
	"github.com/vigil/vigil/pkg/chat"
	"github.com/vigil/vigil/pkg/llm"
)

// The users whom the base config lets in, and a key that it holds.
var (
	Owner = chat.Address{Channel: "telegram", Chat: "1001"}
	Guest = chat.Address{Channel: "telegram", Chat: "1002"}
)

// Secret is the API key of the base config's models.
const Secret = "sk-canary-0123456789"

const baseConfig = `{
	"timezone": "UTC",
	"models": [
		{"name": "main", "provider": "openai", "model": "main", "base_url": "http://model.invalid",
		 "api_key": "` + Secret + `", "context_window": 128000},
		{"name": "cheap", "provider": "openai", "model": "cheap", "base_url": "http://model.invalid",
		 "api_key": "` + Secret + `", "context_window": 128000}
	],
	"channels": {"telegram": {"token": "123456789:AAFakeFakeFakeFakeFakeFakeFakeFake0", "allow_from": ["1001", "1002"]}}
}`

// Options describe a Host.
type Options struct {
	// Config holds top-level keys, without the outer braces, that replace the base config's.
	Config string
	// Script answers for the models. Without one they are the configured ones, which needs real time.
	Script Script
	// Wire, if set, is called at each start, before anything serves. It can add to h.Setup and h.API,
	// and returns further loops to run.
	Wire func(h *Host) []func(context.Context) error
}

// Host is a daemon's core. Its parts are new after each start.
type Host struct {
	Options
	Home    config.Home
	Chat    *Channel
	Engine  *run.Engine
	Store   *store.Store
	Outbox  *outbox.Outbox
	Secrets *secret.Masker
	Log     *zap.Logger
	Inbox   *inbox.Inbox
	API     *api.Service
	Setup   *run.Setup

	t        testing.TB
	stop     func()
	mu       sync.Mutex
	requests []Request
	received int
}

// New returns a Host in a fresh home, which Start starts.
func New(t testing.TB, o Options) *Host {
	h := &Host{Options: o, Home: config.Home(t.TempDir()), Chat: &Channel{}, t: t, stop: func() {}}
	h.must(os.MkdirAll(h.Home.Workspace(), 0o700))
	t.Cleanup(h.Stop)
	return h
}

// Start is New and then Host.Start.
func Start(t testing.TB, o Options) *Host {
	h := New(t, o)
	h.Start()
	return h
}

// Start opens the home as it stands, under h.Config.
func (h *Host) Start() {
	h.t.Helper()
	cfg := h.parseConfig()
	set, err := model.New(cfg.Models, nil, zap.NewNop())
	h.must(err)
	storetest.Prepare(h.t, h.Home.State())
	db, err := store.Open(h.Home.State())
	h.must(err)

	secrets := &secret.Masker{}
	box := sandbox.New(h.Home.ConfigFile(), h.Home.State())
	secrets.Add(cfg.Secrets()...)
	out := outbox.New(outbox.Options{Store: db, Secrets: secrets, Log: zap.NewNop(),
		Channel: func(string) (chat.Channel, error) { return h.Chat, nil },
		Owner:   func(db *store.Reader) (chat.Address, error) { return access.OwnerChat(cfg, db) }})
	h.Outbox = out
	h.Secrets = secrets
	h.Log = zap.NewNop()
	h.Store = db
	h.Engine = run.New(run.Options{Store: db, Outbox: out, Secrets: secrets, Log: zap.NewNop()})
	h.Engine.SetPolicy(grantOnly{})
	h.API = &api.Service{Engine: h.Engine, Store: db, Outbox: out, Secrets: h.Secrets, Config: h.CurrentConfig}
	h.API.AddRuns()
	h.API.AddRequests()
	h.Inbox = &inbox.Inbox{Engine: h.Engine, Store: db, Outbox: out, Log: h.Log, Config: h.CurrentConfig, Slash: h.API}
	h.Setup = &run.Setup{Config: cfg, Models: scripted{set, h}, Sandbox: box,
		Features: []run.Feature{prompt.Feature, files.Feature(secrets)}}
	h.Engine.Configure(h.Setup)
	loops := []func(context.Context) error{h.Engine.Serve, out.Serve, db.Watch}
	if h.Wire != nil {
		loops = append(loops, h.Wire(h)...)
	}

	ctx, cancel := context.WithCancel(context.Background())
	var group errgroup.Group
	for _, loop := range loops {
		group.Go(func() error { return loop(ctx) })
	}
	h.stop = sync.OnceFunc(func() {
		cancel()
		if err := group.Wait(); err != nil {
			h.t.Errorf("a loop failed: %v", err)
		}
		h.must(db.Close())
	})
}

func (h *Host) parseConfig() *config.Config {
	h.t.Helper()
	keys := map[string]json.RawMessage{}
	h.must(json.Unmarshal([]byte(baseConfig), &keys))
	h.must(json.Unmarshal([]byte("{"+h.Config+"}"), &keys))
	data, _ := json.Marshal(keys)
	cfg, err := config.Parse(h.Home, data)
	h.must(err)
	return cfg
}

// Reload puts other settings in force, in the form of Options.Config. The models stay as they are.
func (h *Host) Reload(settings string) {
	h.t.Helper()
	h.Config = settings
	setup := *h.Setup
	setup.Config = h.parseConfig()
	h.Setup = &setup
	h.Engine.Configure(h.Setup)
}

// CurrentConfig returns the config in force.
func (h *Host) CurrentConfig() *config.Config { return h.Engine.Setup().Config }

// Stop interrupts whatever is under way and closes the store.
func (h *Host) Stop() { h.stop() }

// Restart is Stop and then Start.
func (h *Host) Restart() {
	h.Stop()
	h.Start()
}

// Say sends a private message.
func (h *Host) Say(user chat.Address, text string) {
	h.Receive(chat.Incoming{Address: user, From: chat.User{ID: user.Chat}, Text: text})
}

// Receive hands the inbox any message, and gives it a key if it has none.
func (h *Host) Receive(m chat.Incoming) {
	h.t.Helper()
	h.mu.Lock()
	h.received++
	if m.Key == "" {
		m.Key = fmt.Sprint(h.received)
	}
	h.mu.Unlock()
	h.must(h.Inbox.Receive(context.Background(), m))
}

// Write puts a file under the home.
func (h *Host) Write(name, text string) {
	path := filepath.Join(string(h.Home), name)
	h.must(os.MkdirAll(filepath.Dir(path), 0o700))
	h.must(os.WriteFile(path, []byte(text), 0o600))
}

// Requests lists the model requests so far whose latest user message contains s.
func (h *Host) Requests(s string) []Request {
	h.mu.Lock()
	defer h.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(h.requests), func(r Request) bool { return !r.Asks(s) })
}

// Expect fails the test unless the chat has had exactly these messages since it was last asked, each
// containing its string.
func (h *Host) Expect(in chat.Address, want ...string) []string {
	h.t.Helper()
	got := h.Chat.Take(in)
	if !slices.EqualFunc(got, want, strings.Contains) {
		h.t.Fatalf("%s got %q, want %q", in, got, want)
	}
	return got
}

func (h *Host) must(err error) {
	h.t.Helper()
	if err != nil {
		h.t.Fatal(err)
	}
}

// scripted keeps the configured models' windows and prices, and answers from the script.
type scripted struct {
	*model.Set
	h *Host
}

func (s scripted) Get(name string) (model.Model, bool) {
	model, ok := s.Set.Get(name)
	if s.h.Script == nil {
		return model, ok
	}
	model.Model = llm.ModelFunc(func(ctx context.Context, req llm.Request) (llm.Reply, error) {
		r := Request{req, name}
		return s.h.Script.play(ctx, r, func() {
			s.h.mu.Lock()
			defer s.h.mu.Unlock()
			s.h.requests = append(s.h.requests, r)
		})
	})
	return model, ok
}
