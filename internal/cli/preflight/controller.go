package preflight

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"mizzen.dev/mizzen/options"
)

// KubeVela's chart labels its Deployment so.
const labelController, velaCore = "controller.oam.dev/name", "vela-core"

// CheckControllers checks the arguments of the Deployments that are named, or else of those that KubeVela's or Mizzen's chart has labelled.
// The rules are those of the first that is not a further shard, or Mizzen's defaults if there is none.
func CheckControllers(ctx context.Context, reader client.Reader, named []client.ObjectKey) ([]Subject, Rules, error) {
	var found appsv1.DeploymentList
	for _, key := range named {
		var deployment appsv1.Deployment
		if err := reader.Get(ctx, key, &deployment); err != nil {
			return nil, Rules{}, fmt.Errorf("--controller: reading Deployment %s: %w", key, err)
		}
		found.Items = append(found.Items, deployment)
	}
	why := fmt.Sprintf("no Deployment has the label %s=%s", labelController, velaCore)
	if len(named) == 0 {
		if err := reader.List(ctx, &found, client.MatchingLabels{labelController: velaCore}); err != nil {
			why = err.Error()
		}
	}
	if len(found.Items) == 0 {
		_ = reader.List(ctx, &found, ownMaster) // the list before this has met any error
	}
	if len(found.Items) == 0 {
		unknown := newSubject("", "")
		unknown.addf(Warning, "vela-core's flags are not checked, and Mizzen's defaults are assumed: %s; name its Deployment with --controller", why)
		return []Subject{unknown}, rulesOf(options.New()), nil
	}
	var subjects []Subject
	var master, first *Rules
	for i := range found.Items {
		deployment := &found.Items[i]
		subject, parsed := checkController(deployment)
		rules := rulesOf(parsed)
		rules.Account = client.ObjectKey{Namespace: deployment.Namespace, Name: cmp.Or(deployment.Spec.Template.Spec.ServiceAccountName, "default")}
		first = cmp.Or(first, &rules)
		if parsed.Settings().Sharding.IsMaster() {
			master = cmp.Or(master, &rules)
		}
		subjects = append(subjects, subject)
	}
	return subjects, *cmp.Or(master, first), nil
}

func checkController(deployment *appsv1.Deployment) (Subject, *options.Options) {
	subject, container := newSubject(deployment.Namespace, deployment.Name), managerIn(deployment.Spec.Template.Spec.Containers)
	args := container.Args
	if len(container.Command) > 0 {
		subject.addf(Blocker, "the container sets the command %q, which Mizzen's image lacks; give the flags as args alone", container.Command[0])
		args = slices.Concat(container.Command[1:], args)
	}
	parsed := options.New()
	args = withChartDefault(deployment, expand(args, container.Env, &subject), &subject)
	if err := parsed.Parse(args); err != nil {
		for line := range strings.Lines(err.Error()) {
			subject.addf(Blocker, "Mizzen would not start: %s", strings.TrimSpace(line))
		}
	}
	unknown := parsed.UnknownFlags()
	for _, name := range unknown {
		subject.addf(Warning, "Mizzen has no flag %s, and would ignore it", name)
	}
	for _, warning := range parsed.Warnings()[len(unknown):] {
		subject.addf(Note, "%s", warning)
	}
	noteRights(parsed, &subject)
	switch s := parsed.Settings(); {
	case !s.LeaderElection.Enabled:
		subject.addf(Warning, "without --enable-leader-election the two would work at once during a rollout; scale vela-core to 0 first")
	case s.Application.RequireVersion:
		subject.addf(Warning, "under --ignore-app-without-controller-version each release has a Lease of its own, and takes only the Applications that name it")
	}
	return subject, parsed
}

// managerIn tells the controller from sidecars by the flags that it is given.
func managerIn(containers []corev1.Container) corev1.Container {
	sets, best, most := options.New().FlagSets(), 0, 0
	for i, container := range containers {
		known := 0
		for _, arg := range slices.Concat(container.Command, container.Args) {
			name, _, _ := strings.Cut(strings.TrimPrefix(arg, "--"), "=")
			for _, set := range sets.FlagSets {
				if set.Lookup(name) != nil {
					known++
				}
			}
		}
		if known > most {
			best, most = i, known
		}
	}
	return containers[best]
}

var reference = regexp.MustCompile(`\$\$|\$\(([^)]+)\)`)

// expand puts in variables as the kubelet would. A flag whose value is known only in the pod is left out, with a warning.
func expand(args []string, env []corev1.EnvVar, subject *Subject) (expanded []string) {
	for _, arg := range args {
		unknown := ""
		arg = reference.ReplaceAllStringFunc(arg, func(text string) string {
			if text == "$$" {
				return "$"
			}
			for _, variable := range slices.Backward(env) {
				if "$("+variable.Name+")" == text && variable.ValueFrom == nil {
					return variable.Value
				}
			}
			unknown = text
			return text
		})
		if unknown == "" {
			expanded = append(expanded, arg)
			continue
		}
		if last := len(expanded) - 1; !strings.HasPrefix(arg, "-") && last >= 0 && !strings.Contains(expanded[last], "=") {
			arg, expanded = expanded[last], expanded[:last]
		}
		flag, _, _ := strings.Cut(arg, "=")
		subject.addf(Warning, "%s is not checked, since %s is known only in the pod", flag, unknown)
	}
	return expanded
}
