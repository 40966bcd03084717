package page

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"

	"github.com/vigil/vigil/internal/api"
	"github.com/vigil/vigil/internal/api/changes"
	"github.com/vigil/vigil/internal/api/orders"
)

// maxBody is above the largest file that the page edits, and below what the control socket takes.
const maxBody = 1 << 20

// operations are all of the daemon's that the page can call.
var operations = []api.Info{
	api.ShowStatus.Info,
	// Needs you.
	api.ListNeeds.Info, api.Decide.Info, api.Choose.Info, api.AnswerQuestion.Info, api.Forget.Info,
	api.DropOutbox.Info, api.TryModel.Info, changes.ShowDiff.Info,
	// Standing orders.
	orders.ShowWeek.Info, orders.Perform.Info, orders.PerformOnPage.Info, orders.ReadDraft.Info,
	// Set-up, beside the operations of its own.
	api.Pair.Info,
	// The editor.
	api.ListFiles.Info, api.OpenFile.Info, api.SaveFile.Info,
	// Traces, usage and agents.
	api.SearchTraces.Info, api.ShowTrace.Info, api.ShowSpans.Info, api.Stop.Info, api.StopTrace.Info,
	changes.ListChanges.Info, changes.UndoOnPage.Info, api.ShowUsage.Info, api.ShowAgents.Info,
}

// addOperations serves each operation as POST /api/NAME, with its request as the body and an api.Response in return.
// One that only reads is also GET /api/NAME?args=REQUEST, which gives the result alone.
func addOperations(mux *http.ServeMux, ops []api.Info, client api.Client) {
	shared := oneAtATime(client)
	for _, op := range ops {
		e := endpoint{op.Name, shared}
		if op.Mode == api.Probes { // It would keep the others waiting.
			e.client = oneAtATime(client)
		}
		mux.HandleFunc("POST /api/"+op.Name, e.post)
		if op.Mode == api.Reads {
			mux.HandleFunc("GET /api/"+op.Name, e.get)
		}
	}
}

// oneAtATime keeps open pages from crowding out the daemon's own writes.
func oneAtATime(client api.Client) api.Client {
	turn := make(chan struct{}, 1)
	return func(ctx context.Context, req api.Request) (api.Response, error) {
		select {
		case turn <- struct{}{}:
			defer func() { <-turn }()
			return client(ctx, req)
		case <-ctx.Done():
			return api.Response{}, context.Cause(ctx)
		}
	}
}

type endpoint struct {
	op     string
	client api.Client
}

func (e endpoint) get(w http.ResponseWriter, r *http.Request) {
	if response, ok := e.call(w, r, []byte(r.URL.Query().Get("args"))); ok {
		_, _ = w.Write(response.Data)
	}
}

func (e endpoint) post(w http.ResponseWriter, r *http.Request) {
	args, err := io.ReadAll(io.LimitReader(r.Body, maxBody+1))
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
	} else if response, ok := e.call(w, r, args); ok {
		_ = json.NewEncoder(w).Encode(response)
	}
}

// call runs the operation. If it reports false, it has answered.
func (e endpoint) call(w http.ResponseWriter, r *http.Request, args []byte) (api.Response, bool) {
	switch {
	case len(args) > maxBody:
		http.Error(w, fmt.Sprintf("that is more than %d KiB; shorten it", maxBody>>10), http.StatusBadRequest)
		return api.Response{}, false
	case len(args) > 0 && !json.Valid(args):
		http.Error(w, "the request must be JSON", http.StatusBadRequest)
		return api.Response{}, false
	}
	response, err := e.client(r.Context(), api.Request{Op: e.op, Args: args})
	if err != nil {
		http.Error(w, err.Error(), http.StatusUnprocessableEntity)
		return api.Response{}, false
	}
	w.Header().Set("Content-Type", "application/json")
	return response, true
}
