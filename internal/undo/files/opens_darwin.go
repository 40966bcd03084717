package files

import "os"

// opens takes all files that exist for opened, since macOS reports no reads.
type opens struct{ assumed []string }

func watchOpens(paths []string) *opens {
	o := &opens{}
	for _, path := range paths {
		if _, err := os.Lstat(path); err == nil {
			o.assumed = append(o.assumed, path)
		}
	}
	return o
}

// take returns the files that have been opened since the last call.
func (o *opens) take() (opened []string) {
	opened, o.assumed = o.assumed, nil
	return opened
}

func (*opens) close() {}
