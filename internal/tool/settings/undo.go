package settings

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/vigil/vigil/internal/config"
	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/internal/undo"
)

const changeKind = "setting"

// changeOf returns the ledger's entry for a key. Its states are the values' JSON as text, with null for the default.
func changeOf(key path, before, after string) store.Change {
	return store.Change{
		Kind: changeKind, Subject: key.String(), Before: undo.Encode(cmp.Or(before, "null")), After: undo.Encode(after),
	}
}

// save writes the file, which holds one change, and enters that in the ledger.
func save(ctx context.Context, recorder undo.Recorder, file *config.Text, home config.Home, c store.Change) error {
	begun, err := recorder.Begin(ctx, c)
	if err != nil {
		return err
	}
	if err := file.Save(home); err != nil {
		return errors.Join(err, recorder.Settle(begun))
	}
	return recorder.Settle(begun, c)
}

// Changes returns the kind of change that the settings tool makes. It has to be added to the ledger.
func Changes(home config.Home) undo.Kind {
	return undo.Kind{
		Name: changeKind,
		Describe: func(c store.Change) string {
			_, after, _ := undo.Decode[string](c)
			return fmt.Sprintf("set %s to %s", c.Subject, shown(after))
		},
		Texts: func(c store.Change) (string, string, error) {
			before, after, err := undo.Decode[string](c)
			return shown(before), shown(after), err
		},
		Settle: func(_ context.Context, c store.Change) ([]store.Change, error) {
			file, err := config.OpenText(home)
			if err != nil || !holds(file, c) {
				return nil, err
			}
			return []store.Change{c}, nil
		},
		Restore: func(ctx context.Context, u *undo.Undoing, changes []store.Change) error {
			return restore(ctx, u, home, changes)
		},
	}
}

// holds reports whether the file has the value that a change gave its key.
func holds(file *config.Text, c store.Change) bool {
	_, after, err := undo.Decode[string](c)
	return err == nil && cmp.Or(file.Get(parsePath(c.Subject)...), "null") == after
}

func restore(ctx context.Context, u *undo.Undoing, home config.Home, changes []store.Change) error {
	if !u.As.ChangesSettings() || !u.As.Grant.Tools.Has("settings") {
		return undo.ErrNotAllowed
	}
	editing.Lock()
	defer editing.Unlock()
	file, err := config.OpenText(home)
	if err != nil {
		return err
	}
	for _, c := range changes {
		if !holds(file, c) {
			u.Leave(c, undo.ErrChangedSince)
			continue
		}
		before, _, err := undo.Decode[string](c)
		if err = cmp.Or(err, put(file, before, parsePath(c.Subject))); err != nil {
			return err
		}
		if _, err := config.Parse(home, file.Bytes()); err != nil {
			return fmt.Errorf("the config would not load: %w", err)
		}
		if !u.DryRun {
			if err := save(ctx, u.Recorder, file, home, c.Opposite()); err != nil {
				return err
			}
		}
	}
	return nil
}

// put gives a key an earlier value, or takes it out if it had none.
func put(file *config.Text, value string, key path) error {
	if value == "null" && file.Get(key...) != "" {
		return file.Remove(key...)
	}
	return file.Set(value, key...)
}
