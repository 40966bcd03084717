package main

import "github.com/spf13/cobra"

func careCommands() []*cobra.Command { return nil }
