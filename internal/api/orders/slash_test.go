package orders

import (
	"encoding/json"
	"strings"
	"testing"
)

func TestChangeTakesEachOptionOfAnOrderUnderCronsName(t *testing.T) {
	for field := range strings.FieldsSeq("message prompt at repeat timezone until watch select on model") {
		r, err := Change("bins", field, "new")
		sent, _ := json.Marshal(r)
		if err != nil || !strings.Contains(string(sent), `"`+field+`":"new"`) {
			t.Errorf("changing %s gives %s, %v", field, sent, err)
		}
	}
	if _, err := Change("bins", "colour", "new"); err == nil {
		t.Error("an unknown field is taken")
	}
}
