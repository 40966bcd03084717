package literal

import (
	"strings"
	"testing"
)

func TestJSON(t *testing.T) {
	for text, want := range map[string]string{
		` {"b": 1, "a": 2} `:                            `{"b": 1, "a": 2}`,
		`{'a': 'it\'s', 'b': [True, None, -1.5,], }`:    `{"a":"it's","b":[true,null,-1.5]}`,
		`{id: 12345678901234567890, s: <|"|>a\n"<|"|>}`: `{"id":12345678901234567890,"s":"a\\n\""}`,
		"{\"a\": \"one\ntwo \\d \\ud83d\\ude00\"}":      `{"a":"one\ntwo \\d 😀"}`,
		`{'a': '''it's'''}`:                             `{"a":"it's"}`,
		`{"a": 1`:                                       "",
		`{"a": "b}`:                                     "",
		`{"a": word}`:                                   "",
		`{"a": 1} and more`:                             "",
		strings.Repeat("[", 100_000):                    "",
	} {
		if got, ok := JSON(text); string(got) != want || ok != (want != "") {
			t.Errorf("JSON(%.60q) = %s, want %s", text, got, want)
		}
	}
}
