package admission

import (
	"fmt"
	"strings"
	"testing"

	coordinationv1 "k8s.io/api/coordination/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/internal/process/shard"
	"mizzen.dev/mizzen/test/testenv"
)

func gates(names ...string) string {
	return "--feature-gates=" + strings.Join(names, "=true,") + "=true"
}

var unknownProperty = app(components(webWith(`{type: scaler, properties: {colour: red}}`)))

func TestTheStrictGates(t *testing.T) {
	t.Parallel()
	const bare = `{name: web, type: webservice}`
	const image = "spec.components[0].properties.image: "
	input := `inputs: [{from: built, parameterKey: image}]`
	cases{
		"an unknown property is refused":  {unknownProperty, refused("colour: unknown property")},
		"a missing value is refused":      {app(components(bare)), refused(image)},
		"a component's input supplies it": {manifest: app(components(`{name: web, type: webservice, ` + input + `}`))},
		"a step's input supplies it":      {manifest: app(components(bare), steps(`{type: apply-component, properties: {component: web}, `+input+`}`))},
		"not an input of another's step":  {app(components(bare), steps(`{type: apply-component, properties: {component: db}, `+input+`}`)), refused(image)},
		"an override supplies it": {manifest: app(components(bare),
			`policies: [{name: o, type: override, properties: {components: [{name: "w*", properties: {image: nginx}}]}}]`)},
		"an output kind must exist": {definition("Component", "a", "", unknown), refused("it makes a Unknown of test.dev/v1")},
		"a trait's too":             {definition("Trait", "a", "", "outputs: "+unknown), refused("ValidateResourcesExist")},
		"a step's too":              {definition("WorkflowStep", "a", "", unknown), refused("ValidateResourcesExist")},
		"a step need not compile":   {manifest: definition("WorkflowStep", "a", "", "output: {")},
		"one that exists passes":    {manifest: definition("Component", "a", "", configMap)},
	}.run(t, served(t, gates("EnableCueValidation", "ValidateUndeclaredParameters", "ValidateResourcesExist")))
}

func TestLimits(t *testing.T) {
	t.Parallel()
	s := served(t, gates("EnableCueValidation"), "--max-components=2", "--max-steps=2", "--max-rendered-objects=3",
		"--max-rendered-bytes=20000", "--max-property-depth=6", "--max-template-bytes=50000")
	objects := func(count int, data string) string {
		list := ""
		for i := range count {
			list += fmt.Sprintf("{apiVersion: v1, kind: ConfigMap, metadata: {name: o%d}, data: {a: %s}},", i, data)
		}
		return app(components(`{name: a, type: k8s-objects, properties: {objects: [` + list + `]}}`))
	}
	cases{
		"at the limit":   {manifest: objects(3, "x")},
		"components":     {app(components(web, web, web)), refused("--max-components")},
		"steps":          {app(components(web), steps("{type: step-group, subSteps: [{type: suspend}, {type: suspend}]}")), refused("--max-steps")},
		"objects":        {objects(4, "x"), refused("--max-rendered-objects")},
		"bytes":          {objects(1, strings.Repeat("x", 20000)), refused("--max-rendered-bytes")},
		"depth":          {objects(1, "[[[x]]]"), refused("--max-property-depth")},
		"template bytes": {definition("Trait", "a", "", "// "+strings.Repeat("x", 50000)), refused("--max-template-bytes")},
		"a step's too":   {definition("WorkflowStep", "a", "", "// "+strings.Repeat("x", 50000)), refused("--max-template-bytes")},

		"EnableCueValidation alone lets an unknown property pass": {unknownProperty, warned("colour")},
	}.run(t, s)
}

func TestSharding(t *testing.T) {
	t.Parallel()
	for name, tc := range map[string]struct {
		flags []string
		trial expectation
		shard string
	}{
		"by default the label is kept and nothing is rendered": {shard: "one"},
		"the gates turn both round": {
			flags: []string{gates("ValidateComponentWhenSharding", "DisableWebhookAutoSchedule")}, trial: refused("not found"),
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := served(t, append(tc.flags, "--enable-sharding")...)
			s.create(t, app(components(`{name: a, type: absent}`)), client.DryRunAll).is(t, tc.trial)
			s.create(t, app(components(web, web))).is(t, refused("duplicate name"))
			s.install(t, application("app", "labels: {"+oam.LabelShard+": one}", components(web)))
			for labels, want := range map[string]string{"null": tc.shard, "{a: b, " + oam.LabelShard + ": null}": tc.shard, "{" + oam.LabelShard + ": two}": "two"} {
				updated := s.patch(t, application("app", "labels: "+labels, ""), client.DryRunAll).is(t, expectation{})
				if got := updated.GetLabels()[oam.LabelShard]; got != want {
					t.Errorf("with the labels %s the shard is %q, want %q", labels, got, want)
				}
			}
		})
	}
}

