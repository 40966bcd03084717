package service

import (
	"cmp"
	"fmt"
	"html"
	"os"
	"path/filepath"
	"strings"

	"github.com/vigil/vigil/internal/config"
)

// manager is what differs between systemd and launchd.
type manager struct {
	file, text string
	// homeLine is the part of text that tells this home's service from another's.
	homeLine string
	// stop may fail, as it does when nothing is loaded.
	stop  []string
	start [][]string
	// advice follows an install.
	advice string
}

// The unit sets no sandboxing option. Commands inherit those, and Vigil confines each command itself.
const unitFormat = `[Unit]
Description=Vigil personal assistant
StartLimitIntervalSec=0

[Service]
%s
ExecStart=%s service run
Restart=on-failure
RestartSec=10
# Vigil ends its own commands, and outlives one that runs out of memory.
KillMode=mixed
OOMPolicy=continue
# These bound all commands together. The kernel kills a command before the daemon.
MemoryMax=80%%
TasksMax=16384

[Install]
WantedBy=default.target
`

func systemd(user, program string, home config.Home) manager {
	quote := func(text string) string {
		return `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`, "%", "%%").Replace(text) + `"`
	}
	systemctl := func(args ...string) []string { return append([]string{"systemctl", "--user"}, args...) }
	homeLine := "Environment=" + quote("VIGIL_HOME="+string(home))
	configDir := cmp.Or(os.Getenv("XDG_CONFIG_HOME"), filepath.Join(user, ".config"))
	return manager{
		file:     filepath.Join(configDir, "systemd", "user", "vigil.service"),
		text:     fmt.Sprintf(unitFormat, homeLine, quote(program)),
		homeLine: homeLine,
		stop:     systemctl("disable", "--now", "vigil.service"),
		start:    [][]string{systemctl("daemon-reload"), systemctl("enable", "--now", "vigil.service")},
		advice: "Its log: journalctl --user -u vigil -f\n" +
			"To keep it running when you log out, and to start it at boot: loginctl enable-linger",
	}
}

const (
	label       = "io.github.vigil.vigil"
	plistFormat = `<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE plist PUBLIC "-//Apple//DTD PLIST 1.0//EN" "http://www.apple.com/DTDs/PropertyList-1.0.dtd">
<plist version="1.0">
<dict>
	<key>Label</key><string>` + label + `</string>
	<key>ProgramArguments</key><array><string>%s</string><string>service</string><string>run</string></array>
	<key>EnvironmentVariables</key><dict>%s</dict>
	<key>RunAtLoad</key><true/>
	<key>KeepAlive</key><dict><key>SuccessfulExit</key><false/></dict>
	<key>StandardOutPath</key><string>%[3]s</string>
	<key>StandardErrorPath</key><string>%[3]s</string>
</dict>
</plist>
`
)

func launchd(user, program string, home config.Home) manager {
	file := filepath.Join(user, "Library", "LaunchAgents", label+".plist")
	log := filepath.Join(home.State(), "service.log")
	homeLine := "<key>VIGIL_HOME</key><string>" + html.EscapeString(string(home)) + "</string>"
	return manager{
		file:     file,
		text:     fmt.Sprintf(plistFormat, html.EscapeString(program), homeLine, html.EscapeString(log)),
		homeLine: homeLine,
		stop:     []string{"launchctl", "bootout", fmt.Sprintf("gui/%d", os.Getuid()), file},
		start:    [][]string{{"launchctl", "bootstrap", fmt.Sprintf("gui/%d", os.Getuid()), file}},
		advice:   "Its log: " + log + "\nIt runs while you are logged in.",
	}
}
