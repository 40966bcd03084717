package openai

import "strings"

// reasoningDetail is an entry of OpenRouter's reasoning_details. It is a map so that no field is lost.
type reasoningDetail map[string]any

// joinDetails puts together the entries that streaming broke up, as a signature covers the whole text.
func joinDetails(pieces []reasoningDetail) []reasoningDetail {
	var joined []reasoningDetail
	for len(pieces) > 0 {
		n := 1
		for n < len(pieces) && pieces[n].continues(pieces[n-1]) {
			n++
		}
		joined = append(joined, join(pieces[:n]))
		pieces = pieces[n:]
	}
	return joined
}

// textKey names the field that streams, if this kind of entry has one.
func (d reasoningDetail) textKey() string {
	switch d["type"] {
	case "reasoning.text":
		return "text"
	case "reasoning.summary":
		return "summary"
	}
	return ""
}

func (d reasoningDetail) continues(previous reasoningDetail) bool {
	index, _ := d["index"].(float64)
	previousIndex, _ := previous["index"].(float64)
	signature, _ := previous["signature"].(string)
	return d.textKey() != "" && d.textKey() == previous.textKey() && index == previousIndex && signature == ""
}

func join(pieces []reasoningDetail) reasoningDetail {
	whole, key := pieces[0], pieces[0].textKey()
	if len(pieces) == 1 {
		return whole
	}
	var text strings.Builder
	for _, piece := range pieces {
		more, _ := piece[key].(string)
		text.WriteString(more)
		for name, value := range piece {
			if value != nil && value != "" {
				whole[name] = value
			}
		}
	}
	whole[key] = text.String()
	return whole
}
