package telegram

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"strings"
	"sync"

	"github.com/vigil/vigil/pkg/chat"
)

// supergroupKey, followed by a group's first id, is where Memory holds its id as a supergroup.
const supergroupKey = "supergroup/"

// groups lets a group keep its first id as its address when Telegram makes it a supergroup under another.
// Its history, routes and jobs then need no change.
type groups struct {
	memory         chat.Memory
	mu             sync.Mutex
	current, first map[int64]int64 // nil until loaded
}

func (g *groups) currentID(ctx context.Context, id int64) (int64, error) {
	return g.translate(ctx, id, &g.current)
}

func (g *groups) firstID(ctx context.Context, id int64) (int64, error) {
	return g.translate(ctx, id, &g.first)
}

func (g *groups) translate(ctx context.Context, id int64, table *map[int64]int64) (int64, error) {
	if id > 0 {
		return id, nil
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	if err := g.load(ctx); err != nil {
		return 0, err
	}
	return cmp.Or((*table)[id], id), nil
}

func (g *groups) migrate(ctx context.Context, from, to int64) error {
	g.mu.Lock()
	defer g.mu.Unlock()
	if err := g.load(ctx); err != nil {
		return err
	}
	if g.memory != nil {
		if err := g.memory.Set(ctx, fmt.Sprint(supergroupKey, from), fmt.Sprint(to)); err != nil {
			return fmt.Errorf("save the new id of group %d: %w", from, err)
		}
	}
	g.current[from], g.first[to] = to, from
	return nil
}

func (g *groups) load(ctx context.Context) (err error) {
	if g.current != nil {
		return nil
	}
	var saved map[string]string
	if g.memory != nil {
		if saved, err = g.memory.List(ctx, supergroupKey); err != nil {
			return fmt.Errorf("read the ids of supergroups: %w", err)
		}
	}
	g.current, g.first = map[int64]int64{}, map[int64]int64{}
	for key, value := range saved {
		from, _ := strconv.ParseInt(strings.TrimPrefix(key, supergroupKey), 10, 64)
		to, _ := strconv.ParseInt(value, 10, 64)
		g.current[from], g.first[to] = to, from
	}
	return nil
}
