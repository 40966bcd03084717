package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// workingIn counts the processes whose current folder is dir.
func workingIn(t *testing.T, dir string) (n int) {
	links, err := filepath.Glob("/proc/[0-9]*/cwd")
	must(t, err)
	for _, link := range links {
		target, _ := os.Readlink(link)
		if target == dir { // Other users' processes, and those that have ended, give none.
			n++
		}
	}
	return n
}

func TestACommandsDescendantsEndWithTheDaemonAndItIsNotRunAgain(t *testing.T) {
	t.Parallel()
	tg := newTelegram(t)
	const command = `sleep 600 & (sleep 600 &); set -m; nohup sleep 600 & echo ran >> ran.log; wait`
	v := install(t, calling("exec", object{"command": command}), tg)
	v.config["tools"] = object{"exec": object{"approval": "never", "timeout": "10m"}}
	v.start()
	say(tg, "run it")
	v.await("the command's processes", func() bool { return v.ranLog() != "" && workingIn(t, v.home.Workspace()) >= 4 })
	v.kill()
	v.start()
	v.await("the descendants to go", func() bool { return workingIn(t, v.home.Workspace()) == 0 })
	if answer := v.awaitText(tg, "result:").text; !strings.Contains(answer, "unknown") || v.ranLog() != "ran\n" {
		t.Errorf("ran.log holds %q, and the model was told %q", v.ranLog(), answer)
	}
}
