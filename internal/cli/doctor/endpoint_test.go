package doctor_test

import "testing"

func TestTheEndpointIsDescribed(t *testing.T) {
	h := newHome(t)
	h.config["api"] = object{"key": "0123456789abcdef01234567"}
	wantFinding(t, h.examine(), "ok api", "the base URL http://127.0.0.1:8790/v1 and the model main")
	h.config["api"] = object{"key": "0123456789abcdef01234567", "listen": ":8790"}
	wantFinding(t, h.examine(), "note api", "unencrypted")
	h.config["api"] = object{"key": "hunter2"}
	wantFinding(t, h.examine(), "PROBLEM config", "api.key")
}
