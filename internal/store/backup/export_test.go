package backup

import (
	"testing"

	"github.com/vigil/vigil/internal/disk"
)

// SetFree makes every disk one of 32 GiB with so many bytes free, until the test ends.
func SetFree(t *testing.T, free func() int64) {
	measure = func(string) (disk.Space, error) { return disk.Space{Free: free(), Total: 32 << 30}, nil }
	t.Cleanup(func() { measure = disk.Measure })
}
