package doctor_test

import (
	"net"
	"testing"

	"github.com/vigil/vigil/internal/testkit/porttest"
)

func TestTheEndpointIsDescribedAndTakenPortsAreNamed(t *testing.T) {
	const key = "0123456789abcdef01234567"
	address := porttest.Reserve(t)
	other, err := net.Listen("tcp", address)
	if err != nil {
		t.Fatal(err)
	}
	defer other.Close()
	h := newHome(t)
	h.config["dashboard"] = object{"listen": address}
	wantFinding(t, h.examine(), "PROBLEM dashboard", "change dashboard.listen")
	delete(h.config, "dashboard")
	h.config["api"] = object{"key": key, "listen": address}
	wantFinding(t, h.examine(), "PROBLEM api", "free the port, or change api.listen")
	other.Close()
	wantFinding(t, h.examine(), "ok api", "the base URL http://"+address+"/v1 and the model main")
	_, port, _ := net.SplitHostPort(address)
	h.config["api"] = object{"key": key, "listen": ":" + port}
	wantFinding(t, h.examine(), "note api", "unencrypted")
	h.config["api"] = object{"key": "hunter2"}
	wantFinding(t, h.examine(), "PROBLEM config", "api.key")
}
