package doctor

import (
	"context"
	"os"
	"time"

	"github.com/vigil/vigil/internal/config"
	"github.com/vigil/vigil/internal/store"
	"github.com/vigil/vigil/internal/store/backup"
)

// staleBackup is the age at which a daily backup has surely been missed.
const staleBackup = 48 * time.Hour

func backups(_ context.Context, cfg *config.Config) (findings []Finding) {
	if !*cfg.Backup.Enabled {
		return []Finding{Note.of("backup", "none is made, as backup.enabled is false")}
	}
	var faults []store.Fault
	_ = store.Inspect(cfg.Home.State(), func(db *store.Reader) (err error) { // The database has a finding of its own.
		faults, err = db.Faults()
		return err
	})
	for _, fault := range faults {
		if fault.Origin == backup.Origin {
			findings = append(findings, Problem.of("backup", "%s", fault.Notice))
		}
	}
	if _, err := os.Stat(cfg.Backup.Folder); cfg.Backup.Folder != "" && err != nil {
		findings = append(findings, Problem.of("backup", "%v; mount its disk, or change backup.folder", err))
	}
	latest, err := store.LatestBackup(cfg.Home.State())
	switch {
	case err != nil:
		return append(findings, Problem.of("backup", "%v", err))
	case latest.File == "":
		return append(findings, Note.of("backup", "none yet; `vigil run` makes one two minutes after it starts"))
	}
	findings = append(findings, latestBackup(latest))
	for _, note := range latest.Notes {
		findings = append(findings, Note.of("backup", "%s", note))
	}
	return findings
}

func latestBackup(b store.Backup) Finding {
	made := b.Made.Format("2006-01-02 15:04")
	if _, err := os.Stat(b.File); err != nil {
		return Problem.of("backup", "the latest, of %s, is not there: %v; mount its disk, or start Vigil", made, err)
	}
	if time.Since(b.Made) > staleBackup {
		return Note.of("backup", "the latest is old, of %s: %s; they are made only while Vigil runs", made, b.File)
	}
	return OK.of("backup", "the latest is of %s: %s", made, b.File)
}
