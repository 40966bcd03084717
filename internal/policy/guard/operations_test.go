package guard_test

import (
	"github.com/vigil/vigil/internal/api/changes"
	"github.com/vigil/vigil/internal/policy/guard"
)

func init() { guard.AddOperations = changes.AddFiles }
