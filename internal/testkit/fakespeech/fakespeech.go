// Package fakespeech is an OpenAI-compatible audio server on loopback. Its recordings are Ogg files
// that hold their words as text, so what it speaks can be transcribed by it and read by a test.
package fakespeech

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"
	"time"
	"unicode/utf8"
)

// The settings that the server takes.
const (
	Key   = "speech-key-0123456789"
	Model = "reader"
	Voice = "ann"
)

// Duration is how long every recording lasts.
const Duration = 1500 * time.Millisecond

const (
	maxInput    = 4096
	headerBytes = 27
)

// Server answers /audio/speech and /audio/transcriptions.
type Server struct {
	URL string

	mu     sync.Mutex
	inputs []string
	fault  http.HandlerFunc
	// after is how many more requests are answered before the fault takes over.
	after int
}

// Start serves until the test ends.
func Start(t testing.TB) *Server {
	s := &Server{}
	routes := http.NewServeMux()
	routes.HandleFunc("POST /audio/speech", s.speak)
	routes.HandleFunc("POST /audio/transcriptions", transcribe)
	server := httptest.NewServer(routes)
	t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	s.URL = server.URL
	return s
}

// Config returns the value of "speech" in config.json.
func (s *Server) Config() map[string]any {
	return map[string]any{"base_url": s.URL, "api_key": Key, "model": Model, "voice": Voice}
}

// Inputs lists the texts that it has been asked to speak.
func (s *Server) Inputs() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.inputs)
}

// FailAfter gives requests for speech to fault, once n more have been answered. A nil fault ends that.
func (s *Server) FailAfter(n int, fault http.HandlerFunc) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.after = n
	s.fault = fault
}

// Hang is a fault that never answers.
func Hang(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }

func (s *Server) speak(w http.ResponseWriter, r *http.Request) {
	var req struct {
		Model, Voice, Input string
		Format              string `json:"response_format"`
	}
	body, _ := io.ReadAll(r.Body)
	switch err := json.Unmarshal(body, &req); {
	case r.Header.Get("Authorization") != "Bearer "+Key:
		refuse(w, http.StatusUnauthorized, "Incorrect API key provided")
	case err != nil || req.Model != Model || req.Voice != Voice || req.Format != "opus":
		refuse(w, http.StatusBadRequest, "unknown model, voice or format")
	case req.Input == "" || utf8.RuneCountInString(req.Input) > maxInput:
		refuse(w, http.StatusBadRequest, "input must have 1 to 4096 characters")
	default:
		s.note(req.Input)(w, r)
	}
}

// note records an input, and returns what answers it.
func (s *Server) note(input string) http.HandlerFunc {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.inputs = append(s.inputs, input)
	s.after--
	if s.fault != nil && s.after < 0 {
		return s.fault
	}
	return func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(Recording(input)) }
}

func refuse(w http.ResponseWriter, status int, message string) {
	w.WriteHeader(status)
	fmt.Fprintf(w, `{"error": {"message": %q}}`, message)
}

func transcribe(w http.ResponseWriter, r *http.Request) {
	file, _, err := r.FormFile("file")
	if err != nil {
		refuse(w, http.StatusBadRequest, "no file")
		return
	}
	data, _ := io.ReadAll(file)
	_ = json.NewEncoder(w).Encode(map[string]string{"text": Words(data)})
}

// Recording returns an Ogg Opus file that says words.
func Recording(words string) []byte {
	return append(page(0, "OpusHead"), page(48*Duration.Milliseconds(), words)...)
}

// Words returns what a Recording says, or "" for other data.
func Words(recording []byte) string {
	sound, ok := bytes.CutPrefix(recording, page(0, "OpusHead"))
	if !ok || len(sound) < headerBytes {
		return ""
	}
	return string(sound[headerBytes+int(sound[headerBytes-1]):])
}

// page returns an Ogg page without a checksum.
func page(samples int64, packet string) []byte {
	sizes := append(bytes.Repeat([]byte{255}, len(packet)/255), byte(len(packet)%255))
	header := make([]byte, headerBytes)
	copy(header, "OggS")
	binary.LittleEndian.PutUint64(header[6:], uint64(samples))
	header[headerBytes-1] = byte(len(sizes))
	return slices.Concat(header, sizes, []byte(packet))
}
