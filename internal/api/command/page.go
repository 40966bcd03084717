package command

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
)

// ForPage returns an unlisted command that takes JSON, or nothing, and answers with data alone.
// It is for an owner, where nobody else is reading.
func ForPage[Args, Data any](name string, run func(Call, Args) (Data, error)) Command {
	return New(name, "JSON", "", func(c Call) (Answer, error) {
		if c.Caller.Group {
			return Answer{}, errors.New("ask me that in a private chat")
		}
		var args Args
		decoder := json.NewDecoder(strings.NewReader(c.Args))
		if decoder.DisallowUnknownFields(); c.Args != "" {
			if err := decoder.Decode(&args); err != nil {
				return Answer{}, fmt.Errorf("/%s is the page's command, and takes JSON: %w", name, err)
			}
		}
		data, err := run(c, args)
		return Answer{Text: "That is shown on the page, which `vigil dashboard` opens.", Data: data}, err
	}).ForOwners().Hidden()
}
