package handover

import (
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/pflag"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/component-base/featuregate"
)

// checkSettings names what the running controller has, and the new one would lack. KubeVela's chart has no value for most flags,
// so they are set on its Deployment, where Helm does not know of them.
func (p *planner) checkSettings() {
	for _, lost := range lostSettings(controllerAmong(p.before.deployments), p.before.controller, p.after.controller) {
		p.warn("the new pods would not have %s; to keep that, set its value, extraArgs or extraEnvs with --values", lost)
	}
}

// lostSettings compares what was changed by hand. It compares the flags that allow something anyway, since the charts' defaults can differ.
func lostSettings(written, live, next *controller) (lost []string) {
	wasWritten, comes := settingsOf(written), settingsOf(next)
	for name, value := range settingsOf(live) {
		if (value != wasWritten[name] || strings.HasPrefix(name, "--allow-")) && value != comes[name] {
			lost = append(lost, name+"="+value)
		}
	}
	for _, variable := range live.Spec.Template.Spec.Containers[0].Env {
		isIn := func(c *controller) bool {
			return slices.ContainsFunc(c.Spec.Template.Spec.Containers[0].Env, func(other corev1.EnvVar) bool {
				return other.Name == variable.Name && other.Value == variable.Value
			})
		}
		if !isIn(written) && !isIn(next) {
			lost = append(lost, "the environment variable "+variable.Name)
		}
	}
	slices.Sort(lost)
	return lost
}

func settingsOf(c *controller) map[string]string {
	settings := map[string]string{}
	for _, set := range c.flags.FlagSets().FlagSets {
		set.VisitAll(func(flag *pflag.Flag) { settings["--"+flag.Name] = flag.Value.String() })
	}
	delete(settings, "--feature-gates")
	gates := c.flags.Settings().Gates
	for _, described := range gates.KnownFeatures() {
		name, _, _ := strings.Cut(described, "=")
		settings["the feature gate "+name] = strconv.FormatBool(gates.Enabled(featuregate.Feature(name)))
	}
	return settings
}
