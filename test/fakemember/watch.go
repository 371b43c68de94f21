package fakemember

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/utils/ptr"
)

// watch returns an error only before its answer has begun.
func (m *Member) watch(ctx context.Context, w http.ResponseWriter, selected selection, options metav1.ListOptions) error {
	if options.TimeoutSeconds != nil {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, time.Duration(*options.TimeoutSeconds)*time.Second)
		defer cancel()
	}
	initial, position, err := m.beginWatch(selected, options)
	if err != nil {
		return err
	}
	writeJSON(w, http.StatusOK, nil)
	for _, object := range initial {
		writeEvent(w, watch.Added, object.json)
	}
	if isStreamingList := ptr.Deref(options.SendInitialEvents, false); isStreamingList && options.AllowWatchBookmarks {
		writeEvent(w, watch.Bookmark, endOfInitialEvents(selected.resource, position))
	}
	for m.awaitRecovery(ctx) {
		changes, next, err := m.store.changesAfter(selected.resource, position)
		if err != nil {
			writeEvent(w, watch.Error, encodeStatus(statusOf(err)))
			break
		}
		for _, c := range changes {
			writeChange(w, selected, c)
			position = c.version
		}
		w.(http.Flusher).Flush()
		select {
		case <-next:
		case <-ctx.Done():
		}
	}
	return nil
}

// beginWatch returns the objects that a watch is sent first, and the version after which it is sent changes.
func (m *Member) beginWatch(selected selection, options metav1.ListOptions) (initial []*stored, position int64, err error) {
	hasVersion := options.ResourceVersion != "" && options.ResourceVersion != "0"
	initial, position = m.store.list(selected)
	switch {
	case ptr.Deref(options.SendInitialEvents, !hasVersion):
		return initial, position, nil
	case !hasVersion:
		return nil, position, nil
	}
	position, err = strconv.ParseInt(options.ResourceVersion, 10, 64)
	if err != nil {
		return nil, 0, apierrors.NewBadRequest("resourceVersion: " + err.Error())
	}
	return nil, position, nil
}

func endOfInitialEvents(r *resource, version int64) []byte {
	return fmt.Appendf(nil, `{"kind":%q,"apiVersion":%q,"metadata":{"resourceVersion":"%d","annotations":{%q:"true"}}}`,
		r.kind.Kind, r.GroupVersion(), version, metav1.InitialEventsAnnotationKey)
}

// writeChange tells of an object that enters or leaves the selection as if it were added or deleted.
func writeChange(w io.Writer, selected selection, c change) {
	switch was, is := selected.matches(c.before), !c.deleted && selected.matches(c.after); {
	case was && is:
		writeEvent(w, watch.Modified, c.after.json)
	case is:
		writeEvent(w, watch.Added, c.after.json)
	case was:
		last, err := lastSelected(selected.resource, c)
		if err != nil {
			writeEvent(w, watch.Error, encodeStatus(statusOf(err)))
			return
		}
		writeEvent(w, watch.Deleted, last.json)
	}
}

// lastSelected returns an object as it was before a change, with the version of that change.
func lastSelected(r *resource, c change) (*stored, error) {
	object, err := r.decode(c.before.json)
	if err != nil {
		return nil, err
	}
	object.SetResourceVersion(strconv.FormatInt(c.version, 10))
	return encode(object)
}

func writeEvent(w io.Writer, eventType watch.EventType, object []byte) {
	fmt.Fprintf(w, "{\"type\":%q,\"object\":%s}\n", eventType, object)
}
