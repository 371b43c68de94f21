package components

import (
	"testing"
	"time"
)

func TestWhatARestartAsksFor(t *testing.T) {
	now := time.Date(2030, 1, 31, 2, 0, 0, 0, time.UTC)
	for params, want := range map[restartParams]string{
		{At: "2031-01-01T00:00:00+01:00"}: "2031-01-01T00:00:00+01:00",
		{After: "90s"}:                    "2030-01-31T02:01:30Z",
		{Every: "86400s"}:                 "86400s",
	} {
		if got, err := params.annotation(now); got != want || err != nil {
			t.Errorf("%+v gives %q and %v, want %q", params, got, err, want)
		}
	}
	for _, params := range []restartParams{{}, {After: "1s", Every: "1s"}, {At: "2031-13-01T00:00:00Z"}, {After: "soon"}, {Every: "0s"}, {Every: "true"}} {
		if got, err := params.annotation(now); err == nil {
			t.Errorf("%+v is accepted as %q", params, got)
		}
	}
}
