package run

import "context"

type sayingKey struct{}

// WithSaying gives a call the person's own words, which it has to keep in place of its Traits.Keeps.
func WithSaying(ctx context.Context, saying string) context.Context {
	return context.WithValue(ctx, sayingKey{}, saying)
}

// Saying returns what WithSaying gave a call, or "".
func Saying(ctx context.Context) string {
	saying, _ := ctx.Value(sayingKey{}).(string)
	return saying
}
