package run

import (
	"context"
	"errors"

	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/pkg/agent"
)

// Effect is the agent.Effect of a tool that changes the store. It commits together with the result, so it happens once.
// It may rewrite the result, for example to refuse after all. An error undoes it, and becomes the result.
type Effect func(tx *store.Tx, result *agent.Result) error

type txKey struct{}

// Apply carries the effect out in the transaction that stores its result.
func (f Effect) Apply(ctx context.Context, result *agent.Result) error {
	tx, ok := ctx.Value(txKey{}).(*store.Tx)
	if !ok {
		return errors.New("internal error: this tool changes the store, and was called outside a stored run")
	}
	return f(tx, result)
}

// Apply carries out a result's effect, if it has one, as part of a write.
func Apply(tx *store.Tx, result *agent.Result) error {
	if result.Effect == nil {
		return nil
	}
	return result.Effect.Apply(context.WithValue(context.Background(), txKey{}, tx), result)
}
