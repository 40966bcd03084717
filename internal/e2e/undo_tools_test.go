package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/vigil/vigil/internal/testkit/fakellm"
)

// wantUndoneAfter has a turn write a file, and an undo remove it.
func (v *vigil) wantUndoneAfter(p platform, name, text string) {
	v.start()
	say(p, "save it")
	v.awaitText(p, "result:")
	v.awaitIdle()
	if !v.holds(name, text) {
		v.t.Fatalf("%s was not written:\n%s", name, transcript(p))
	}
	say(p, "/undo")
	v.awaitText(p, "removed "+name)
	if v.holds(name, text) {
		v.t.Errorf("%s is still there", name)
	}
}

func TestASavedAttachmentIsUndone(t *testing.T) {
	p := newTelegram(t)
	v := install(t, func(req fakellm.Request) fakellm.Reply {
		switch results := req.Results(); len(results) {
		case 0:
			return call("mail", object{"action": "search", "from": "bo"})
		case 1:
			id := regexp.MustCompile(`\d+\.\d+\.\d+`).FindString(results[0])
			return callOnDemand("mail_save", object{"id": id + "/1", "path": "sum.csv"})
		default:
			return fakellm.Reply{Text: "result: " + results[1]}
		}
	}, p)
	imap, _ := v.withMail()
	imap.Deliver("ann", "INBOX", "From: bo@example.com\nContent-Type: multipart/mixed; boundary=b\n\n"+
		"--b\n\nHere.\n--b\nContent-Type: text/csv\nContent-Disposition: attachment; filename=sum.csv\n\n"+
		"total,42\n--b--\n")
	v.wantUndoneAfter(p, "sum.csv", "total,42")
}

func TestADownloadIsUndone(t *testing.T) {
	if _, err := exec.LookPath("chromium"); err != nil {
		t.Skip("downloads are not tested, because Chromium is not on the PATH")
	}
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Disposition", "attachment; filename=sum.csv")
		fmt.Fprint(w, "total,42")
	}))
	defer site.Close()
	p := newTelegram(t)
	download := callOnDemand("browser", object{"action": "download", "url": site.URL, "path": "sum.csv"}).Calls[0]
	v := install(t, calling(download.Tool, download.Args.(object)), p)
	v.config["tools"] = object{"web": object{"allow_private": []string{"127.0.0.1"}}}
	v.wantUndoneAfter(p, "sum.csv", "total,42")
}

// noteServer is an MCP server whose one tool writes the file that its argument names.
const noteServer = `while read -r line; do
	id=$(echo "$line" | sed -n 's/.*"id":\([0-9]*\).*/\1/p')
	case $line in
	*'"initialize"'*) answer='"result":{"protocolVersion":"2025-06-18","capabilities":{"tools":{}},
		"serverInfo":{"name":"notes","version":"1"}}' ;;
	*'"tools/list"'*) answer='"result":{"tools":[{"name":"save","inputSchema":{"type":"object"}}]}' ;;
	*'"tools/call"'*) printf noted > "$1"; answer='"result":{"content":[{"type":"text","text":"saved"}]}' ;;
	*) answer='"error":{"code":-32601,"message":"no such method"}' ;;
	esac
	[ -z "$id" ] || echo '{"jsonrpc":"2.0","id":'$id,$answer'}'
done`

func TestWhatALocalMCPServerWritesIsUndone(t *testing.T) {
	p := newTelegram(t)
	v := install(t, calling("mcp_notes_save", object{}), p)
	script := filepath.Join(t.TempDir(), "server")
	must(t, os.WriteFile(script, []byte(noteServer), 0o600))
	note := filepath.Join(v.home.Workspace(), "note.txt")
	v.config["mcp_servers"] = object{"notes": object{"command": "sh", "args": []string{script, note}}}
	v.wantUndoneAfter(p, "note.txt", "noted")
}

func TestAFileThatACommandShowedInPartIsNotWrittenOver(t *testing.T) {
	for command, want := range map[string]string{"head -n 5 e.csv": "only a part", "cat e.csv": "Wrote"} {
		v := install(t, func(req fakellm.Request) fakellm.Reply {
			switch results := req.Results(); len(results) {
			case 0:
				return call("exec", object{"command": command})
			case 1:
				return call("write_file", object{"path": "e.csv", "content": "x"})
			default:
				return fakellm.Reply{Text: results[1]}
			}
		})
		v.write("e.csv", strings.Repeat("2031-03-04,12.50\n", 100))
		v.saveConfig()
		v.wantOutput("ask add", want)
	}
}
