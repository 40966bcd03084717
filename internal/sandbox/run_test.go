package sandbox

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
	"time"
	"unicode/utf8"
)

func (h *home) run(script string) Output {
	h.Helper()
	out, err := h.box.Run(h.Context(), h.grant, Command{Script: script})
	h.must(err)
	return out
}

func (h *home) works(script, want string) {
	h.Helper()
	if want == "" {
		script, want = script+" && echo fine", "fine"
	}
	if out := h.run(script); out.ExitCode != 0 || !strings.Contains(out.Text, want) {
		h.Errorf("%s: %+v, want %q", script, out, want)
	}
}

func TestOrdinaryWork(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, "served")
	}))
	defer server.Close()
	t.Setenv("LC_ALL", "C")
	for _, c := range []struct{ needs, script, want string }{
		{"sed", "echo lines=$(wc -l < notes.txt | tr -d ' ') `sed s/alpha/gamma/ notes.txt`", "lines=2 gamma"},
		{"cat", "mkdir -p a/b && cd a/b && cat ../../notes.txt /dev/null 2>/dev/null >/dev/stdout", "beta"},
		{"cat", "cat; head -c 1 /dev/urandom >/dev/null && ls /etc /usr/bin >/dev/null && id -un", ""},
		{"bash", "diff <(sort notes.txt) notes.txt && cat <<< here", "here"},
		{"mktemp", `f=$(mktemp) && echo 'echo ran' > $f && chmod +x $f && mv $f ./s && ./s`, "ran"},
		{"tar", "mkdir a b && cp -p notes.txt a && tar cf t a && tar xpf t -C b && sed -i.old s/beta/delta/ " +
			"b/a/notes.txt && cat b/a/notes.txt", "delta"},
		{"sleep", "sleep 100 & kill $!; wait $!; echo $?", "143"},
		{"df", `[ "$(df -P . 2>&1 | wc -l)" = 2 ] && ! df ./missing`, ""},
		{"df", "set -eu; df -h -x tmpfs --exclude-type=devtmpfs --total", "total"},
		{"df", `[ -n "$(df -t none 2>&1)" ]`, ""},
		{"df", "df -h | sed 's/.* /on /'", "on /\n"},
		{"git", "git init -q && git add . && git commit -qm first && git clone -q . copy && git -C copy log", "first"},
		{"git", "git config --global user.name Ada && git init -q && git commit -q --allow-empty -m first && git log",
			"Author: Ada"},
		{"make", `printf 'all:\n\t@echo made\n' > Makefile && make -j2`, "made"},
		{"python3", `python3 -c 'import asyncio, os, subprocess, tempfile; asyncio.run(asyncio.sleep(0)); ` +
			`os.fchmod(tempfile.mkstemp()[0], 0o644); subprocess.run(["echo", str(6*7)])'`, "42"},
		{"python3", `python3 -c 'import multiprocessing as m; print([m.get_context(how).Pool(2).map(abs, ` +
			`[-7]) for how in ("fork", "spawn")])'`, "[[7], [7]]"},
		// In skills/, that would be a change to approve.
		{"python3", "touch helper.py && python3 -c 'import helper' && [ ! -e __pycache__ ]", ""},
		{"curl", "curl -sS " + strings.Replace(server.URL, "127.0.0.1", "localhost", 1), "served"},
	} {
		t.Run(c.needs, func(t *testing.T) {
			h := newHome(t)
			if h.run("command -v "+c.needs).ExitCode != 0 ||
				h.box.landlock == 0 && (c.needs == "df" || c.needs == "git") {
				t.Skip("not installed, or the machine's own settings decide")
			}
			h.works(c.script, c.want)
		})
	}
}

func TestDisks(t *testing.T) {
	const mounts = "proc /proc proc rw\n/dev/a / ext4 rw\n/dev/a /etc/hosts ext4 rw\n/dev/b /mnt/my\\040$disk ext4 " +
		"rw\n" +
		"/dev/loop0 /snap/x squashfs ro\ntank /tank zfs rw\nnas:/x /nas nfs rw\n"
	if got := disks(mounts); got != "/ '/mnt/my $disk' /tank /nas" {
		t.Errorf("got %s", got)
	}
}

func TestEnvironmentIsAnAllowlist(t *testing.T) {
	t.Setenv("SOME_API_KEY", "canary")
	if out := newHome(t).run("env"); strings.Contains(out.Text, "canary") || !strings.Contains(out.Text, "PATH=") {
		t.Errorf("got %s", out.Text)
	}
}

func TestOutputAndExitCode(t *testing.T) {
	h := newHome(t)
	if out := h.run("echo out; echo err >&2; exit 3"); out != (Output{Text: "out\nerr\n", ExitCode: 3}) {
		t.Errorf("got %+v", out)
	}
	if out := h.run("kill -9 $$"); out.ExitCode != 137 {
		t.Errorf("got %+v", out)
	}
	for limit := 1000; limit < 1006; limit++ {
		out, err := h.box.Run(t.Context(), h.grant,
			Command{Script: `printf ab; yes 界 | head -n 100000 | tr -d '\n'; printf end`, MaxOutput: limit})
		if err != nil || !out.Truncated || len(out.Text) > limit || !utf8.ValidString(out.Text) ||
			strings.Contains(out.Text, "?") ||
			!strings.HasPrefix(out.Text, "ab界") || !strings.HasSuffix(out.Text, "界end") {
			t.Errorf("got %+v, %v", out, err)
		}
	}
}

func TestTimeoutCannotExceedTheGrant(t *testing.T) {
	h := newHome(t)
	h.grant.ExecTimeout = 50 * time.Millisecond
	out, err := h.box.Run(t.Context(), h.grant, Command{Script: "sleep 300 & wait", Timeout: time.Hour})
	if err != nil || !out.TimedOut {
		t.Errorf("got %+v, %v", out, err)
	}
}

func TestRunRefuses(t *testing.T) {
	h := newHome(t)
	h.grant.DenyPatterns = []string{"forbidden"}
	for want, c := range map[string]Command{"outside the workspace": {Dir: ".."}, "no such folder": {Dir: "notes.txt"},
		"deny pattern": {Script: "echo forbidden"}} {
		if _, err := h.box.Run(t.Context(), h.grant, c); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%+v: %v, want %q", c, err, want)
		}
	}
}

func TestTempFolderIsRemoved(t *testing.T) {
	out := newHome(t).run(`cd $TMPDIR && mkdir -p a/b && chmod 500 a && printf %s $TMPDIR`)
	if _, err := os.Stat(out.Text); out.ExitCode != 0 || !os.IsNotExist(err) {
		t.Errorf("%+v: %v", out, err)
	}
}
