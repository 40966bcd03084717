package store

import (
	"io"
	"testing"
)

func TestThePagesChatCarriesOver(t *testing.T) {
	s := openReleased(t, format17, `
		INSERT INTO requests (id, kind, key, address, title) VALUES ('abc', 'watch', 'k', 'web:local', 'May I?');
		INSERT INTO web_messages VALUES
			(1, 'vigil:1', 1, 1, 0, 0, '', 0, '[{"label":"Deny","data":"/deny old"}]', '', 'Gone'),
			(2, 'vigil:2', 2, 2, 0, 0, '', 0, '[{"label":"Deny","data":"/deny abc"}]', '', 'May I?');
		INSERT INTO web_files VALUES (1, 2, 2, 'a.txt', 'text/plain', 5, 1, CAST('hello' AS BLOB))`)
	gone, err := s.WebMessage(1)
	want(t, true)(gone.Buttons == nil && gone.Outcome != "", err)
	open, err := s.WebRequestOf(2)
	want(t, true)(open.ID == "abc" && open.Outcome == "", err)
	_, content, err := s.OpenWebFile(1)
	must(t, err)
	want(t, []byte("hello"))(io.ReadAll(content))
}
