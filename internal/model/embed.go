package model

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"

	"github.com/vigil/vigil/internal/config"
	"github.com/vigil/vigil/internal/model/meter"
	"github.com/vigil/vigil/internal/model/wire"
	"github.com/vigil/vigil/pkg/llm"
)

type embeddingsRequest struct {
	Model string   `json:"model"`
	Input []string `json:"input"`
}

type embeddingsReply struct {
	Data  []embedding `json:"data"`
	Usage struct {
		PromptTokens int64 `json:"prompt_tokens"`
	} `json:"usage"`
}

type embedding struct {
	Index     int       `json:"index"`
	Embedding []float32 `json:"embedding"`
}

// Embed returns a vector for each text, all of one length. It makes one attempt, for which the context's Payer pays.
func Embed(ctx context.Context, cfg config.Embeddings, texts []string) ([][]float32, error) {
	openAI, _ := config.PresetOf("openai")
	client := wire.Client{Endpoint: llm.Endpoint{
		Name: cfg.Model, Model: cfg.Model, BaseURL: cmp.Or(cfg.BaseURL, openAI.BaseURL),
		APIKey: strings.TrimSpace(cfg.APIKey),
	}}
	tokens := llm.Message{Text: strings.Join(texts, " ")}.EstimateTokens()
	attempt, err := meter.Begin(ctx, meter.Call{Model: cfg.Model, Input: tokens, MaxOutput: 1})
	if err != nil {
		return nil, err
	}
	resp, err := client.PostJSON(ctx, "embeddings", embeddingsRequest{cfg.Model, texts})
	if wire.Unserved(err) {
		attempt.Refused()
	}
	defer attempt.Broke(llm.Usage{})
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	var reply embeddingsReply
	err = json.NewDecoder(resp.Body).Decode(&reply)
	uneven := func(e embedding) bool {
		return len(e.Embedding) == 0 || len(e.Embedding) != len(reply.Data[0].Embedding)
	}
	if err != nil || len(reply.Data) != len(texts) || slices.ContainsFunc(reply.Data, uneven) {
		return nil, client.Fail(llm.Unavailable, "its reply does not hold a vector for each text")
	}
	attempt.Done(llm.Usage{Input: reply.Usage.PromptTokens})
	slices.SortStableFunc(reply.Data, func(a, b embedding) int { return cmp.Compare(a.Index, b.Index) })
	vectors := make([][]float32, len(texts))
	for i, e := range reply.Data {
		vectors[i] = e.Embedding
	}
	return vectors, nil
}

// PriceEmbeddings makes Cost know the embeddings model.
func (s *Set) PriceEmbeddings(cfg config.Embeddings) {
	if cfg.Price > 0 {
		s.prices[cfg.Model] = &config.Price{Input: cfg.Price}
	}
}
