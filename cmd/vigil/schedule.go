package main

import "github.com/spf13/cobra"

func scheduleCommands() []*cobra.Command { return nil }