func TestAdmissionAssignsAShardAndKeepsItsMarks(t *testing.T) {
	t.Parallel()
	s := served(t, "--enable-sharding", "--schedulable-shards=east", gates("AuthenticateApplication"))
	if created := s.create(t, app(components(web)), client.DryRunAll).is(t, expectation{}); shard.AssignmentOf(created).Shard != "" {
		t.Error("it assigns shards beside a leader that knows none")
	}
	lease := &coordinationv1.Lease{ObjectMeta: s.meta("kubevela")}
	env.Update(t, lease, func() { lease.Spec.HolderIdentity = new("another" + shard.HolderSuffix(shard.Master)) })
	testenv.Eventually(t, "the master to assign shards", func() error {
		created := s.create(t, app(components(web)), client.DryRunAll).is(t, expectation{})
		if marks := shard.AssignmentOf(created); marks != (shard.Assignment{Shard: "east", Placed: true}) {
			return fmt.Errorf("a new Application has %+v", marks)
		}
		return nil
	})
	s.install(t, application("app", fmt.Sprintf(`labels: {%s: one, %s: one, %s: "true"}, annotations: {%s: one, %s: rebalance}`,
		oam.LabelShard, oam.LabelShardOwner, oam.LabelPause, oam.AnnotationShardPlaced, oam.AnnotationShardMove), components(web)))
	for metadata, want := range map[string]shard.Assignment{
		"labels: null, annotations: null":                                               {Shard: "one", Owner: "one", Move: "rebalance", Placed: true},
		fmt.Sprintf("labels: {%s: two, %s: null}", oam.LabelShard, oam.LabelShardOwner): {Shard: "two", Owner: "one", Move: "rebalance"},
		fmt.Sprintf(`labels: {%s: ""}`, oam.LabelShardOwner):                            {Shard: "one", Move: "rebalance", Placed: true},
	} {
		if got := shard.AssignmentOf(s.patch(t, application("app", metadata, ""), client.DryRunAll).is(t, expectation{})); got != want {
			t.Errorf("with %s the marks are %+v, want %+v", metadata, got, want)
		}
	}
}

func TestPermissionToUseDefinitions(t *testing.T) {
	t.Parallel()
	grant(t, "carol", testenv.SystemNamespace,
		[]string{"componentdefinitions", "traitdefinitions", "policydefinitions", "workflowstepdefinitions"}, []string{"webservice", "labels", "override", "deploy"})
	for _, sharding := range []string{"--enable-sharding=false", "--enable-sharding=true"} {
		t.Run(sharding, func(t *testing.T) {
			t.Parallel()
			s := served(t, gates("ValidateDefinitionPermissions"), sharding)
			s.install(t, definition("Trait", "labels", "", "parameter: {}"), "apiVersion: core.oam.dev/v1alpha1\nkind: Policy\nmetadata: {name: more}\n"+
				"type: override\nproperties: {components: [{name: web, traits: [{type: scaler, properties: {replicas: 2}}]}]}")
			cases{
				"what may be read may be used": {manifest: app(components(web), steps("{type: suspend}"))},
				"nothing else, and its parameters are not told": {app(components(webWith(`{type: scaler, properties: {replicas: many}}`))),
					refused(`spec.components[0].traits[0].type: user "carol" may not get TraitDefinition "scaler" in namespace vela-system`)},
				"the definition that would be used counts": {app(components(webWith(`{type: labels}`))), refused(`"labels" in namespace ` + s.namespace)},
				"so does what a Policy object adds": {app(components(web), steps("{type: deploy, properties: {policies: [more]}}")),
					refused(`may not get TraitDefinition "scaler"`)},
			}.run(t, s.author(t, "carol"))
		})
	}
}
