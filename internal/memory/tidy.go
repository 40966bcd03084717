package memory

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/vigil/vigil/internal/access"
	"github.com/vigil/vigil/internal/channel/outbox"
	"github.com/vigil/vigil/internal/disk"
	"github.com/vigil/vigil/internal/memory/folder"
	"github.com/vigil/vigil/internal/model/meter"
	"github.com/vigil/vigil/internal/prompt"
	"github.com/vigil/vigil/internal/sandbox"
	"github.com/vigil/vigil/internal/store"
)

const (
	// tidyKind names the request, and tidyOrigin the call in usage.
	tidyKind   = "tidy"
	tidyOrigin = "tidying MEMORY.md"
	// archiveFile takes each line that a tidier MEMORY.md no longer has, word for word.
	archiveFile = folder.Name + "/archive.md"
	// tidyAt is the size of MEMORY.md at which it nears its limit.
	tidyAt = prompt.MaxFile * 7 / 8

	// retryTidy is the wait after a model call that failed. repeatTidy is the wait after one that led to nothing that
	// the owner accepted.
	retryTidy  = 24 * time.Hour
	repeatTidy = 7 * 24 * time.Hour
)

// tidying is the details of a request to tidy a workspace's MEMORY.md.
type tidying struct {
	Workspace string  `json:"workspace"`
	Merges    []merge `json:"merges"`
}

// tidy proposes a shorter MEMORY.md after an owner's turn, if one is due. It changes no file.
func (k *Keeper) tidy(ctx context.Context, turn store.Run) error {
	setup := k.Engine.Setup()
	if info, err := setup.Sandbox.Files(turn.Rights.Grant).Stat(factsFile); err != nil || info.Size() < tidyAt {
		return nil //nolint:nilerr // What cannot be read is not in the prompt either.
	}
	as, err := access.Restore(setup.Config, k.Store.Reader, turn.Rights, turn.Address)
	if err != nil || !as.Owner || as.Visitor() || !as.Grant.Tools.Has("remember") {
		return err
	}
	workspace := as.Grant.Workspace
	data, err := setup.Sandbox.Files(as.Grant).ReadFile(factsFile, maxFile)
	if err != nil {
		return err
	}
	text := strings.TrimPrefix(string(data), bom)
	if err := k.tellIfTooLong(workspace, text); err != nil {
		return err
	}
	if due, err := k.tidyIsDue(workspace, text); err != nil || !due || strings.ContainsRune(text, 0) {
		return err
	}
	err = k.Store.Write(func(tx *store.Tx) error {
		return store.TidyAttempts.Set(tx, workspace, store.TidyAttempt{Next: time.Now().Add(retryTidy)})
	})
	if err != nil {
		return err
	}
	model, _ := setup.Models.Get(as.Agent.Model)
	metered := meter.WithPlanRule(k.Engine.Metered(ctx, tidyOrigin), func() error {
		return as.MayUsePlan(setup.Config, k.Store.Reader, true)
	})
	merges, err := suggestMerges(metered, model, text, k.Secrets.Mask)
	if err != nil {
		return err
	}
	return k.Store.Write(func(tx *store.Tx) error {
		attempt := store.TidyAttempt{Next: time.Now().Add(repeatTidy), Hash: hashOf(text)}
		if err := store.TidyAttempts.Set(tx, workspace, attempt); err != nil || len(merges) == 0 {
			return err
		}
		return k.propose(tx, turn, text, tidying{workspace, merges})
	})
}

// tellIfTooLong tells the owner once that the newest facts are out of the model's sight.
func (k *Keeper) tellIfTooLong(workspace, text string) error {
	var problems []outbox.Problem
	if len(text) > prompt.MaxFile {
		problems = append(problems, outbox.Problem{Cause: tidyKind, Text: fmt.Sprintf(
			"⚠️ %s is over %d KiB, so I find its newest facts only when I search for them. "+
				"Shorten it, or move a part to another file in %s/.", factsFile, prompt.MaxFile>>10, folder.Name)})
	}
	return k.Store.Write(func(tx *store.Tx) error { return k.Outbox.Problems(tx, "tidy/"+workspace, "", problems...) })
}

