package document

import (
	"bytes"
	"fmt"
	"image"
	"image/draw"
	_ "image/gif" // For Decode.
	"image/jpeg"
	_ "image/png" // For Decode.

	"github.com/kovidgoyal/imaging"
	_ "golang.org/x/image/webp" // For Decode.
)

const (
	// photoSide is the longer side of a scaled photo, in pixels. Providers scale larger ones down themselves.
	photoSide = 2000
	maxPixels = 120_000_000
)

// shrinkPhoto returns a smaller JPEG. It is turned upright, since it loses the tag that says how the camera was held.
func shrinkPhoto(data []byte) ([]byte, error) {
	size, _, err := image.DecodeConfig(bytes.NewReader(data))
	if err == nil && size.Width*size.Height > maxPixels {
		return nil, fmt.Errorf("an image may have %d megapixels; scale a copy down", maxPixels/1_000_000)
	}
	photo, err := imaging.Decode(bytes.NewReader(data), imaging.Backends(imaging.GO_IMAGE)) // Never ImageMagick.
	if err != nil {
		return nil, fmt.Errorf("the image is damaged (%w); have it saved again", err)
	}
	var small bytes.Buffer
	err = jpeg.Encode(&small, scale(photo, photoSide), &jpeg.Options{Quality: 85})
	return small.Bytes(), err
}

// scale fits a picture into a square, on white, since JPEG would make what is transparent black.
func scale(picture image.Image, side int) image.Image {
	fitted := imaging.Fit(picture, side, side, imaging.Linear)
	canvas := image.NewRGBA(fitted.Bounds())
	draw.Draw(canvas, canvas.Bounds(), image.White, image.Point{}, draw.Src)
	draw.Draw(canvas, canvas.Bounds(), fitted, image.Point{}, draw.Over)
	return canvas
}
