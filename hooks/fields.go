package hooks

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/rest"
	"k8s.io/klog/v2"
	"k8s.io/utils/ptr"
)

var compressionFields = []string{"spec.compression.type", "spec.compression.data"}

// FieldsKept checks that the CRDs keep the fields that Mizzen stores.
//
// Where it may not read CRDs it reads the server's OpenAPI document, which is open to every account by default.
// If that is closed too, it warns and passes: not knowing is no reason to stay down.
type FieldsKept struct {
	// API makes requests by absolute path, as a discovery client's RESTClient does.
	API rest.Interface
	// CompressRevisions and CompressTrackers say which kinds are to be written compressed.
	CompressRevisions, CompressTrackers bool
}

// Name implements PreStart.
func (FieldsKept) Name() string { return "the CRDs' schemas" }

// Run implements PreStart.
func (h FieldsKept) Run(ctx context.Context) error {
	kinds := []kind{applications, revisions, trackers}
	shapes, err := shapesFromCRDs(ctx, h.API, kinds)
	if apierrors.IsForbidden(err) {
		shapes, err = shapesFromOpenAPI(ctx, h.API, kinds)
		if err != nil {
			klog.Warningf("The CRDs' schemas are not checked: this account may not get customresourcedefinitions, and OpenAPI failed too: %v", err)
			return nil
		}
	}
	if err != nil {
		return err
	}
	faults := slices.Concat(
		shapes[applications.name].faults(applications, false),
		shapes[revisions.name].faults(revisions, h.CompressRevisions),
		shapes[trackers.name].faults(trackers, h.CompressTrackers))
	if len(faults) > 0 {
		return errors.New(strings.Join(append(faults, installCRDs), "; "))
	}
	return nil
}

// shape is what the API server stores of one kind: its schema, and whether it has the status subresource.
type shape struct {
	schema    *apiextensionsv1.JSONSchemaProps
	hasStatus bool
}

func (s shape) faults(k kind, compressed bool) []string {
	var faults []string
	if k.writesStatus && !s.hasStatus {
		faults = append(faults, k.crdName()+" lacks the status subresource")
	}
	if dropped := s.dropped(k.fields); dropped != "" {
		faults = append(faults, fmt.Sprintf("%s would drop %s", k.crdName(), dropped))
	}
	if dropped := s.dropped(compressionFields); compressed && dropped != "" {
		faults = append(faults, fmt.Sprintf("%s would drop %s (needed by the feature gates Zstd%s and Gzip%[3]s)", k.crdName(), dropped, k.name))
	}
	return faults
}

func (s shape) dropped(fields []string) string {
	return strings.Join(slices.DeleteFunc(slices.Clone(fields), func(path string) bool {
		return keeps(s.schema, strings.Split(path, "."))
	}), ", ")
}

// keeps reports whether a field survives the API server's pruning. A nil schema prunes nothing.
func keeps(schema *apiextensionsv1.JSONSchemaProps, path []string) bool {
	if schema == nil || len(path) == 0 {
		return true
	}
	if field, declared := schema.Properties[path[0]]; declared {
		return keeps(&field, path[1:])
	}
	switch {
	case schema.Items != nil:
		return keeps(schema.Items.Schema, path)
	case schema.AdditionalProperties != nil && schema.AdditionalProperties.Schema != nil:
		return keeps(schema.AdditionalProperties.Schema, path)
	default:
		return ptr.Deref(schema.XPreserveUnknownFields, false)
	}
}
