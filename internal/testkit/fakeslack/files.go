package fakeslack

import (
	"cmp"
	"io"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
)

// File is one that is shared in a chat.
type File struct {
	Name, MIME string
	Data       []byte
	// Clip marks a recording made in Slack's client.
	Clip bool
	// Fields replace those of its description, such as "url_private".
	Fields map[string]any
}

type file struct {
	File
	id, url string
	// length is what an upload has announced.
	length int
	shared bool
}

func (s *Server) addFile(f File) *file {
	id := s.newID("F")
	s.files[id] = &file{File: f, id: id, url: s.URL + "/files-pri/" + id}
	return s.files[id]
}

func (f *file) describe() object {
	out := object{
		"id": f.id, "name": f.Name, "title": f.Name, "mimetype": cmp.Or(f.MIME, "application/octet-stream"),
		"size": len(f.Data), "mode": "hosted", "is_external": false,
		"url_private": f.url, "url_private_download": f.url,
	}
	if f.Clip {
		out["subtype"], out["media_display_type"], out["audio_wave_samples"] = "slack_audio", "audio", []int{0, 40, 9}
	}
	maps.Copy(out, f.Fields)
	return out
}

func (s *Server) fileInfo(args url.Values) (object, failure) {
	f := s.files[args.Get("file")]
	if f == nil {
		return nil, "file_not_found"
	}
	return object{"file": f.describe()}, ""
}

func (s *Server) serveDownload(w http.ResponseWriter, r *http.Request) {
	defer s.mu.Change()()
	f := s.files[r.PathValue("file")]
	switch {
	case r.Header.Get("Authorization") != "Bearer "+BotToken || !slices.Contains(s.scopes, "files:read"):
		http.Redirect(w, r, "/?redir="+url.QueryEscape(r.URL.Path), http.StatusFound) // to sign in
	case f == nil:
		http.NotFound(w, r)
	default:
		_, _ = w.Write(f.Data) // The client may have been killed.
	}
}

func (s *Server) beginUpload(args url.Values) (object, failure) {
	length, _ := strconv.Atoi(args.Get("length"))
	if length < 1 {
		return nil, "missing_argument"
	}
	f := s.addFile(File{Name: args.Get("filename")})
	f.length = length
	return object{"file_id": f.id, "upload_url": s.URL + "/upload/v1/" + f.id}, ""
}

func (s *Server) serveUpload(w http.ResponseWriter, r *http.Request) {
	var data []byte
	part, _, err := r.FormFile("file")
	if err == nil {
		data, err = io.ReadAll(part)
	}
	defer s.mu.Change()()
	f := s.files[r.PathValue("file")]
	if err != nil || f == nil || len(data) != f.length {
		w.WriteHeader(http.StatusBadRequest)
		return
	}
	f.Data = data
	_, _ = io.WriteString(w, "OK - "+strconv.Itoa(len(data)))
}

func (s *Server) completeUpload(args url.Values) (object, failure) {
	var named []struct{ ID, Title string }
	if !decodeStrictly(args.Get("files"), &named) || len(named) != 1 {
		return nil, "invalid_arguments"
	}
	f := s.files[named[0].ID]
	if f == nil || f.Data == nil || f.shared {
		return nil, "file_not_found"
	}
	c, code := s.joined(args.Get("channel_id"))
	if code != "" {
		return nil, code
	}
	m := &message{
		user: BotID, thread: c.threadOf(args.Get("thread_ts")), text: args.Get("initial_comment"), files: []*file{f},
	}
	m.content, _ = readContent(url.Values{"text": {m.text}}) // A file needs no text.
	if pings := m.content.pings; len(pings) == 1 && m.text == "<@"+pings[0]+">" {
		m.content.replyTo, m.content.text = pings[0], ""
	}
	f.shared = true
	s.cause(m.content, true)
	s.add(c, m)
	return object{"files": []object{{"id": f.id, "title": named[0].Title}}}, ""
}
