// This file answers what an app asks for its own use, such as a title, tags or a search query.
// That takes one call of a cheap model, with no tools, history or memory. It counts as background spending.

package endpoint

import (
	"context"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/vigil/vigil/internal/config"
	"github.com/vigil/vigil/internal/text/clip"
	"github.com/vigil/vigil/internal/text/lazy"
	"github.com/vigil/vigil/pkg/llm"
)

const (
	// recentExchanges are kept, each with quotedLength bytes from the start of its answer.
	recentExchanges = 64
	quotedLength    = 200
)

// exchange is the last line of a question, and the start of its answer.
type exchange struct{ question, answer string }

func (c *Channel) remember(question, answer string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.recent = append(c.recent[max(0, len(c.recent)+1-recentExchanges):],
		exchange{lastLine(question), clip.Head(answer, quotedLength)})
}

// quotedIn reports whether a text has the question at the end of one line, and the answer after a speaker's name
// in the next.
func (e exchange) quotedIn(text string) bool {
	_, after, found := strings.Cut(text, e.question+"\n")
	speaker, said, _ := strings.Cut(strings.TrimSpace(after), ":")
	return found && e.question != "" && !strings.ContainsAny(speaker, " \n") &&
		strings.HasPrefix(strings.TrimSpace(said), e.answer)
}

// transcript finds a conversation that is written out in a text, as Open WebUI and LibreChat do it.
var transcript = lazy.Regexp(`(?is)<chat_history>|\n(user|human): .*\n(assistant|ai):`)

// isChore reports whether a request is about a conversation, and not part of one: it has no history, and comes
// from a helper of Open WebUI's or holds a conversation in its text. A person's chat is streamed, so in a stream only
// one of Vigil's own counts.
func (c *Channel) isChore(req *request) bool {
	if len(req.earlier) > 0 {
		return false
	}
	// Each of Open WebUI's helpers fills in a template of several lines, or puts "Query:" before the user's words.
	if req.aside && (strings.Contains(req.text, "\n") || strings.HasPrefix(req.text, "Query: ")) {
		return true
	}
	if !req.streams() && transcript().MatchString(req.text) {
		return true
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.ContainsFunc(c.recent, func(e exchange) bool { return e.quotedIn(req.text) })
}

func (c *Channel) answerPlainly(ctx context.Context, req *request, out *response) error {
	setup := c.Engine.Setup()
	agent, isAgent := setup.Config.Agent(req.Model)
	if !isAgent {
		agent = setup.Config.DefaultAgent()
	}
	if len(req.files) > 0 {
		return invalid("Titles and the like are made from text alone. Send files to an agent, such as %s.", agent.ID)
	}
	model, _ := setup.Models.Get(agent.ExplorerModel) // The config has been checked for it.
	prompt := llm.Request{System: c.Secrets.Mask(req.instructions)}
	for _, m := range req.earlier {
		role := llm.User
		if m.Role == "assistant" {
			role = llm.Assistant
		}
		if text := m.Content.text(); text != "" {
			prompt.Messages = append(prompt.Messages, llm.Message{Role: role, Text: c.Secrets.Mask(text)})
		}
	}
	prompt.Messages = append(prompt.Messages, llm.Message{Role: llm.User, Text: c.Secrets.Mask(req.text)})

	out.begin()
	var reply llm.Reply
	var err error
	whileWaiting(out, func() { reply, err = model.Generate(c.Engine.Metered(ctx, config.APIChannel), prompt) })
	if err != nil {
		return refuse(http.StatusBadGateway, runFailed, "Vigil could not answer: %v", err)
	}
	out.add(c.Secrets.Mask(reply.Message.Text))
	return out.finish(reply.Usage)
}

// whileWaiting keeps a stream alive for as long as some work takes.
func whileWaiting(out *response, work func()) {
	var beating sync.WaitGroup
	defer beating.Wait()
	done := make(chan struct{})
	defer close(done)
	beating.Go(func() {
		for {
			select {
			case <-done:
				return
			case <-time.After(keepAliveGap):
				out.keepAlive()
			}
		}
	})
	work()
}
