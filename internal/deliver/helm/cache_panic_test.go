package helm

import (
	"errors"
	"testing"
	"time"

	"mizzen.dev/mizzen/internal/process/panics"
)

func TestAPanicInADownloadIsItsError(t *testing.T) {
	entry, _ := new(cache).find(digest{}, time.Minute, func() ([]byte, error) { panic("a fault") })
	<-entry.done
	if !errors.Is(entry.err, panics.ErrPanicked) {
		t.Errorf("the download ended with %v", entry.err)
	}
}