func (k *Keeper) tidyIsDue(workspace, text string) (bool, error) {
	last, noteErr := store.TidyAttempts.Get(k.Store.Reader, workspace)
	open, err := k.Store.CountOpenRequests(store.Request{Kind: tidyKind, Key: workspace})
	return open == 0 && last.Hash != hashOf(text) && !time.Now().Before(last.Next), errors.Join(noteErr, err)
}

// propose puts a tidying to the owner, in place of any that they have rejected.
func (k *Keeper) propose(tx *store.Tx, turn store.Run, text string, t tidying) error {
	if err := tx.WithdrawRequests(tidyKind, t.Workspace); err != nil {
		return err
	}
	var differences []string
	saved := 0
	for _, m := range t.Merges {
		differences = append(differences, m.difference())
		saved = saved + m.saves()
	}
	details, _ := json.Marshal(t)
	title := fmt.Sprintf("%s has %.1f KiB, and I can keep at most %d in view. "+
		"May I shorten it by %.1f KiB, like this?",
		factsFile, float64(len(text))/1024, prompt.MaxFile>>10, float64(saved)/1024)
	_, err := k.Engine.Request(tx, store.Request{
		Kind:    tidyKind,
		Key:     t.Workspace,
		Chat:    turn.Address,
		Details: details,
		Title:   title,
		Subject: strings.Join(differences, "\n\n"),
		Reason: "Each line that goes is kept in " + archiveFile + ", where I can still search it. " +
			"Lines that change before you answer stay as they are.",
	})
	return err
}

// answered applies an accepted tidying to the file as it is now. The archive is written first, so that no crash loses
// a line.
func (k *Keeper) answered(tx *store.Tx, request store.Request) (string, error) {
	if request.Verdict != store.Allowed {
		return "I left it as it is.", nil
	}
	var t tidying
	if err := json.Unmarshal(request.Details, &t); err != nil {
		return "", err
	}
	files := k.Engine.Setup().Sandbox.Files(sandbox.Grant{Workspace: t.Workspace})
	data, err := files.ReadFile(factsFile, maxFile)
	if err != nil {
		return "", fmt.Errorf("nothing was changed: %w", err)
	}
	_, applied := applyMerges(slices.Collect(strings.Lines(strings.TrimPrefix(string(data), bom))), t.Merges)
	if len(applied) > 0 {
		if k.Track != nil {
			by := store.Change{Run: request.ID, Root: request.ID, Chat: request.Chat}
			facts, archived := filepath.Join(t.Workspace, factsFile), filepath.Join(t.Workspace, archiveFile)
			defer k.Track(by, disk.RealPath(facts), disk.RealPath(archived))()
		}
		if err := archive(tx, files, applied); err != nil {
			return "", fmt.Errorf("nothing was changed: %w", err)
		}
		err = edit(files, factsFile, func(lines []string) ([]string, error) {
			lines, applied = applyMerges(lines, applied)
			return lines, nil
		})
		if err != nil {
			return "", fmt.Errorf("%s was not changed: %w", factsFile, err)
		}
	}
	reply := fmt.Sprintf("I tidied %s, and kept the old lines in %s.", factsFile, archiveFile)
	left := len(t.Merges) - len(applied)
	if len(applied) == 0 {
		reply = "I changed nothing, as those lines have been edited since."
	} else if left > 0 {
		reply += fmt.Sprintf(" I left out %d of the %d changes, as their lines have been edited since.",
			left, len(t.Merges))
	}
	return reply, store.TidyAttempts.Delete(tx, t.Workspace)
}

// archive keeps the old lines of some merges, with any mark of outside content that their file has.
func archive(tx *store.Tx, files *sandbox.Files, merges []merge) error {
	from, fromErr := files.Resolve(factsFile)
	to, toErr := files.Resolve(archiveFile)
	mark, err := tx.FileExposure(from)
	if err = errors.Join(fromErr, toErr, err); err == nil && mark != "" {
		err = tx.SetFileExposure(to, mark)
	}
	if err != nil {
		return err
	}
	return edit(files, archiveFile, func(lines []string) ([]string, error) {
		for _, m := range merges {
			for _, old := range m.Old {
				if !slices.ContainsFunc(lines, reads(old)) {
					lines = addLine(lines, old)
				}
			}
		}
		return lines, nil
	})
}
