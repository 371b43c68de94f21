package realcharts_test

import (
	"context"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/wait"
)

// What Mizzen may do differently from Helm is in this file, but for the random values of observer.redrawn. docs/helm.md describes it.

const (
	pathHook        = ".metadata.annotations.helm.sh/hook"
	pathReleaseName = ".metadata.annotations.meta.helm.sh/release-name"
	pathTTL         = ".spec.ttlSecondsAfterFinished"
)

var (
	// applicationMarks matches the labels and annotations that any Application gives its objects.
	applicationMarks = regexp.MustCompile(`^\.metadata\.(labels|annotations)\.(\w+\.)?(oam|mizzen)\.dev/`)
	// releaseMarks matches those that Mizzen gives hooks and the objects of crds/, and Helm does not.
	releaseMarks = regexp.MustCompile(`^\.metadata\.(labels\.app\.kubernetes\.io/managed-by$|annotations\.(meta\.helm\.sh/|helm\.sh/resource-policy$))`)
)

func compareOutcomes(c *chart, s step, helm, mizzen outcome) []string {
	// Mizzen creates what is missing of crds/ in an upgrade too.
	mizzen.created = slices.DeleteFunc(mizzen.created, c.addedCRDs.Has)
	maps.DeleteFunc(mizzen.objects, func(name string, _ fields) bool { return c.addedCRDs.Has(name) })
	// Mizzen deletes the hooks' objects with the release, and their Jobs and Pods with the revision.
	wanted := maps.Clone(helm.objects)
	maps.DeleteFunc(wanted, func(name string, object fields) bool {
		_, ranNow := helm.hookObjects[name]
		hasEnded := !ranNow && (object[".kind"] == `"Job"` || object[".kind"] == `"Pod"`)
		return object[pathHook] != "" && mizzen.objects[name] == nil && (s == uninstall || hasEnded)
	})
	// A hook's Job is created with a longer time to live. It has the chart's by the time that objects are compared.
	for _, object := range slices.Concat(slices.Collect(maps.Values(helm.hookObjects)), slices.Collect(maps.Values(mizzen.hookObjects))) {
		delete(object, pathTTL)
	}
	return slices.Concat(
		compareValues("the objects created", helm.created, mizzen.created), compareObjects("object", wanted, mizzen.objects),
		compareValues("the hooks", helm.hooks, mizzen.hooks), compareObjects("hook", helm.hookObjects, mizzen.hookObjects),
	)
}

func compareRecords(helm, mizzen record) []string {
	return slices.Concat(
		compareValues("the history", helm.history, mizzen.history), compareValues("the values", helm.values, mizzen.values),
		compareValues("the notes", helm.notes, mizzen.notes), compareObjects("the manifest's", helm.manifest, mizzen.manifest),
	)
}

func compareValues[T any](what string, helm, mizzen T) []string {
	if difference := cmp.Diff(helm, mizzen, cmpopts.EquateEmpty()); difference != "" {
		return []string{fmt.Sprintf("%s (-Helm +Mizzen):\n%s", what, difference)}
	}
	return nil
}

func compareObjects(what string, helm, mizzen map[string]fields) (differences []string) {
	for _, name := range sets.List(sets.KeySet(helm).Union(sets.KeySet(mizzen))) {
		switch {
		case helm[name] == nil:
			differences = append(differences, fmt.Sprintf("only Mizzen has %s %s", what, name))
		case mizzen[name] == nil:
			differences = append(differences, fmt.Sprintf("only Helm has %s %s", what, name))
		default:
			if lines := compareFields(helm[name], mizzen[name]); len(lines) > 0 {
				differences = append(differences, fmt.Sprintf("%s %s differs:\n%s", what, name, strings.Join(lines, "\n")))
			}
		}
	}
	return differences
}

func compareFields(helm, mizzen fields) (lines []string) {
	isInManifest := helm[pathReleaseName] != ""
	for _, path := range sets.List(sets.KeySet(helm).Union(sets.KeySet(mizzen))) {
		isMark := applicationMarks.MatchString(path) || !isInManifest && helm[path] == "" && releaseMarks.MatchString(path)
		if helm[path] != mizzen[path] && !isMark && !isFaultOfHelm(path, helm, mizzen) {
			lines = append(lines, fmt.Sprintf("%s is <%.200s> with Helm, and <%.200s> with Mizzen", path, helm[path], mizzen[path]))
		}
	}
	return lines
}

// isFaultOfHelm reports whether a field differs in one of the two ways in which Helm mishandles a dropped one. A count that is left
// to an autoscaler falls to 1, and a pod's service account is filled in again from the field's old name.
func isFaultOfHelm(path string, helm, mizzen fields) bool {
	keepsCount := path == ".spec.replicas" && helm[path] == "1" && mizzen[path] != "" && mizzen[path] != "0"
	keepsAccount := strings.HasPrefix(path, ".spec.template.spec.serviceAccount") && mizzen[path] == ""
	return keepsCount || keepsAccount
}

// waitBriefly waits until holds is true, or is unlikely to become so.
func waitBriefly(t *testing.T, holds func() bool) {
	const poll, patience = 250 * time.Millisecond, 10 * time.Second
	// After a time-out the caller reports what it saw last.
	_ = wait.PollUntilContextTimeout(t.Context(), poll, patience, true, func(context.Context) (bool, error) { return holds(), nil })
}
