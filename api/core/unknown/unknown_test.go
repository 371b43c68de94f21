package unknown

import (
	"slices"
	"strings"
	"testing"
)

func TestAFieldAfterAHundredBlankOnesIsFound(t *testing.T) {
	var into struct {
		Items []struct{} `json:"items"`
	}
	found, err := Unmarshal([]byte(`{"items": [`+strings.Repeat(`{"blank": {}}, `, 250)+`{"real": 1}]}`), &into)
	if got := found.Paths(); err != nil || !slices.Equal(got, []string{"items[250].real"}) {
		t.Errorf("got %v, %v", got, err)
	}
}
