package document

import (
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"sync/atomic"

	"github.com/gofrs/flock"
	"github.com/klippa-app/go-pdfium"
	"github.com/klippa-app/go-pdfium/webassembly"
	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/experimental"
)

// codeFolder holds a string, once KeepCodeIn has been called.
var codeFolder atomic.Value

// KeepCodeIn names a folder for compiled PDFium, so that only the first PDF waits for the compiler.
// What lies there is run as native code, so no grant may reach it. The folder must hold nothing else.
func KeepCodeIn(folder string) { codeFolder.Store(folder) }

// startPDFium compiles anew if the kept code cannot be used: a full disk or a damaged file must not cost a document.
func startPDFium() (pdfium.Pool, error) {
	if folder, _ := codeFolder.Load().(string); folder != "" {
		if pool, err := startKept(folder); err == nil {
			return pool, nil
		}
	}
	return startWith(wazero.NewRuntimeConfig())
}

// startKept leaves at most one file of code in the folder. wazero names it by its own version, the module and the
// processor, and checks its sum. Readers take turns, so that one compiles and none removes what another is writing.
func startKept(folder string) (pdfium.Pool, error) {
	compiled, err := wazero.NewCompilationCacheWithDir(folder)
	if err != nil {
		return nil, err
	}
	lock := flock.New(filepath.Join(folder, "lock"))
	if err := lock.Lock(); err != nil {
		return nil, err
	}
	defer lock.Close()
	before := codeFiles(folder)
	pool, err := startWith(wazero.NewRuntimeConfig().WithCompilationCache(compiled))
	if err != nil || len(codeFiles(folder)) > len(before) {
		for _, outdated := range before {
			_ = os.Remove(filepath.Join(folder, outdated)) // At worst it takes up room.
		}
	}
	return pool, err
}

func codeFiles(folder string) []string {
	names, _ := fs.Glob(os.DirFS(folder), "wazero-*/*") // Only a bad pattern fails.
	return names
}

func startWith(config wazero.RuntimeConfig) (pdfium.Pool, error) {
	return webassembly.Init(webassembly.Config{
		MaxTotal: 1, FSConfig: wazero.NewFSConfig(), Stdout: io.Discard, Stderr: io.Discard,
		RuntimeConfig: config.WithCoreFeatures(api.CoreFeaturesV2 | experimental.CoreFeaturesExceptionHandling),
	})
}
