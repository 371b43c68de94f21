package cli

import (
	"fmt"
	"strconv"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	utilversion "k8s.io/apimachinery/pkg/util/version"
	"k8s.io/apimachinery/pkg/version"
	baseversion "k8s.io/component-base/version"

	"mizzen.dev/mizzen/internal/cli/preview"
	fleets "mizzen.dev/mizzen/internal/kube/cluster"
)

type renderOptions struct {
	cluster                         *cluster
	files                           fileFlags
	definitions                     definitionFlags
	output                          string
	kubeVersion                     string
	apiVersions                     []string
	strict, members, downloadCharts bool
}

func newRenderCommand(cluster *cluster) *cobra.Command {
	o := &renderOptions{cluster: cluster}
	cmd := &cobra.Command{
		Use:   "render -f FILE [-d DEFINITIONS]",
		Short: "Print the objects that Applications make, with no cluster",
		Example: `  # With the built-in definitions
  mizzen render -f app.yaml

  # With your own too
  mizzen render -f app.yaml -d ./definitions

  # With the Secret that a Helm chart's valuesFrom names
  mizzen render -f app.yaml -f values-secret.yaml

  # Check a tree of Applications in CI
  mizzen render -R -f ./apps --warnings-as-errors -o name`,
		Long: `The objects come from the controller's own renderer. Errors, warnings and notes go to standard error,
each with its file and line. If there is an error, no object is printed.

Helm charts are downloaded, and rendered as for a first install.`,
		Args:              noArgumentsButFiles,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE:              func(cmd *cobra.Command, _ []string) error { return o.run(cmd) },
	}
	o.files.addTo(cmd, "Applications", "yaml", "yml", "json")
	o.definitions.addTo(cmd)
	outputVar(cmd, &o.output, formatYAML, formatJSON, formatName)
	cmd.Flags().StringVar(&o.kubeVersion, "kube-version", baseversion.DefaultKubeBinaryVersion, "The version that templates see in context.clusterVersion, and charts in .Capabilities.")
	cmd.Flags().StringSliceVar(&o.apiVersions, "api-versions", nil, "More APIs for a chart's .Capabilities.APIVersions, each as GROUP/VERSION or GROUP/VERSION/KIND.")
	cmd.Flags().BoolVar(&o.downloadCharts, "download-charts", true, "Download and render Helm charts, from whatever addresses the Applications name.")
	cmd.Flags().BoolVar(&o.members, "members", false, "Read the member clusters' labels and versions from the hub cluster, to follow every topology.")
	cmd.Flags().BoolVar(&o.strict, "warnings-as-errors", false, "Fail if there is a warning.")
	return cmd
}

func (o *renderOptions) run(cmd *cobra.Command) error {
	if err := o.files.validate(o.definitions.paths); err != nil {
		return usageError(cmd, err)
	}
	clusterVersion, err := parseKubeVersion(o.kubeVersion)
	if err != nil {
		return usageError(cmd, err)
	}
	namespace := preview.Namespace{Enforced: o.cluster.overrides.Context.Namespace != ""}
	namespace.Name, err = o.cluster.offlineNamespace()
	if err != nil {
		return err
	}
	w, err := o.definitions.load(cmd, nil)
	if err != nil {
		return err
	}
	if o.downloadCharts {
		w.sources = preview.Sources{}
	}
	apps := preview.Read(o.files.read(cmd, w, namespace.Name), namespace, w.report)
	previewer := &preview.Previewer{Library: w.library, Limits: w.limits, Report: w.report, ClusterVersion: clusterVersion}
	if o.downloadCharts {
		previewer.Evaluator, err = w.evaluatorWithCharts(cmd.Context(), o.apiVersions)
	} else {
		previewer.Evaluator, err = w.evaluator(cmd.Context())
	}
	if err != nil {
		return err
	}
	if o.members {
		if err := o.addMembers(cmd, previewer); err != nil {
			return err
		}
	}
	var groups []preview.Group
	for _, app := range apps {
		rendered, err := previewer.Render(cmd.Context(), app)
		if err != nil {
			return err
		}
		groups = append(groups, rendered...)
	}
	w.sources.NoteUnused(w.report)
	if err := conclude(cmd, w.report, o.strict); err != nil {
		return err
	}
	return printObjects(cmd.OutOrStdout(), o.output, groups)
}

// addMembers asks only the hub cluster, so a member that is down makes no difference.
func (o *renderOptions) addMembers(cmd *cobra.Command, previewer *preview.Previewer) error {
	registry, err := o.cluster.registry(cmd, o.definitions.systemNamespace)
	if err != nil {
		return err
	}
	members, err := registry.Registrations(cmd.Context())
	if apierrors.IsForbidden(err) && !o.strict {
		warn(cmd, "going on without --members: %v", err)
		return nil
	} else if err != nil {
		return err
	}
	previewer.Members = func() ([]fleets.Registration, error) { return members, nil }
	previewer.MemberVersions = map[string]version.Info{}
	for _, member := range members {
		if member.Version != nil && !cmd.Flags().Changed("kube-version") {
			previewer.MemberVersions[member.Name] = *member.Version
		}
	}
	return nil
}

func parseKubeVersion(text string) (version.Info, error) {
	v, err := utilversion.ParseGeneric(text)
	if err != nil {
		return version.Info{}, fmt.Errorf("--kube-version is %q; use a version such as 1.31", text)
	}
	return version.Info{
		Major: strconv.Itoa(int(v.Major())), Minor: strconv.Itoa(int(v.Minor())),
		GitVersion: fmt.Sprintf("v%d.%d.%d", v.Major(), v.Minor(), v.Patch()), Platform: "linux/amd64",
	}, nil
}
