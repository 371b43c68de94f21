package live

import (
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"mizzen.dev/mizzen/api/oam"
)

// What Helm writes on the objects of a release.
const (
	AnnotationReleaseName      = "meta.helm.sh/release-name"
	AnnotationReleaseNamespace = "meta.helm.sh/release-namespace"
	AnnotationResourcePolicy   = "helm.sh/resource-policy"
	annotationHook             = "helm.sh/hook"
	KeepPolicy                 = "keep"
	ReleaseSecretType          = "helm.sh/release.v1"
)

// AnnotationReleaseState is on the record of a release that is pending or has failed, and says why.
const AnnotationReleaseState = oam.MizzenDomain + "/helm-state"

// HelmMarks is what an object says of the Helm release that it is part of.
type HelmMarks struct {
	// Release is empty for an object of no release. A record is part of its own.
	Release types.NamespacedName
	// Keep says that the object outlives its release.
	Keep bool
	// Hook says that the object is a hook's. Helm names no release on those.
	Hook bool
	// Unfinished is the state of a record that is not deployed.
	Unfinished string
}

// HelmMarksOf reads an object or a manifest.
func HelmMarksOf(object *unstructured.Unstructured) HelmMarks {
	return helmMarks(object.Object["type"] == ReleaseSecretType, object.GetNamespace(), lookupIn(object.GetLabels()), lookupIn(object.GetAnnotations()))
}

func helmMarks(isRecord bool, namespace string, label, annotation lookup) HelmMarks {
	if isRecord {
		return HelmMarks{Release: types.NamespacedName{Namespace: namespace, Name: label("name")}, Unfinished: annotation(AnnotationReleaseState)}
	}
	release := releaseIn(annotation)
	keep := release.Name != "" && strings.EqualFold(strings.TrimSpace(annotation(AnnotationResourcePolicy)), KeepPolicy)
	return HelmMarks{Release: release, Keep: keep, Hook: annotation(annotationHook) != ""}
}

// ReleaseOf returns the release that an object's annotations name.
func ReleaseOf(annotations map[string]string) types.NamespacedName {
	return releaseIn(lookupIn(annotations))
}

func releaseIn(annotation lookup) types.NamespacedName {
	return types.NamespacedName{Namespace: annotation(AnnotationReleaseNamespace), Name: annotation(AnnotationReleaseName)}
}

// HelmRecordPrefix begins the name of each Secret in which Helm records a revision of a release.
const HelmRecordPrefix = "sh.helm.release.v1."

// IsHelmRecord reports whether the key is that of such a Secret.
func (k Key) IsHelmRecord() bool { return k.IsSecret() && strings.HasPrefix(k.Name, HelmRecordPrefix) }

// HelmRecord returns the Helm release and the revision whose record has the key.
func (k Key) HelmRecord() (release types.NamespacedName, version int, ok bool) {
	rest := strings.TrimPrefix(k.Name, HelmRecordPrefix)
	i := strings.LastIndex(rest, ".v")
	if !k.IsHelmRecord() || i < 0 {
		return release, 0, false
	}
	version, err := strconv.Atoi(rest[i+len(".v"):])
	return types.NamespacedName{Namespace: k.Namespace, Name: rest[:i]}, version, err == nil
}
