package tool

import (
	"errors"
	"fmt"
	"net/http"
	"slices"

	"github.com/vigil/vigil/pkg/llm"
)

// MaxImage is the largest image that a model is shown. It makes 5 MB in base64, the lowest of the providers' limits.
const MaxImage = 3_750_000

// IsImage reports whether a file that begins with head is of a type that every provider takes.
func IsImage(head []byte) bool {
	return slices.Contains([]string{"image/png", "image/jpeg", "image/gif", "image/webp"}, http.DetectContentType(head))
}

// Image returns data as a model can be shown it, or says why it cannot.
func Image(data []byte) (llm.Image, error) {
	switch {
	case !IsImage(data):
		return llm.Image{}, errors.New("only PNG, JPEG, GIF and WebP images can be shown")
	case len(data) > MaxImage:
		return llm.Image{}, fmt.Errorf("an image may have %d bytes; scale a copy down", MaxImage)
	}
	return llm.Image{MIME: http.DetectContentType(data), Data: data}, nil
}
