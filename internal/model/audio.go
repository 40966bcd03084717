package model

import (
	"bytes"
	"encoding/binary"
	"net/http"
	"time"

	"github.com/vigil/vigil/pkg/chat"
)

// voiceNote describes a recording by its content, because some servers ignore the format that was asked for.
func voiceNote(data []byte) (_ chat.File, ok bool) {
	if duration, ok := opusDuration(data); ok {
		voice := &chat.VoiceNote{MIME: chat.VoiceOgg, Duration: duration}
		return chat.File{Name: "voice.ogg", Data: data, Voice: voice}, true
	}
	mime := http.DetectContentType(data)
	startsWithMP3Frame := len(data) > 2 && data[0] == 0xFF && data[1]&0xE6 == 0xE2
	switch {
	case mime == "audio/mpeg" || startsWithMP3Frame:
		return chat.File{Name: "voice.mp3", Data: data, Voice: &chat.VoiceNote{MIME: "audio/mpeg"}}, true
	case mime == "audio/wave":
		return chat.File{Name: "voice.wav", Data: data, Voice: &chat.VoiceNote{MIME: "audio/wav"}}, true
	}
	return chat.File{}, false
}

// opusDuration walks the pages of an Ogg Opus file (RFC 3533 and 7845). It is not ok for another format,
// or for a file that is cut off or has no sound.
func opusDuration(data []byte) (_ time.Duration, ok bool) {
	const headerBytes, samplesPerMillisecond = 27, 48
	var total, samples int64
	for first := true; len(data) > 0; first = false {
		if len(data) < headerBytes || !bytes.HasPrefix(data, []byte("OggS")) {
			return 0, false
		}
		start := headerBytes + int(data[headerBytes-1]) // The header ends with the count of the sizes that follow it.
		end := start
		for _, size := range data[headerBytes:min(start, len(data))] {
			end += int(size)
		}
		if end > len(data) {
			return 0, false
		}
		if bytes.HasPrefix(data[start:end], []byte("OpusHead")) {
			// A server that speaks sentence by sentence may chain streams, each of which counts from zero.
			total += samples
			samples = 0
		} else if first {
			return 0, false
		}
		samples = max(samples, int64(int32(binary.LittleEndian.Uint32(data[6:])))) // 31 bits last for 12 hours.
		data = data[end:]
	}
	total += samples
	return time.Duration(total/samplesPerMillisecond) * time.Millisecond, total > 0
}
