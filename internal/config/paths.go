package config

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/vigil/vigil/internal/disk"
)

// completePaths makes paths absolute: "~" is the user's home, and the rest start at Vigil's.
func (c *Config) completePaths(p *problems) {
	c.completeSandbox(p, "tools", &c.Tools.Sandbox)
	for path, settings := range c.agentSettings() {
		c.completeSandbox(p, path+".sandbox", &settings.Sandbox)
		dir := c.absolute(p, path+".workspace", settings.Workspace)
		if dir == string(c.Home) || disk.InsideFold(dir, c.Home.State()) || disk.InsideFold(dir, c.Home.Guests()) {
			p.add(path+".workspace",
				`would hand the agent Vigil's own files; use a folder of its own, like "workspace"`)
		}
		settings.Workspace = dir
	}
	for i := range c.Tools.Mail {
		c.Tools.Mail[i].CAFile = c.absolute(p, item("tools.mail", i)+".ca_file", c.Tools.Mail[i].CAFile)
	}
	for i := range c.Tools.Calendars {
		c.Tools.Calendars[i].Path = c.absolute(p, item("tools.calendars", i)+".path", c.Tools.Calendars[i].Path)
		c.Tools.Calendars[i].CAFile = c.absolute(p, item("tools.calendars", i)+".ca_file", c.Tools.Calendars[i].CAFile)
	}
}

func (c *Config) completeSandbox(p *problems, path string, s *Sandbox) {
	allow := func(path string, dirs []string) {
		for i, dir := range dirs {
			dirs[i] = c.absolute(p, item(path, i), dir)
			if strings.Contains(dir, "*") {
				p.add(item(path, i), "takes no globs; name the file or folder, and all below it is allowed")
			}
			if disk.InsideFold(dirs[i], c.Home.State()) || dirs[i] == c.Home.ConfigFile() {
				p.add(item(path, i), "Vigil's config and state are out of every agent's reach; remove it")
			}
		}
	}
	allow(path+".allow_read_paths", s.AllowReadPaths)
	allow(path+".allow_write_paths", s.AllowWritePaths)
	for i, pattern := range s.DenyPaths {
		s.DenyPaths[i] = filepath.Clean(expandTilde(p, item(path+".deny_paths", i), pattern))
		if !doublestar.ValidatePattern(pattern) {
			p.add(item(path+".deny_paths", i), `is not a valid glob; close each [ and {, or put \\ before it`)
		}
	}
}

// absolute leaves an empty name empty.
func (c *Config) absolute(p *problems, path, name string) string {
	if name == "" {
		return ""
	}
	name = expandTilde(p, path, name)
	if filepath.IsAbs(name) {
		return filepath.Clean(name)
	}
	return filepath.Join(string(c.Home), name)
}

func expandTilde(p *problems, path, name string) string {
	if strings.HasPrefix(name, "$HOME") {
		p.add(path, `variables need braces; write "${HOME}" or "~"`)
	}
	if name != "~" && !strings.HasPrefix(name, "~/") {
		return name
	}
	user, err := os.UserHomeDir()
	if err != nil {
		p.add(path, "cannot expand ~ (%v); write the path in full", err)
	}
	return filepath.Join(user, name[1:])
}
