package app

import (
	"context"
	"net/http"
	"sync"
	"testing"

	"go.uber.org/zap"
)

type emptyService struct{}

func (emptyService) Server(context.Context) (*http.Server, int) {
	return &http.Server{Handler: http.NotFoundHandler(), ReadHeaderTimeout: shutdownGrace}, 1
}

func TestAPortHasAProblemUntilItIsOpen(t *testing.T) {
	reports := make(chan error, 1)
	p := &Port{
		Address: "127.0.0.1:0",
		Service: emptyService{},
		Log:     zap.NewNop(),
		Report:  func(problem error) { reports <- problem },
	}
	if p.Problem() == nil {
		t.Error("a port that nothing has opened has no problem")
	}
	var serving sync.WaitGroup
	t.Cleanup(serving.Wait)
	serving.Go(func() { p.Serve(t.Context()) })
	if reported := <-reports; reported != nil || p.Problem() != nil {
		t.Errorf("an open port reported %v, and has the problem %v", reported, p.Problem())
	}
}
