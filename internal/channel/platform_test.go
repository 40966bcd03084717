package channel

import (
	"reflect"
	"testing"

	"github.com/vigil/vigil/internal/config"
)

func TestEachPlatformHasItsKeyInTheConfig(t *testing.T) {
	var channels config.Channels
	for _, p := range All {
		channels.Set(p.Name, config.Channel{Token: p.Name})
	}
	found := 0
	for name, settings := range channels.All() {
		if found++; settings.Token != Named(name).Name {
			t.Errorf("%s has the settings of %s", name, settings.Token)
		}
	}
	if keys := reflect.TypeFor[config.Channels]().NumField(); found != len(All) || found != keys {
		t.Errorf("%d of %d platforms match the %d keys", found, len(All), keys)
	}
}
