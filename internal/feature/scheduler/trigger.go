package scheduler

import (
	"errors"

	"github.com/vigil/vigil/pkg/config"
	"github.com/vigil/vigil/pkg/heartbeat"
)

// checkTrigger says why an order's select or on cannot work under a config.
func checkTrigger(_ *config.Config, options heartbeat.Options) error {
	if options.On != "" || options.Select != "" {
		return errors.New(`"on" and "select" are not supported; leave them out`)
	}
	return nil
}
