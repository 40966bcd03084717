package store

import (
	"time"

	"github.com/vigil/vigil/pkg/chat"
)

// Notes are small values that need no table of their own. Every kind of note is declared here.
// The names are stored and the values are stored as JSON, so a change to either needs a migration.
var (
	// LastStart is when the daemon last started.
	LastStart = Note[time.Time]{"last_start"}
	// LastFileBatch is the key of the latest changes to files that the ledger has taken, so that none is taken twice.
	LastFileBatch = Note[string]{"last_file_batch"}
	// DatabaseID tells this database's backups from those of one that it has replaced.
	DatabaseID = Note[string]{"database_id"}
	// LocalChat is the terminal or the page, whichever receives reports when no platform has an owner.
	LocalChat = Note[chat.Address]{"local_chat"}
	// UserNames holds the name under which each user last wrote.
	UserNames = Notes[chat.Address, string]{"user_name"}
	// Previews holds the preview that each chat shows, so that it can be removed after a crash.
	Previews = Notes[chat.Address, Preview]{"preview"}
	// LastReadWebMessage is the id of the latest message that a page has shown.
	LastReadWebMessage = Note[int64]{"last_read_web_message"}
	// DashboardTokens are the tokens of the latest runs of `vigil dashboard`, oldest first.
	DashboardTokens = Note[[]string]{"dashboard_tokens"}
	// CredentialSalt is the secret from which the placeholders of keys are derived.
	CredentialSalt = Note[string]{"credential_salt"}
	// RefusedAddresses are the latest web addresses that an owner was asked about and did not allow, oldest first.
	RefusedAddresses = Note[[]string]{"refused_addresses"}
	// AllowedLookups are the latest URLs that an owner has allowed to be read, oldest first, by their scope.
	AllowedLookups = Notes[string, []string]{"allowed_lookups"}
	// ToldProblems are the ids of the problems in HEARTBEAT.md that the owner has been told of.
	ToldProblems = Note[[]string]{"told_problems"}
	// ToldWarnings are the ids of the warnings about HEARTBEAT.md that the owner has been told of.
	ToldWarnings = Note[[]string]{"told_warnings"}
	// MailCursors holds how far the mail has been read, by an order's origin or a chat's address.
	MailCursors = Notes[string, string]{"mail_cursor"}
	// TreeMailCursors holds how far each open tree has read the mail, by the id of its root.
	TreeMailCursors = Notes[string, string]{"tree_mail_cursor"}
	// TurnExtensions holds what an open tree's turns had used when an owner last let them go on, by its root's id.
	TurnExtensions = Notes[string, Effort]{"turn_extension"}
	// RestoredAt holds when a backup was last restored, for each platform whose history is read again from there.
	RestoredAt = Notes[string, time.Time]{"restored_at"}
	// TidyAttempts holds the latest attempt to shorten MEMORY.md, by workspace.
	TidyAttempts = Notes[string, TidyAttempt]{"tidy_attempt"}

	overheardLines = Notes[chat.Address, []Overheard]{"overheard"}
	clockReading   = Note[clockState]{"clock"}
	vectorModel    = Note[string]{"vector_model"}
	platformMemory = Notes[string, string]{"platform_memory"}
)

// Interpretation is how a model has read HEARTBEAT.md.
// The scheduler supplies the type of the value, because the store cannot import it.
func Interpretation[V any]() Note[V] { return Note[V]{"interpretation"} }

// Preview is a message in a chat that shows the progress of a run.
type Preview struct {
	Run string `json:"run"`
	// Message is the platform's id of the message.
	Message string `json:"message"`
}

// Effort is how much the answer to a message has used.
type Effort struct {
	Tokens int64         `json:"tokens"`
	Worked time.Duration `json:"worked"`
}

// TidyAttempt keeps Vigil from asking a model, or the owner, about the same MEMORY.md again and again.
type TidyAttempt struct {
	// Next is the earliest time for another attempt.
	Next time.Time `json:"next"`
	// Hash is the file's hash, if the model has answered about it.
	Hash int64 `json:"hash,omitempty"`
}

// Note is a kind of note of which there is at most one.
type Note[V any] struct{ kind string }

// Get returns the value, or the zero value if none is stored.
func (n Note[V]) Get(db *Reader) (V, error) { return Notes[string, V](n).Get(db, "") }

// Set replaces the value.
func (n Note[V]) Set(tx *Tx, value V) error { return Notes[string, V](n).Set(tx, "", value) }

// NoteKey lists the types that can be the key of a note.
type NoteKey interface{ string | chat.Address }

// Notes is a kind of note that has one value for each key.
type Notes[K NoteKey, V any] struct{ kind string }

type noteRow[K NoteKey, V any] struct {
	key   K
	value V
}

func (n *noteRow[K, V]) fields() []any { return []any{&n.key, asJSON{&n.value}} }

// Get returns a key's value, or the zero value if none is stored.
func (n Notes[K, V]) Get(db *Reader, key K) (V, error) {
	found, err := oneOrZero[noteRow[K, V]](db, `SELECT key, value FROM notes WHERE kind = ? AND key = ?`, n.kind, key)
	return found.value, err
}

// All returns the values of all keys.
func (n Notes[K, V]) All(db *Reader) (map[K]V, error) { return n.withPrefix(db, "") }

func (n Notes[K, V]) withPrefix(db *Reader, prefix string) (map[K]V, error) {
	rows, err := all[noteRow[K, V]](db,
		`SELECT key, value FROM notes WHERE kind = ?1 AND key >= ?2 AND key < ?2 || char(0x10FFFF)`, n.kind, prefix)
	values := make(map[K]V, len(rows))
	for _, row := range rows {
		values[row.key] = row.value
	}
	return values, err
}

// Set replaces a key's value.
func (n Notes[K, V]) Set(tx *Tx, key K, value V) error {
	return tx.exec(`INSERT OR REPLACE INTO notes VALUES (?, ?, ?)`, n.kind, key, asJSON{value})
}

// Delete removes a key's value, if it has one.
func (n Notes[K, V]) Delete(tx *Tx, key K) error {
	return tx.exec(`DELETE FROM notes WHERE kind = ? AND key = ?`, n.kind, key)
}
