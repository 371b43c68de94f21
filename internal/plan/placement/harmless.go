package placement

import (
	"regexp"
	"slices"
	"strings"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/internal/cue/cueeval"
	"mizzen.dev/mizzen/internal/plan/render"
	"mizzen.dev/mizzen/internal/plan/workflow"
)

var (
	// memberOfPackage finds the #Read of kube.#Read. bareCall finds a call that is spelt out.
	memberOfPackage = regexp.MustCompile(`\.\s*#(\w+)`)
	bareCall        = regexp.MustCompile(`#do\b`)

	// harmlessFunctions are those of the built-in packages that neither apply nor delete an object.
	harmlessFunctions = strings.Fields(`Break ConditionalWait DoVar Fail Log Message Steps Suspend ConvertString
		HTTPDo HTTPGet HTTPPost HTTPPut HTTPDelete SendEmail PromCheck DateToTimestamp TimestampToDate DingTalk Lark Slack
		Read List ReadConfig ListConfig CollectServiceEndpoints CollectPods`)
	// knownRoots begin the paths of the built-in packages, Mizzen's and CUE's. Any other is a user's, and may do anything.
	knownRoots = strings.Fields("vela crypto encoding list math net path regexp strconv strings struct text time uuid")
)

// isHarmless reports whether a step's template is sure to leave all objects alone. In doubt it is not.
func isHarmless(definitions *v1beta1.Definitions, stepType string) bool {
	template, err := render.StepSource(definitions, stepType)
	if err != nil {
		return stepType == workflow.TypeSuspend // it needs no definition
	}
	for _, path := range cueeval.Imports(template) {
		if root, _, _ := strings.Cut(path, "/"); !slices.Contains(knownRoots, root) {
			return false
		}
	}
	for _, match := range memberOfPackage.FindAllStringSubmatch(template, -1) {
		if !slices.Contains(harmlessFunctions, match[1]) {
			return false
		}
	}
	return !bareCall.MatchString(template)
}
