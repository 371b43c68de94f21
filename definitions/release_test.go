package definitions_test

import "testing"

// vela-core renders a policy that it does not know, and fails the Application unless that gives an object.
func TestTheReleasePolicyRendersAsAnObjectPolicy(t *testing.T) {
	app := applications(t, read(t, "examples/release.yaml"))[0]
	result, err := renderer.Policy(t.Context(), input(typed(t, builtIn(t)), app, app.Spec.Components[0]), app.Spec.Policies[0])
	must(t, err)
	if objects := result.Objects; len(objects) != 1 || objects[0].GetKind() != "ConfigMap" || objects[0].GetName() != "release-example-release-policy" {
		t.Errorf("it renders %v", objects)
	}
}
