package render_test

import (
	"encoding/json"
	"testing"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/internal/cue/cueeval"
	"mizzen.dev/mizzen/internal/plan/render"
)

func TestAPostDispatchTraitAddsObjectsLateAndPatchesNothing(t *testing.T) {
	in := input(workload, output+"outputs: o: ip: context.output.status.ip\npatch: patched: true")
	traitSpec(&in).Stage = v1beta1.StagePostDispatch
	expect(t, "objects before the workload is healthy", 1, len(objects(t, in)))

	in.PostDispatch, in.LiveWorkload = true, json.RawMessage(`{"status":{"ip":"10.0.0.1"}}`)
	late := objects(t, in)
	expect(t, "the trait's object", any("10.0.0.1"), late[1].Object["ip"])
	expect(t, "the patch", nil, late[0].Object["patched"])

	in.PostDispatch = false
	together, err := render.New(cueeval.NewInProcess(), render.Options{SingleStage: true}).Component(t.Context(), in)
	if err != nil {
		t.Fatal(err)
	}
	expect(t, "the patch in a single stage", any(true), together.Objects[0].Object["patched"])
}

func TestTerraform(t *testing.T) {
	in := input("", "patch: spec: variable: fromTrait: true")
	componentSpec(&in).Schematic = &v1beta1.Schematic{Terraform: &v1beta1.TerraformSchematic{
		Type: "remote", Configuration: `https://example.com/"\(x).git`, Path: "db",
		ProviderRef: &v1beta1.ProviderReference{Name: "default"}, CustomRegion: "eu",
	}}
	in.Component.Properties = raw(`{"size":9007199254740993,"customRegion":"us","writeConnectionSecretToRef":{"name":"conn"}}`)
	got := objects(t, in)[0]
	expect(t, "the object", "terraform.core.oam.dev/v1beta2 Configuration web", got.GetAPIVersion()+" "+got.GetKind()+" "+got.GetName())
	expect(t, "the spec", any(map[string]any{
		"remote": `https://example.com/"\(x).git`, "path": "db", "customRegion": "us",
		"providerRef":                map[string]any{"name": "default"},
		"writeConnectionSecretToRef": map[string]any{"name": "conn", "namespace": "ns"},
		"variable":                   map[string]any{"size": int64(9007199254740993), "fromTrait": true},
	}), got.Object["spec"])
}

func TestAnObjectPolicy(t *testing.T) {
	in := input(workload, "")
	in.Application.Labels = map[string]string{"team": "a"}
	in.Application.Spec = v1beta1.ApplicationSpec{Components: []v1beta1.Component{in.Component}, Policies: []v1beta1.ApplicationPolicy{
		{Type: "apply-once"}, {Type: "p", Properties: raw(`{"n":1}`)},
	}}
	in.Definitions.PolicyDefinitions = map[string]*v1beta1.PolicyDefinition{"p": {Spec: v1beta1.PolicyDefinitionSpec{Schematic: schematic(
		workload + output + `parameter: n: int
		output: seen: [context.name, context.cluster, context.revision, context.components[0].name, "\(len(context.artifacts))"]`)}}}
	renderer, policy := render.New(cueeval.NewInProcess(), render.Options{}), render.ObjectPolicies(in.Definitions, &in.Application.Spec)[0]
	result, err := renderer.Policy(t.Context(), in, policy)
	if err != nil {
		t.Fatal(err)
	}
	expect(t, "names", []string{"p-auto-gen-1", "o"}, []string{result.Objects[0].GetName(), result.Objects[1].GetName()})
	expect(t, "the context", any([]any{"p-auto-gen-1", "", "", "web", "0"}), result.Objects[0].Object["seen"])
	expect(t, "labels", map[string]string{
		oam.LabelAppName: "shop", oam.LabelAppNamespace: "ns", oam.LabelComponent: "p-auto-gen-1", oam.LabelAppRevision: "shop-v3", oam.LabelCluster: "",
	}, result.Objects[1].GetLabels())

	policy.Properties = raw(`{"n":"many"}`)
	_, err = renderer.Policy(t.Context(), in, policy)
	expect(t, "the error", `policy "p-auto-gen-1": n: expected int, got "many"`, err.Error())
}

func TestVariesSeesCallsThatAPackageHides(t *testing.T) {
	r := render.New(cueeval.NewInProcess(), render.Options{})
	for trait, want := range map[string]bool{
		"patch: a: 1":                           false,
		"patch: a: context.output.status.ready": true,
		"import \"ext/ipam\"\nip: ipam.#Next\npatch: a: ip.address": true,
	} {
		in := input(workload, trait)
		early, late := r.Varies(in.Definitions, in.Component)
		expect(t, trait, []bool{want, false}, []bool{early, late})
		traitSpec(&in).Stage = v1beta1.StagePostDispatch
		early, late = r.Varies(in.Definitions, in.Component)
		expect(t, trait+", late", []bool{false, want}, []bool{early, late})
	}
}
