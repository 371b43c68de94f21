package helm

import (
	"errors"
	"testing"

	"mizzen.dev/mizzen/internal/process/panics"
)

func TestAPanicInADownloadIsItsError(t *testing.T) {
	entry, _ := new(cache[archive]).find(digest{}, nil, func() (archive, error) { panic("a fault") })
	<-entry.done
	if !errors.Is(entry.err, panics.ErrPanicked) {
		t.Errorf("the download ended with %v", entry.err)
	}
}
