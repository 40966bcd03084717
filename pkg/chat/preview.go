package chat

import "context"

// PreviewOptions is what a channel can add to a preview that it posts as a message. A channel may ignore all of it.
// It travels in the context of Channel.Preview, as a trace does in that of an HTTP request.
type PreviewOptions struct {
	// Key is the same when a request that got no answer is repeated.
	Key string
	// Run is the id of the run that is writing.
	Run string
	// Buttons go under the preview, and stay through its edits.
	Buttons []Button
}

type previewOptionsKey struct{}

// WithPreviewOptions returns a context for one call of Channel.Preview.
func WithPreviewOptions(ctx context.Context, options PreviewOptions) context.Context {
	return context.WithValue(ctx, previewOptionsKey{}, options)
}

// PreviewOptionsFrom returns the options in ctx, or zero options if it has none.
func PreviewOptionsFrom(ctx context.Context) PreviewOptions {
	options, _ := ctx.Value(previewOptionsKey{}).(PreviewOptions)
	return options
}
