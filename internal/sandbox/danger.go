package sandbox

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/vigil/vigil/internal/disk"
)

// harm says what damage a simple command would do, or is "".
func (in *inspection) harm(name string, args []string) string {
	const (
		wipe  = "wipe the workspace or a folder of the system; name the files to remove"
		power = "stop or restart the machine"
	)
	switch {
	case oneOf(name, "sudo sudoedit su doas pkexec run0"):
		return "act as another user; ask the owner to run it"
	case oneOf(name, "shutdown reboot poweroff halt kexec"),
		oneOf(name, "init telinit systemctl loginctl") &&
			anyOf(args, "0 6 reboot poweroff halt kexec suspend hibernate") && !anyOf(args, "status show list-units"):
		return power
	case name == "kill" && len(args) > 1 && args[len(args)-1] == "-1":
		return "end all of the user's processes"
	case strings.HasPrefix(name, "mkfs"),
		name == "diskutil" && len(args) > 0 && strings.HasPrefix(args[0], "erase"),
		name == "dd" && slices.ContainsFunc(args, func(arg string) bool {
			return strings.HasPrefix(arg, "of=") && isDisk(arg[3:])
		}),
		oneOf(name, "blkdiscard fdisk mke2fs mkswap parted sfdisk sgdisk shred tee wipefs") &&
			slices.ContainsFunc(args, isDisk):
		return "overwrite a disk"
	case name == "rm":
		recursive := hasFlag(args, "rR") || slices.Contains(args, "--recursive")
		wipes := func(arg string) bool { return (recursive || strings.HasSuffix(arg, "*")) && in.precious(arg) }
		if slices.ContainsFunc(operands(args), wipes) {
			return wipe
		}
	case name == "find" && anyOf(args, "-delete rm") && !slices.ContainsFunc(args, narrowsFind):
		starts := args[:max(0, slices.IndexFunc(args, func(arg string) bool { return !isOperand(arg) }))]
		if len(starts) == 0 && in.precious(".") || slices.ContainsFunc(starts, in.precious) {
			return wipe
		}
	}
	return ""
}

// precious reports whether an argument names all of the workspace, the user's home or a top-level folder.
func (in *inspection) precious(arg string) bool {
	path := in.path(arg)
	for oneOf(filepath.Base(path), "* ** .* *.* {*,.*} {.*,*}") {
		path = filepath.Dir(path)
	}
	if arg == "" || strings.Contains(path, opaque) {
		return false
	}
	return disk.Inside(in.workspace, path) || disk.Inside(disk.RealPath(in.workspace), path) ||
		disk.Inside(os.Getenv("HOME"), path) || filepath.Dir(path) == "/"
}

func (in *inspection) path(arg string) string {
	switch {
	case arg == "~" || strings.HasPrefix(arg, "~/"):
		return filepath.Join(in.home, arg[1:])
	case strings.HasPrefix(arg, opaque) || len(in.dir) > maxPath:
		return "/" + opaque
	case filepath.IsAbs(arg):
		return filepath.Clean(arg)
	}
	return filepath.Join(in.dir, arg)
}

// narrowsFind reports whether an argument limits which files find matches, such as -name, or the l of -type l.
func narrowsFind(arg string) bool {
	const notFilters = "-delete -depth -exec -execdir -maxdepth -mindepth -print -type -xdev -f -r -rf -fr"
	return arg == "l" || !isOperand(arg) && !oneOf(arg, notFilters)
}

func isDisk(path string) bool {
	name, ok := strings.CutPrefix(filepath.Clean(path), "/dev/")
	kinds := strings.Fields("sd hd vd xvd nvme mmcblk md dm- mapper/ disk rdisk loop")
	return ok && slices.ContainsFunc(kinds, func(kind string) bool {
		return strings.HasPrefix(name, kind)
	})
}

func isShell(name string) bool { return oneOf(name, "sh bash dash zsh ksh ash fish source .") }

// runsInput reports whether a command takes its standard input as code.
func runsInput(words []string) bool {
	if len(words) == 0 {
		return false
	}
	name, args := words[0], words[1:]
	if isShell(name) {
		return len(operands(args)) == 0 || hasFlag(args[:slices.IndexFunc(args, isOperand)], "s")
	}
	return oneOf(strings.TrimRight(name, "0123456789."), "python perl ruby node php") &&
		(len(args) == 0 || args[0] == "-")
}

// hasFlag reports whether any of the letters is among the short options.
func hasFlag(args []string, letters string) bool {
	return slices.ContainsFunc(args, func(arg string) bool {
		return !isOperand(arg) && !strings.HasPrefix(arg, "--") && strings.ContainsAny(arg, letters)
	})
}

func isOperand(arg string) bool { return !strings.HasPrefix(arg, "-") }

func operands(args []string) []string {
	return slices.DeleteFunc(slices.Clone(args), func(arg string) bool { return !isOperand(arg) })
}

// oneOf and anyOf look words up in a list that is separated by spaces.
func oneOf(word, list string) bool { return slices.Contains(strings.Fields(list), word) }

func anyOf(words []string, list string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return oneOf(word, list) })
}
