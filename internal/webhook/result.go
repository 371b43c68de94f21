package webhook

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"gomodules.xyz/jsonpatch/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"mizzen.dev/mizzen/internal/cue/cueeval"
)

// maxLines bounds the problems, and the warnings, of one answer.
const maxLines = 25

var (
	specPath        = field.NewPath("spec")
	annotationsPath = field.NewPath("metadata", "annotations")
)

// result collects the answer to one request. Any problem refuses it.
type result struct {
	problems, warnings []metav1.StatusCause
	patches            []jsonpatch.Operation
	// added has the sections of metadata that a patch has created.
	added []string
}

func (v *result) refuse(path *field.Path, format string, args ...any) {
	v.problems = append(v.problems, cause(path, fmt.Sprintf(format, args...)))
}

func (v *result) warn(path *field.Path, format string, args ...any) {
	v.warnings = append(v.warnings, cause(path, fmt.Sprintf(format, args...)))
}

func cause(path *field.Path, message string) metav1.StatusCause {
	return metav1.StatusCause{Type: metav1.CauseTypeFieldValueInvalid, Field: path.String(), Message: oneLine.Replace(message)}
}

var oneLine = strings.NewReplacer("\n", " ", "\r", " ", "\t", " ")

func (v *result) isClean() bool { return len(v.problems)+len(v.warnings) == 0 }

func (v *result) add(other *result) {
	v.problems, v.warnings = append(v.problems, other.problems...), append(v.warnings, other.warnings...)
}

// warnIfSlow turns an evaluation that outlasts the request into a warning, and returns any other error.
func (v *result) warnIfSlow(evaluation context.Context, path *field.Path, err error) error {
	if _, slow := errors.AsType[*cueeval.SlowError](err); slow || err != nil && evaluation.Err() != nil {
		v.warn(path, "evaluation is too slow for admission, so checking stopped here; any mistake will show in the status")
		return nil
	}
	return err
}

// set adds or replaces the value at a JSON pointer.
func (v *result) set(pointer string, value any) {
	v.patches = append(v.patches, jsonpatch.NewOperation("add", pointer, value))
}

// setMetadata patches the labels or annotations from held, their current values, to have each wanted value. An empty value
// removes its key.
func (v *result) setMetadata(section string, held, wanted map[string]string) {
	exists := len(held) > 0 || slices.Contains(v.added, section)
	for key, value := range wanted {
		pointer := "/metadata/" + section + "/" + strings.ReplaceAll(key, "/", "~1")
		switch {
		case held[key] == value:
		case value == "":
			v.patches = append(v.patches, jsonpatch.NewOperation("remove", pointer, nil))
		case exists:
			v.set(pointer, value)
		default:
			v.set("/metadata/"+section, map[string]string{key: value})
			exists, v.added = true, append(v.added, section)
		}
	}
}

// setAnnotations is setMetadata for a check after which another may look at the object. It changes the object too.
func (v *result) setAnnotations(object *metav1.ObjectMeta, wanted map[string]string) {
	if len(object.Annotations) > 0 {
		v.added = append(v.added, "annotations") // it stays, even if it loses its last key
	}
	v.setMetadata("annotations", object.Annotations, wanted)
	for key, value := range wanted {
		delete(object.Annotations, key)
		if value != "" {
			metav1.SetMetaDataAnnotation(object, key, value)
		}
	}
}

// response gives problems both as causes, which kubectl prints, and as the message, which other clients do.
func (v *result) response(in admission.Request) admission.Response {
	warnings := lines(shorten(v.warnings))
	if len(v.problems) == 0 {
		return admission.Patched("", v.patches...).WithWarnings(warnings...)
	}
	problems := shorten(v.problems)
	response := admission.Denied("").WithWarnings(warnings...)
	response.Result = &metav1.Status{
		Code: http.StatusUnprocessableEntity, Reason: metav1.StatusReasonInvalid, Message: strings.Join(lines(problems), "\n"),
		Details: &metav1.StatusDetails{Group: in.Kind.Group, Kind: in.Kind.Kind, Name: in.Name, Causes: problems},
	}
	return response
}

func shorten(causes []metav1.StatusCause) []metav1.StatusCause {
	if len(causes) <= maxLines {
		return causes
	}
	return append(causes[:maxLines], cause(specPath, fmt.Sprintf("and %d more", len(causes)-maxLines)))
}

func lines(causes []metav1.StatusCause) []string {
	var texts []string
	for _, c := range causes {
		texts = append(texts, c.Field+": "+c.Message)
	}
	return texts
}
