package api

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/vigil/vigil/internal/access"
	"github.com/vigil/vigil/internal/channel/inbox"
	"github.com/vigil/vigil/internal/config"
	"github.com/vigil/vigil/internal/store"
)

// Who says who may call an operation.
type Who int

// The zero value is the narrowest.
const (
	// PrivateOwner is an owner where nobody else is reading.
	PrivateOwner Who = iota
	Owner
	// Anyone is everybody who is let in. The operation itself keeps them to what is theirs.
	Anyone
)

var errNotOwner = errors.New("only an owner can do that")

func (w Who) check(caller access.Identity) error {
	switch {
	case w != Anyone && !caller.Owner:
		return errNotOwner
	case w == PrivateOwner && caller.Group:
		return errors.New("ask me that in a private chat")
	}
	return nil
}

// Mode says what an operation does to the store.
type Mode int

const (
	// Writes runs inside a write, so that its effects and its answer are stored together. It must be quick.
	// An error undoes its effects.
	Writes Mode = iota
	// Reads changes nothing. It gets a store.View, and may take its time.
	Reads
	// Probes gets a store.View too, but waits for something outside, such as a model.
	Probes
)

// Info is the part of an operation's declaration that does not depend on its types.
type Info struct {
	Name string
	Who  Who
	Mode Mode
}

// Op declares an operation that takes a Req and gives a Res. Both travel as JSON.
type Op[Req, Res any] struct {
	Info
	// Words, if set, puts a result in words, for a chat or a terminal.
	Words func(Call, Res) Words
}

// Words is a result as a person reads it.
type Words = inbox.Answer

// Declare returns an operation. words is nil for one whose result only programs read.
func Declare[Req, Res any](name string, who Who, mode Mode, words func(Call, Res) Words) Op[Req, Res] {
	return Op[Req, Res]{Info{name, who, mode}, words}
}

// None is the request or result that holds nothing.
type None struct{}

// ByID is the request that names one thing.
type ByID struct {
	ID string `json:"id"`
}

// Message is the result that is only a sentence. It travels as the Response's Text, where secrets are masked.
type Message struct {
	Text string `json:"-"`
}

// Say returns a Message, along with the error that it is given.
func Say(text string, err error) (Message, error) { return Message{text}, err }

// Said is the Words of an operation whose result is a Message.
func Said(_ Call, m Message) Words { return Words{Text: m.Text} }

// Call is the setting of one use of an operation.
type Call struct {
	Tx     *store.Tx
	Config *config.Config
	Caller access.Identity
}

// Request names an operation, and holds its request.
type Request struct {
	Op   string          `json:"op"`
	Args json.RawMessage `json:"args,omitempty"`
}

// With returns the Request to run the operation on req.
func (op Op[Req, Res]) With(req Req) Request {
	args, _ := json.Marshal(req) // Requests are plain data.
	return Request{Op: op.Name, Args: args}
}

// Response is a result as it travels: in words, and as the JSON of its type.
type Response struct {
	Text string          `json:"text,omitempty"`
	Data json.RawMessage `json:"data,omitempty"`
}

// Client carries a request to Vigil, as the owner at this machine.
type Client func(context.Context, Request) (Response, error)

// Call runs the operation through a client, and returns its typed result.
func (op Op[Req, Res]) Call(ctx context.Context, client Client, req Req) (res Res, err error) {
	response, err := client(ctx, op.With(req))
	if err == nil {
		err = json.Unmarshal(response.Data, &res)
	}
	return res, err
}

// Read is the reverse of With. No arguments are an empty request.
func (op Op[Req, Res]) Read(args json.RawMessage) (req Req, err error) {
	if len(args) == 0 {
		return req, nil
	}
	if req, err = Decode[Req](args); err != nil {
		return req, fmt.Errorf("the request for %q is malformed: %w", op.Name, err)
	}
	return req, nil
}

// Decode reads a request. It refuses a field that the type lacks, which is more likely a mistake than a wish.
func Decode[Req any](data []byte) (req Req, err error) {
	if !json.Valid(data) {
		return req, errors.New("it is not JSON")
	}
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	err = decoder.Decode(&req)
	return req, err
}
