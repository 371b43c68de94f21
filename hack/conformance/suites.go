package main

import (
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
)

// suite is one of KubeVela's test packages.
type suite struct {
	name, folder, variable, binary string
	// values are those that KubeVela's own CI gives its chart, as far as a spec depends on them.
	values func() map[string]any
	// hasMember says that the suite joins a second cluster. It then runs in one process, since it also detaches that.
	hasMember bool
}

var suites = []suite{
	{name: "e2e", folder: "test/e2e-test", variable: "MIZZEN_KUBEVELA_E2E", values: func() map[string]any {
		return map[string]any{
			"applicationRevisionLimit": 5, "controllerArgs": map[string]any{"reSyncPeriod": "1m"},
			"featureGates": map[string]any{
				"validateResourcesExist": true, "enableCueValidation": true, "enableApplicationScopedPolicies": true, "enableGlobalPolicies": true,
			},
		}
	}},
	{name: "multicluster", folder: "test/e2e-multicluster-test", variable: "MIZZEN_KUBEVELA_MULTICLUSTER", hasMember: true, values: func() map[string]any {
		return map[string]any{"applicationRevisionLimit": 5, "featureGates": map[string]any{"validateResourcesExist": true}}
	}},
}

// spec is the names of a spec's containers, and then its own.
type spec []string

func (s spec) String() string { return strings.Join(s, " ") }

func (s spec) isHelm() bool { return strings.HasPrefix(s[0], "Helmchart") }

// sequence names the specs that build on each other, and so run together and in order. Ginkgo's report does not tell.
func (s spec) sequence() string {
	if s.isHelm() {
		return s[:2].String()
	}
	return s.String()
}

// separable are the containers whose specs share nothing, and each get a process. They wait for long, or else Ginkgo would skip
// the rest after a failure.
var separable = []string{
	"Application AutoUpdate", "Application Normal tests", "Application Resource-Related Policy Tests", "PostDispatch Trait tests",
	"Application required-parameter validation",
}

// batches divides specs among processes that can share a cluster, those that take longest first.
func (s *suite) batches(specs []spec) [][]spec {
	if s.hasMember {
		return [][]spec{specs}
	}
	byKey := map[string][]spec{}
	for _, each := range specs {
		key := "2" + each[0]
		if slices.Contains(separable, each[0]) {
			key = "0" + each.sequence()
		} else if each.isHelm() {
			key = "1" + each.sequence()
		}
		byKey[key] = append(byKey[key], each)
	}
	var batches [][]spec
	for _, key := range slices.Sorted(maps.Keys(byKey)) {
		batches = append(batches, byKey[key])
	}
	return batches
}

// readyAfter gives a pod the time to start where a spec looks at it before it is ready.
func readyAfter(pod *corev1.Pod) time.Duration {
	if pod.Labels["app"] == "deployment-with-status" {
		return 15 * time.Second
	}
	return 0
}

var crashingScript = regexp.MustCompile(`(?s)sleep (\d+).*exit 1\s*$`)

// failsAfter picks out the pods that specs expect to fail on a real node: those with an image that does not exist, and one
// whose script sleeps and then exits with an error.
func failsAfter(pod *corev1.Pod) (time.Duration, bool) {
	for _, container := range pod.Spec.Containers {
		if container.Image == "nginx:1.21abc" || container.Image == "busybox:bad" {
			return 0, true
		}
		if match := crashingScript.FindStringSubmatch(strings.Join(container.Args, " ")); match != nil {
			after, err := time.ParseDuration(match[1] + "s")
			return after, err == nil
		}
	}
	return 0, false
}
