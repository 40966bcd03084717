package sandbox

import (
	"cmp"
	"io"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/vigil/vigil/internal/disk"
)

// gitDefaults replaces git's system config and includes the real one, so a name that the user has set still wins.
const gitDefaults = "[user]\nname = Vigil\nemail = vigil@localhost\n[include]\npath = /etc/gitconfig\n"

// dfFunction is a shell function that wraps df. A command cannot read the table of mounts in /proc, and without it df
// works only on given paths and cannot filter by type of file system. So the function passes it a list of disks, which
// is filtered already.
const dfFunction = `() {
	local args=() disks=(DISKS)
	while (($#)); do
		case $1 in
		-x) shift ;;
		--exclude-type=*) ;;
		*) args+=("$1"); if [[ -e $1 || $1 == */* ]]; then disks=(); fi ;;
		esac
		shift || break
	done
	{ command df "${args[@]}" "${disks[@]}" 2>&1 >&3 | sed '/Warning: cannot read table/d' >&2
		return "${PIPESTATUS[0]}"; } 3>&1
}`

// Extras are variables and files for one command.
type Extras struct {
	// Env holds NAME=value. It should not name a variable that every command gets, such as PATH.
	Env   []string
	Files []ExtraFile
	// OnlyProxy, if set, is a loopback address, and the only one that the command can connect to besides its own
	// servers. It can send no datagram, and so look up no name. Run refuses it unless the Sandbox HoldsToProxy.
	OnlyProxy netip.AddrPort
	// Cache, if set, is a folder that outlasts the command. It may write there whatever the grant says, and finds it in
	// XDG_CACHE_HOME.
	Cache string
	// Watcher, if set, gets the output as it comes. It must not fail or block.
	Watcher io.Writer `json:"-"`
}

// ExtraFile is a file that lies in a command's temporary folder, and is removed with it.
// In its Content and its Env, $TMPDIR is replaced by that folder.
type ExtraFile struct {
	Name, Content string
	// Env holds the variables that lead programs to it, as NAME=value.
	Env []string
}

// heldTo returns the address in OnlyProxy, or an invalid address if the command is not limited to a proxy.
func (p plan) heldTo() netip.AddrPort {
	if p.Extras == nil || !p.Network {
		return netip.AddrPort{}
	}
	return p.Extras.OnlyProxy
}

// install writes the files, and returns all the variables.
func (e *Extras) install(temp string) ([]string, error) {
	if e == nil {
		return nil, nil
	}
	env := slices.Clone(e.Env)
	for _, file := range e.Files {
		path := filepath.Join(temp, filepath.Base(file.Name))
		if err := os.WriteFile(path, []byte(strings.ReplaceAll(file.Content, "$TMPDIR", temp)), 0o600); err != nil {
			return nil, err
		}
		for _, variable := range file.Env {
			env = append(env, strings.ReplaceAll(variable, "$TMPDIR", temp))
		}
	}
	return env, nil
}

func (p plan) cache() string {
	if p.Extras == nil || p.Extras.Cache == "" {
		return ""
	}
	return disk.RealPath(p.Extras.Cache)
}

// home is what ~ means in a command.
func (g Grant) home() string {
	if g.Unrestricted {
		return cmp.Or(os.Getenv("HOME"), g.Workspace)
	}
	return g.Workspace
}

// environment returns the variables that make everyday programs work in a command whose temporary folder is temp.
func environment(p plan, temp string) ([]string, error) {
	env := []string{
		"TMPDIR=" + temp, "XDG_CACHE_HOME=" + cmp.Or(p.cache(), temp), "TERM=dumb",
		"TAR_OPTIONS=--no-same-owner", // As root, tar would fail for want of chown.
		"PYTHONDONTWRITEBYTECODE=1",   // A cache in skills/ would be a change for the owner to approve.
	}
	if p.Landlock == 0 {
		return env, nil
	}
	mounts, _ := os.ReadFile("/proc/self/mounts")
	df := strings.Replace(dfFunction, "DISKS", disks(string(mounts)), 1)
	git := filepath.Join(temp, ".gitconfig")
	env = append(env, `JAVA_TOOL_OPTIONS=-Djava.io.tmpdir="`+temp+`"`) // Java does not read TMPDIR.
	return append(env, "BASH_FUNC_df%%="+df, "GIT_CONFIG_SYSTEM="+git), os.WriteFile(git, []byte(gitDefaults), 0o600)
}

// disks returns, as shell words, the root and one mount point of each disk or share in a table of mounts.
func disks(mounts string) string {
	words, seen := []string{"/"}, map[string]bool{}
	for line := range strings.Lines(mounts) {
		f := strings.Fields(line) // source, mount point, type
		if len(f) < 3 || seen[f[0]] || f[2] == "squashfs" || f[2] != "zfs" && !strings.Contains(f[0], "/") {
			continue
		}
		seen[f[0]] = true
		point, _ := strconv.Unquote(`"` + f[1] + `"`) // A space is \040.
		word, err := syntax.Quote(point, syntax.LangBash)
		if err == nil && point != "" && !slices.Contains(words, word) {
			words = append(words, word)
		}
	}
	return strings.Join(words, " ")
}
