package webhook

import (
	"bytes"
	"context"
	"encoding/json"

	"github.com/tidwall/gjson"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/internal/plan/support"
)

// anyObject is an object of a kind for which Mizzen has no type.
type anyObject struct {
	Metadata metav1.ObjectMeta `json:"metadata"`
	Spec     json.RawMessage   `json:"spec"`
}

func changesAnySpec(r request[anyObject]) bool {
	return r.old == nil || r.old.Metadata.DeletionTimestamp == nil && !bytes.Equal(r.object.Spec, r.old.Spec)
}

// refuseKind is for a kind that nothing here acts on. The metadata of an existing object stays writable, so that it can be deleted.
func (a *admitter) refuseKind(kind string) func(context.Context, request[anyObject], *result) error {
	installation := support.Installation{SystemNamespace: a.SystemNamespace, DenyListType: a.DenyListType}
	return func(_ context.Context, r request[anyObject], v *result) error {
		switch {
		case !changesAnySpec(r):
		case installation.Ships(kind, &r.object.Metadata):
			v.warn(specPath, "the kind %s is not supported, so %s has no effect", kind, r.object.Metadata.Name)
		default:
			v.refuse(specPath, "the kind %s is not supported, so this would have no effect", kind)
		}
		return nil
	}
}

func refuseRestrictedPackage(_ context.Context, r request[anyObject], v *result) error {
	if changesAnySpec(r) && len(gjson.GetBytes(r.object.Spec, "restrictions").Map()) > 0 {
		v.refuse(specPath.Child("restrictions"), "the restrictions of a Package are not supported, so every template could import it")
	}
	return nil
}

// refuseFindings refuses those in the request's own object, and reports whether there were none.
func (v *result) refuseFindings(findings []support.Finding) (isSupported bool) {
	for _, finding := range findings {
		v.refuse(field.NewPath(finding.Path), "%s", finding.Problem)
	}
	return len(findings) == 0
}

// checkSupport also looks at an unchanged spec when the annotation turns its text into expressions.
func (a *admitter) checkSupport(r applicationRequest, v *result) (isSupported bool) {
	optsIn := support.AsksForExpressions(r.object) && (r.old == nil || !support.AsksForExpressions(r.old))
	if !optsIn && !changesSpec(r) {
		return true
	}
	if warning := a.Support.Warning(r.object); warning != "" {
		v.warn(annotationsPath, "%s", warning)
	}
	return v.refuseFindings(a.Support.InApplication(r.object))
}

// supportsDefinitions refuses each mention of a definition that is not supported, and reports whether there was none.
func (r *review) supportsDefinitions(defs *v1beta1.Definitions, v *result) bool {
	before := len(v.problems)
	for _, m := range r.mentions() {
		if definition := definitionOf(defs, m.definitionType); definition != nil {
			for _, finding := range support.ThroughDefinition(definition) {
				v.refuse(m.path, "%s", finding)
			}
		}
	}
	return len(v.problems) == before
}

// checkDefinitionSupport reports whether the definition's template is worth checking.
func checkDefinitionSupport(definition client.Object, v *result) bool {
	findings := support.InDefinition(definition)
	for _, finding := range findings {
		if finding.Tolerated {
			v.warn(field.NewPath(finding.Path), "%s, so no Application can use %s", finding.Problem, definition.GetName())
		} else {
			v.refuse(field.NewPath(finding.Path), "%s", finding.Problem)
		}
	}
	return len(findings) == 0
}
