package llm

// BytesPerToken is what estimates assume. It errs high for English, and is close for Chinese, code and JSON.
const BytesPerToken = 3

const (
	tokensPerImage = 1600
	tokensPerEntry = 4
)

// EstimateTokens guesses the size of a request, for when a provider has not counted it.
func (r Request) EstimateTokens() int64 {
	tokens := int64(len(r.System) / BytesPerToken)
	for _, tool := range r.Tools {
		tokens += int64(tokensPerEntry + (len(tool.Name)+len(tool.Description)+len(tool.Schema))/BytesPerToken)
	}
	for _, m := range r.Messages {
		tokens += m.EstimateTokens()
	}
	return tokens
}

// EstimateTokens guesses the size of a message.
func (m Message) EstimateTokens() int64 {
	size := len(m.Text) + len(m.Reasoning)
	for _, call := range m.Calls {
		size += len(call.ID) + len(call.Name) + len(call.Args)
	}
	return int64(tokensPerEntry + size/BytesPerToken + len(m.Images)*tokensPerImage)
}
