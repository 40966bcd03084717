package endpoint

import (
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/vigil/vigil/internal/config"
	"github.com/vigil/vigil/internal/text/clip"
)

const maxConnections = 128

// Server returns the endpoint's server, and how many connections it takes at once. Its requests end with ctx.
func (c *Channel) Server(ctx context.Context) (_ *http.Server, connections int) {
	return &http.Server{
		Handler:           c,
		BaseContext:       func(net.Listener) context.Context { return ctx },
		MaxHeaderBytes:    32 << 10,
		ReadHeaderTimeout: 5 * time.Second,
		ReadTimeout:       2 * time.Minute,
		IdleTimeout:       time.Minute,
	}, maxConnections
}

// ServeHTTP checks the key before it reads anything else. It reads the config anew, and so follows a change of key.
func (c *Channel) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	out := &response{w: w}
	var err error
	id, isModel := strings.CutPrefix(r.URL.Path, "/v1/models/")
	// An app that runs in a browser may be at any origin. It needs the key, which a browser never adds by itself.
	w.Header().Set("Access-Control-Allow-Origin", "*")
	w.Header().Set("Access-Control-Expose-Headers", "X-Should-Retry")
	switch route := r.Method + " " + r.URL.Path; {
	case r.Method == http.MethodOptions:
		w.Header().Set("Access-Control-Allow-Headers", "Authorization, *")
		w.WriteHeader(http.StatusNoContent)
	case !c.hasKey(r):
		w.Header().Set("WWW-Authenticate", "Bearer")
		w.Header().Set("Connection", "close")
		err = refuse(http.StatusUnauthorized, "invalid_api_key",
			"The API key is wrong or missing. Give api.key from Vigil's config.json as the bearer token.")
	case route == "POST /v1/chat/completions":
		err = c.complete(out, r)
	case route == "GET /v1/models":
		err = out.json(http.StatusOK, modelList{Object: "list", Data: c.models()})
	case r.Method == http.MethodGet && isModel:
		var found modelEntry
		if found, err = c.model(id); err == nil {
			err = out.json(http.StatusOK, found)
		}
	default:
		err = refuse(http.StatusNotFound, "unknown_url",
			"There is no %s. Vigil answers GET /v1/models and POST /v1/chat/completions.", clip.Line(route, 100))
	}
	if err != nil {
		out.fail(c.explain(err))
	}
}

func (c *Channel) hasKey(r *http.Request) bool {
	key := c.config().API.Key
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	given, wanted := sha256.Sum256([]byte(strings.TrimSpace(token))), sha256.Sum256([]byte(key))
	return key != "" && strings.EqualFold(scheme, "Bearer") && subtle.ConstantTimeCompare(given[:], wanted[:]) == 1
}

func (c *Channel) complete(out *response, r *http.Request) error {
	req, err := readRequest(out.w, r)
	if err != nil {
		return err
	}
	if _, err := c.model(req.Model); err != nil {
		return err
	}
	out.answers(req)
	if req.Model == config.PlainModel || c.isChore(req) {
		return c.answerPlainly(r.Context(), req, out)
	}
	return c.converse(r.Context(), req, out)
}

type modelList struct {
	Object string       `json:"object"`
	Data   []modelEntry `json:"data"`
}

type modelEntry struct {
	ID      string `json:"id"`
	Object  string `json:"object"`
	Created int64  `json:"created"`
	OwnedBy string `json:"owned_by"`
}

// models begins with the default agent, since clients choose the first.
func (c *Channel) models() (models []modelEntry) {
	cfg := c.config()
	ids := []string{cfg.DefaultAgent().ID}
	for _, agent := range cfg.Agents.Entries {
		if agent.ID != ids[0] {
			ids = append(ids, agent.ID)
		}
	}
	for _, id := range append(ids, config.PlainModel) {
		models = append(models, modelEntry{ID: id, Object: "model", OwnedBy: "vigil"})
	}
	return models
}

func (c *Channel) model(id string) (modelEntry, error) {
	models := c.models()
	if i := slices.IndexFunc(models, func(m modelEntry) bool { return m.ID == id }); i >= 0 {
		return models[i], nil
	}
	var ids []string
	for _, m := range models {
		ids = append(ids, m.ID)
	}
	return modelEntry{}, refuse(http.StatusNotFound, "model_not_found",
		"There is no model %q. Choose one of: %s.", clip.Line(id, 100), strings.Join(ids, ", "))
}

// apiError is an error as OpenAI writes it.
type apiError struct {
	status  int
	Message string `json:"message"`
	Type    string `json:"type"`
	// Param is always null.
	Param json.RawMessage `json:"param"`
	Code  string          `json:"code"`
}

func (e *apiError) Error() string { return e.Message }

func refuse(status int, code, format string, args ...any) *apiError {
	e := &apiError{status: status, Message: fmt.Sprintf(format, args...), Type: "invalid_request_error", Code: code}
	switch {
	case status == http.StatusTooManyRequests:
		e.Type = "rate_limit_error"
	case status >= http.StatusInternalServerError:
		e.Type = "server_error"
	}
	return e
}

// explain gives any error OpenAI's shape, without secrets.
func (c *Channel) explain(err error) *apiError {
	e, known := errors.AsType[*apiError](err)
	switch {
	case known:
	case errors.Is(err, context.Canceled):
		e = refuse(http.StatusServiceUnavailable, "stopping",
			"The endpoint is stopping. The answer will go to your usual chat with Vigil.")
	default:
		e = refuse(http.StatusInternalServerError, "internal_error", "%v", err)
	}
	e.Message = c.Secrets.Mask(e.Message)
	return e
}
