package apply

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	structuralschema "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/pruning"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apiserver/pkg/endpoints/request"

	"mizzen.dev/mizzen/internal/kube/cluster"
	"mizzen.dev/mizzen/internal/kube/fields"
	"mizzen.dev/mizzen/internal/kube/live"
)

const (
	// schemaDelay is how long an API server may take to follow a change of a CRD.
	schemaDelay    = 10 * time.Second
	rememberedCRDs = 1024
)

// ErrSchemaPending is how Inspect asks to be called again soon: the server still drops a field that a CRD may just have gained.
var ErrSchemaPending = errors.New("the API server may not have taken up the CRD yet")

// CRDFor returns the CRD of an object whose fields the server has pruned, so that a change of it can be waited for. It returns nil for
// any other object, without a request, and if the CRD cannot be read.
func (a *Applier) CRDFor(ctx context.Context, ref live.Ref) (live.Ref, *live.Object) {
	current, _ := a.cluster.Peek(ctx, ref)
	if current == nil || current.Dropped == "" || !strings.Contains(ref.Group, ".") {
		return live.Ref{}, nil
	}
	crd, err := a.cluster.CRDOf(ref)
	if err != nil {
		return live.Ref{}, nil
	}
	// The schema is public, in the server's OpenAPI documents, so the controller may read it for a tenant.
	object, _ := a.cluster.Fetch(cluster.AsController(request.WithUser(ctx, nil)), crd)
	return crd, object
}

// isRecent reports whether this version of a CRD was first asked about so lately that the server may not have taken it up.
func (a *Applier) isRecent(crd *live.Object) bool {
	key := string(crd.UID) + "/" + crd.ResourceVersion
	if since, known := a.crdsSeen.Get(key); known {
		return time.Since(since.(time.Time)) < schemaDelay
	}
	a.crdsSeen.Add(key, time.Now())
	return true
}

// gainedFields returns the paths that the server has dropped, although the manifest's CRD does not prune them. It may have gained
// them since. But admission, a conversion or the rules for metadata may be what drops them, so only a dry run can tell.
func gainedFields(change *Change, content *unstructured.Unstructured, history fields.History) ([]string, error) {
	pruned := change.current.DroppedFields()
	if len(pruned) == 0 || change.Manifest.CRD == nil {
		return nil, nil
	}
	structural, err := schemaOf(change.Manifest.CRD, change.Manifest.Ref.Version)
	if structural == nil || err != nil {
		return nil, err
	}
	kept := change.body.DeepCopy().Object
	pruning.Prune(kept, structural, true)
	lacking := fields.Drift(kept, content.Object, history)
	return slices.DeleteFunc(pruned, func(path string) bool { return !slices.Contains(lacking, path) }), nil
}

// schemaOf returns nil if the CRD lacks that version.
func schemaOf(object *live.Object, version string) (*structuralschema.Structural, error) {
	var crd apiextensionsv1.CustomResourceDefinition
	if err := json.Unmarshal(object.JSON, &crd); err != nil {
		return nil, fmt.Errorf("reading its CRD: %w", err)
	}
	for _, served := range crd.Spec.Versions {
		if served.Name != version || served.Schema == nil || served.Schema.OpenAPIV3Schema == nil {
			continue
		}
		var properties apiextensions.JSONSchemaProps
		if err := apiextensionsv1.Convert_v1_JSONSchemaProps_To_apiextensions_JSONSchemaProps(served.Schema.OpenAPIV3Schema, &properties, nil); err != nil {
			return nil, fmt.Errorf("reading its CRD: %w", err)
		}
		return structuralschema.NewStructural(&properties)
	}
	return nil, nil
}
