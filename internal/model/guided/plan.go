package guided

import (
	"context"
	"encoding/json"
	"slices"

	"github.com/vigil/vigil/pkg/llm"
)

// maxPlanned is the most steps that a model may list at once.
const maxPlanned = 5

// job is one step of a plan.
type job struct {
	Action string `json:"action"`
	// File, if set, is the file that the step works on.
	File string `json:"file,omitempty"`
	// Doubtful is set while the model has yet to say whether the request covers File.
	Doubtful bool `json:"doubtful,omitempty"`
	// Finding is why a step was skipped.
	Finding string `json:"finding,omitempty"`
	// Retry is set for the second and last attempt.
	Retry bool `json:"retry,omitempty"`
}

// progress is how far a turn has come. It is stored with each reply that makes calls, and so survives a restart.
type progress struct {
	// Doing is the step that the reply's calls belong to, and Todo are those after it.
	Doing job   `json:"doing"`
	Todo  []job `json:"todo,omitempty"`
	// Skipped are the steps whose condition did not hold, and Undone those that could not be done.
	Skipped []job `json:"skipped,omitempty"`
	Undone  []job `json:"undone,omitempty"`
	// Notes stand in for the results that no longer fit the window, by the id of their call.
	Notes map[string]string `json:"notes,omitempty"`
}

// plan has the model list the steps of the request, and completes the list from what is known of the files.
func (s *step) plan(ctx context.Context) error {
	jobs, err := s.choose(ctx, "")
	if err != nil {
		return err
	}
	var first action
	if len(jobs) > 0 {
		first = s.actionOf(jobs[0])
	}
	reads, later := first.effect() == llm.Reads, first.effect() == llm.Schedules
	if cued := s.cued(); cued != nil && (reads || len(s.named) > 0 && !later) {
		s.Todo = []job{{Action: cued.name}}
		return nil
	}
	if later && s.Silence != "" && len(s.named) > 0 { // A task that is due is for now.
		jobs = jobs[1:]
	}
	s.Todo = jobs
	onFiles := slices.ContainsFunc(jobs, func(j job) bool { return s.actionOf(j).onFiles() })
	if reader := s.reader(); reader != nil && (onFiles || reads || len(jobs) == 0) {
		return s.planFiles(ctx, *reader, onFiles)
	}
	return nil
}

// planFiles sees to it that the files which the request names are read first, or the model would make up what they
// hold. Its list is a poor guide to several files, so then it says what is to become of each.
func (s *step) planFiles(ctx context.Context, reader action, onFiles bool) error {
	if !onFiles { // A word of the request is a folder's name by chance.
		s.folders = nil
	}
	absent := s.absent()
	paths := slices.Concat(s.named, s.folders, absent)
	var reads, writes, others []job
	for _, j := range s.Todo {
		switch a := s.actionOf(j); {
		case a.onFiles() && a.effect() == llm.Saves:
			writes = append(writes, j)
		case len(s.Todo) == 1 && len(s.named) > 0 && a.effect() == llm.Reads: // The named file is what to look in.
		case j.Action == reader.name, len(s.Todo) == maxPlanned: // A list that long has run away.
		case a.effect() == llm.Reads:
			reads = append(reads, j)
		default:
			others = append(others, j)
		}
	}
	onlyWrites := len(s.Todo) == 1 && len(writes) == 1
	if len(paths) == 0 || len(paths) == 1 && len(s.folders) == 0 && onlyWrites {
		return nil
	}
	if len(s.named)+len(s.folders) > 0 {
		reads = slices.Insert(reads, 0, job{Action: reader.name})
	}
	// One file, or one folder, is written in one way. What else is listed for it would do the work twice.
	writes = slices.DeleteFunc(slices.Clone(writes), func(j job) bool { return j != writes[0] })
	if len(paths) > 1 || len(absent) > 0 || len(s.folders) > 0 && len(writes) == 0 {
		missing, byFile, err := s.askUses(ctx, reader, paths, absent)
		if err != nil {
			return err
		}
		reads = append(missing, reads...)
		writes = writes[:min(len(writes), 1)]
		if len(byFile) > 0 {
			writes = byFile
		}
	}
	s.Todo = slices.Concat(reads, writes, others)
	return nil
}

