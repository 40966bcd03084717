// Package sandbox says what a run may do, and holds its files and commands to that.
package sandbox

import "time"

// Grant is the rights of a run. Its JSON form is stored, and so is stable.
type Grant struct {
	// Tools are offered to the run's own model.
	Tools Names `json:"tools"`
	// ChildTools are the most that its children can have: its own tools, plus those that the owner lets it pass on,
	// minus those that the owner excludes from children.
	ChildTools Names `json:"child_tools"`
	// SharedTools go to each child, whatever the child's own agent lists.
	SharedTools Names `json:"shared_tools"`
	// Agents are those that it may delegate to.
	Agents Names `json:"agents"`
	// Credentials are the names of the keys that it may use.
	Credentials Names `json:"credentials,omitzero"`

	// Workspace is absolute, as are all the paths but DenyPaths. Relative paths in calls start here.
	Workspace string `json:"workspace"`
	// Unrestricted opens every path that is not denied.
	Unrestricted bool `json:"unrestricted,omitempty"`
	// ReadPaths and WritePaths are files and folders besides the workspace. Write includes read.
	ReadPaths  []string `json:"read_paths,omitempty"`
	WritePaths []string `json:"write_paths,omitempty"`
	// DenyPaths are paths or globs. They win over everything else.
	// A relative one stays relative, and starts at the workspace of whichever grant holds it: for a child, its
	// parent's.
	DenyPaths []string `json:"deny_paths,omitempty"`
	// Bounds are the wider folders that Narrow replaced by paths inside them. An allowed path grants nothing while a
	// symbolic link leads it out of one of these.
	Bounds []string `json:"bounds,omitempty"`

	// Network lets commands open connections.
	Network      bool          `json:"network,omitempty"`
	Approval     Approval      `json:"approval"`
	ExecTimeout  time.Duration `json:"exec_timeout"`
	DenyPatterns []string      `json:"deny_patterns,omitempty"`
	Limits       Limits        `json:"limits,omitzero"`

	// MaxDepth and MaxPerTree limit the tree of children, and ChildTimeout the working time of a background run.
	MaxDepth     int           `json:"max_depth"`
	MaxPerTree   int           `json:"max_per_tree"`
	ChildTimeout time.Duration `json:"child_timeout"`
}

// Approval says when a command waits for an owner's consent.
type Approval string

// The approval modes, from the widest to the narrowest.
const (
	ApproveNever  Approval = "never"
	ApproveAuto   Approval = "auto"
	ApproveAlways Approval = "always"
)
