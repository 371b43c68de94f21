package swap_test

import (
	"slices"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/api/oam"
)

const withPolicyAndLateTrait = "{components: [{name: %s, type: note, properties: {text: x}, traits: [{type: late}]}], policies: [{name: beside, type: beside, properties: {}}]}"

func TestPreflightTellsWhichChangesNeedNoRun(t *testing.T) {
	s := newBareSite(t)
	s.install(s.scenarioFile("definitions"))
	s.install(s.scenarioFile("unusual-definitions"))
	manager, mizzen := s.plantController(), s.startMizzen()
	for _, name := range []string{"edited", "unrecorded", "paused"} {
		s.deliver(name, withPolicyAndLateTrait, name)
	}
	s.settle(mizzen)
	s.stop(mizzen)
	s.giveFlags(manager)
	s.preflight(0)

	for _, name := range []string{"edited", "paused"} { // as if the two controllers read the templates differently
		stored := &v1beta1.ApplicationRevision{ObjectMeta: named(name + "-v1")}
		s.env.Update(s, stored, func() {
			for _, cue := range []*v1beta1.CUESchematic{stored.Spec.PolicyDefinitions["beside"].Spec.Schematic.CUE, stored.Spec.TraitDefinitions["late"].Spec.Schematic.CUE} {
				cue.Template = strings.Replace(cue.Template, "first", "second", 1)
			}
		})
	}
	s.patch(application("paused"), types.MergePatchType, `{"metadata":{"labels":{"`+oam.LabelPause+`":"true"}}}`)
	tracker := &v1beta1.ResourceTracker{ObjectMeta: metav1.ObjectMeta{Name: "unrecorded-v1-shop"}}
	s.env.Update(s, tracker, func() { // as if the trait's turn had not come
		tracker.Spec.ManagedResources = slices.DeleteFunc(tracker.Spec.ManagedResources, func(entry v1beta1.ManagedResource) bool { return entry.Trait == "late" })
	})
	s.delete(configMap("unrecorded-late"))
	s.requireMatches(s.preflight(1),
		`at-swap: update ConfigMap shop/edited-beside `, `at-next-run: update ConfigMap shop/edited-late `, `at-swap: create ConfigMap shop/unrecorded-late `,
		`at-next-run: update ConfigMap shop/paused-beside `)
	for _, gate := range []string{"ApplyOnce=true", "MultiStageComponentApply=false"} {
		s.giveFlags(manager, "--feature-gates="+gate)
		s.requireMatches(s.preflight(1, "-l", "name=unrecorded"), `at-next-run: create ConfigMap shop/unrecorded-late `)
	}

	mizzen = s.startMizzen()
	s.waitText("edited-beside", "second")
	s.waitText("unrecorded-late", "first")
	s.settle(mizzen)
	for _, name := range []string{"edited-late", "paused-beside"} {
		s.equal("the text of "+name, "first", read(s, configMap(name)).Data["text"])
	}
}
