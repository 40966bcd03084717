package main

import (
	"os/exec"
	"testing"
	"time"

	"github.com/vigil/vigil/internal/sandbox"
)

// BenchmarkCommand shows what confinement adds to a command. It is here, and not beside the sandbox,
// because each command starts the whole program again and so pays for all its packages' initialisers.
func BenchmarkCommand(b *testing.B) {
	b.Run("bare", func(b *testing.B) {
		for b.Loop() {
			if err := exec.Command("bash", "-c", "true").Run(); err != nil {
				b.Fatal(err)
			}
		}
	})
	b.Run("confined", func(b *testing.B) {
		box := sandbox.New(b.TempDir())
		grant := sandbox.Grant{Workspace: b.TempDir(), Network: true, ExecTimeout: time.Minute}
		for b.Loop() {
			out, err := box.Run(b.Context(), grant, sandbox.Command{Script: "true"})
			if err != nil || out.ExitCode != 0 {
				b.Fatal(out, err)
			}
		}
	})
}
