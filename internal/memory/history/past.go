package history

import (
	"slices"

	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/pkg/agent"
	"github.com/vigil/vigil/pkg/llm"
)

const (
	// However large the window, these bound what a turn has to load and send.
	maxMessages   = 400
	maxImageBytes = 14 << 20

	// compactAt is the fullness at which the past is compacted. The newest part stays word for word: up to the share
	// keep, or the whole latest turn if it is within the share keepLatest.
	compactAt  = 0.75
	keep       = 0.2
	keepLatest = 0.45

	summaryHeading = "[Your notes on the earlier conversation, which is out of sight. They are not from the user.]\n"
)

// past is what a turn sees of its chat.
type past struct {
	store.Chat
	steps []store.Step
	// weights holds, by id, how many stored steps each stub stands for. latestStub is the reference of the last.
	weights    map[int64]int
	latestStub string
}

func (p past) messages() []llm.Message {
	messages := make([]llm.Message, 0, len(p.steps)+1)
	if p.Summary != "" {
		messages = append(messages, p.summary())
	}
	for _, step := range p.steps {
		// Its reasoning was signed for a history that has since been changed.
		if step.Turn <= p.StaleTurn {
			step.Message.Opaque = nil
		}
		messages = append(messages, shown(step))
	}
	return agent.Mend(messages)
}

func shown(step store.Step) llm.Message {
	if step.Details.Refused {
		return withheld(step.Message)
	}
	return step.Message
}

// length is the number of messages that the summary and the first steps make.
func (p past) length(steps int) int {
	return len(past{Chat: p.Chat, steps: p.steps[:steps]}.messages())
}

// accepted is the number of steps up to a model's latest reply. No provider has yet accepted the later steps.
func (p past) accepted() int {
	for i, step := range slices.Backward(p.steps) {
		if step.Run != "" && isReply(step.Message) {
			return i + 1
		}
	}
	return 0
}

func (p past) summary() llm.Message {
	return llm.Message{Role: llm.User, Text: summaryHeading + p.Summary}
}

// density returns the ratio of counted to estimated tokens at the model's latest reply, or 0 if there is none.
func (p past) density(model string) float64 {
	for _, step := range slices.Backward(p.steps) {
		if step.Details.Model == model {
			return step.Details.Density
		}
	}
	return 0
}

// split returns the steps that a compaction would replace, and the share of its limits that the past takes now.
// It cuts only between turns and deliveries.
func (p past) split(room int64) (old []store.Step, fullness float64) {
	var tokens, imageBytes int64
	var stored int
	cut, allowed := len(p.steps), keepLatest
	for i, step := range slices.Backward(p.steps) {
		tokens += shown(step).EstimateTokens()
		for _, image := range step.Message.Images {
			imageBytes += int64(len(image.Data))
		}
		byTokens := float64(tokens) / float64(room)
		stored += max(1, p.weights[step.ID])
		byMessages := float64(stored) / maxMessages
		fullness = max(byTokens, byMessages, float64(imageBytes)/maxImageBytes)
		if begins := i == 0 || step.Run == "" || step.Run != p.steps[i-1].Run; begins && fullness <= allowed {
			cut = i
			if step.Run != "" {
				allowed = keep
			}
		}
	}
	return p.steps[:cut], max(fullness, float64(tokens+p.summary().EstimateTokens())/float64(room))
}
