package tool

import (
	"context"
	"errors"
	"net/http"
	"slices"

	"github.com/vigil/vigil/internal/text/document"
	"github.com/vigil/vigil/pkg/llm"
)

// MaxImage is the largest image that a model is shown. It makes 5 MB in base64, the lowest of the providers' limits.
const MaxImage = 3_750_000

// IsImage reports whether a file that begins with head is of a type that every provider takes.
func IsImage(head []byte) bool {
	return slices.Contains([]string{"image/png", "image/jpeg", "image/gif", "image/webp"}, http.DetectContentType(head))
}

// Image returns data as a model can be shown it, scaled down if it is too large, or says why it cannot.
func Image(ctx context.Context, data []byte) (image llm.Image, err error) {
	if !IsImage(data) {
		return llm.Image{}, errors.New("only PNG, JPEG, GIF and WebP images can be shown")
	}
	if len(data) > MaxImage {
		if data, err = document.Shrink(ctx, data); err != nil {
			return llm.Image{}, err
		}
	}
	return llm.Image{MIME: http.DetectContentType(data), Data: data}, nil
}