// What a request can want of a file.
const (
	toRead   = "read"
	toAppend = "append"
	toEdit   = "edit"
	toRemove = "remove from"
	toCreate = "create"
	noFile   = "not a file"
)

const useExamples = `Say what is to be done with each file. Examples:
"Put the total of a.txt in b.txt" {"a.txt":"read","b.txt":"create"}
"Add the date in a.txt to b.txt" {"a.txt":"read","b.txt":"append"}
"Move Jo from a.txt to b.txt" {"a.txt":"remove from","b.txt":"append"}
"Correct a.txt by what b.txt says" {"a.txt":"edit","b.txt":"read"}
"Rename Jo to Al in each file in docs" {"docs":"edit"}
"Compare a.txt with b.txt" {"a.txt":"read","b.txt":"read"}
Now: `

// askUses returns the steps that write the request's paths, and those that read the absent ones. These will fail,
// which is how the user hears that a file is missing.
func (s *step) askUses(ctx context.Context, reader action, paths, absent []string) (missing, writes []job, err error) {
	var properties []property
	for _, path := range paths {
		uses := []string{toRead, toAppend, toEdit, toRemove, toCreate}
		if slices.Contains(absent, path) {
			uses = []string{toRead, toAppend, toCreate, noFile}
		}
		properties = append(properties, property{path, oneOf(uses)})
	}
	written, err := s.ask(ctx, useExamples+string(encode(s.request)), object(properties...), nil)
	if err != nil {
		return nil, nil, err
	}
	var uses map[string]string
	if json.Unmarshal([]byte(written), &uses) != nil {
		return nil, nil, s.unguided(written)
	}
	writers := map[string]func(action) bool{
		toAppend: action.appends, toEdit: action.edits, toRemove: action.edits, toCreate: action.makesFile,
	}
	// The model may take a source for a target. So what exists is edited only if the list of steps has an edit too,
	// and is not replaced by a request that has a new file to write.
	listsEdit := slices.ContainsFunc(s.Todo, func(j job) bool { return s.actionOf(j).edits() })
	makesNew := slices.ContainsFunc(absent, func(file string) bool { return writers[uses[file]] != nil })
	for _, path := range paths {
		edits := uses[path] == toEdit || uses[path] == toRemove
		if edits && !listsEdit || uses[path] == toCreate && makesNew && !slices.Contains(absent, path) {
			continue
		}
		if uses[path] == toRead && slices.Contains(absent, path) {
			missing = append(missing, job{Action: reader.name, File: path})
		}
		if uses[path] == toAppend && slices.Contains(absent, path) {
			uses[path] = toCreate
		}
		isWriter, ok := writers[uses[path]]
		if !ok {
			continue
		}
		j := job{Action: uses[path], File: path} // Without a tool for it, the step is left undone.
		if i := slices.IndexFunc(s.actions, isWriter); i >= 0 {
			j.Action = s.actions[i].name
		}
		if slices.Contains(s.folders, path) {
			j.File = ""
		}
		writes = append(writes, j)
	}
	return missing, writes, nil
}

// askOneOf returns the answer to a question that ends by asking for {"answer": ...}.
func (s *step) askOneOf(ctx context.Context, question string, answers ...string) (string, error) {
	written, err := s.ask(ctx, question, object(property{"answer", oneOf(answers)}), nil)
	if err != nil {
		return "", err
	}
	var given struct{ Answer string }
	if json.Unmarshal([]byte(written), &given) != nil {
		return "", s.unguided(written)
	}
	return given.Answer, nil
}

// actionOf returns a step's action. It has only a name if the run no longer has the tool.
func (s *step) actionOf(j job) action {
	if a := find(s.actions, j.Action); a != nil {
		return *a
	}
	return action{name: j.Action}
}
