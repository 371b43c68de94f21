package catalog

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"

	"mizzen.dev/mizzen/internal/kube/egress"
	"mizzen.dev/mizzen/internal/kube/manifests"
	"mizzen.dev/mizzen/internal/plan/revision"
)

// downloadTimeout bounds one file, for which a reconcile worker waits.
const downloadTimeout = 10 * time.Second

// download returns the manifests of a file. Its errors name only the host, since paths and queries often hold tokens.
func download(ctx context.Context, address string, limit int64) ([]*unstructured.Unstructured, error) {
	parsed, err := url.Parse(address)
	if err != nil || parsed.Host == "" || parsed.Scheme != "http" && parsed.Scheme != "https" {
		return nil, &SourceError{errors.New("the URL must be valid, and start with http:// or https://")}
	}
	data, err := get(ctx, address, limit)
	if err != nil {
		return nil, fmt.Errorf("GET from %s: %w", parsed.Host, err)
	}
	documents, faults := manifests.File{Name: "the file from " + parsed.Host, Data: data}.Parse()
	if len(faults) > 0 && bytes.Contains(data, []byte("Secret")) {
		return nil, fmt.Errorf("%s: not a valid manifest (details are withheld, since the file may hold a Secret)", faults[0].Position)
	}
	if len(faults) > 0 {
		return nil, faults[0]
	}
	// An empty reply must not be taken as a request to delete all the objects that the file had.
	if len(documents) == 0 {
		return nil, fmt.Errorf("the file from %s holds no objects", parsed.Host)
	}
	objects := make([]*unstructured.Unstructured, len(documents))
	for i, document := range documents {
		objects[i] = &unstructured.Unstructured{Object: document.Object}
		annotations, _, err := unstructured.NestedNullCoercingStringMap(document.Object, "metadata", "annotations")
		if err != nil {
			return nil, fmt.Errorf("%s: annotations must be strings", document.At("metadata.annotations"))
		}
		objects[i].SetAnnotations(labels.Merge(annotations, labels.Set{revision.AnnotationURL: address}))
	}
	return objects, nil
}

func get(ctx context.Context, address string, limit int64) (data []byte, err error) {
	ctx, cancel := context.WithTimeoutCause(ctx, downloadTimeout, fmt.Errorf("no whole reply within %s", downloadTimeout))
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, err
	}
	response, err := (&http.Client{Transport: queryHider{egress.DefaultTransport}}).Do(request)
	if err != nil {
		return nil, errors.Unwrap(err) // without the URL
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("the reply has status %d", response.StatusCode)
	}
	data, err = io.ReadAll(io.LimitReader(response.Body, limit+1))
	if int64(len(data)) > limit {
		return nil, fmt.Errorf("the reply is over the limit of %d bytes (--max-http-reply-bytes)", limit)
	}
	return data, err
}

// queryHider keeps a URL's query out of the two places where net/http would put it when it follows a redirect.
type queryHider struct{ next http.RoundTripper }

func (t queryHider) RoundTrip(request *http.Request) (*http.Response, error) {
	request = request.Clone(request.Context())
	request.Header.Del("Referer")
	response, err := t.next.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	if _, invalid := request.URL.Parse(response.Header.Get("Location")); invalid != nil {
		response.Header.Del("Location") // the client's error would quote it, and now gives the status
	}
	return response, nil
}
