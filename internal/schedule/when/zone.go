package when

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// ZoneName returns the IANA name by which other programs know a zone, or "" if it cannot be found.
// Go calls the system's zone "Local", or by the path of its file.
func ZoneName(zone *time.Location) string {
	name := zone.String()
	if name == "Local" && zone == time.Local {
		name = "/etc/localtime"
	}
	if filepath.IsAbs(name) && zone == time.Local {
		target, _ := os.Readlink(name) // A copy of a zone's file has no name.
		_, name, _ = strings.Cut(cmp.Or(target, name), "zoneinfo/")
	}
	if _, err := time.LoadLocation(name); err != nil || name == "Local" {
		return ""
	}
	return name
}
