package cli

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"mizzen.dev/mizzen/internal/cli/preview"
	"mizzen.dev/mizzen/internal/cli/report"
	"mizzen.dev/mizzen/internal/kube/manifests"
)

type convertOptions struct {
	cluster     *cluster
	files       fileFlags
	definitions definitionFlags
	output      string
}

func newConvertCommand(cluster *cluster) *cobra.Command {
	o := &convertOptions{cluster: cluster}
	cmd := &cobra.Command{
		Use:   "convert -f FILE",
		Short: "Print .cue definitions as the objects that kubectl installs",
		Example: `  # For every namespace
  mizzen convert -f my-trait.cue | kubectl apply -f -

  # A whole tree, for one namespace
  mizzen convert -R -f ./definitions -n shop | kubectl apply -f -`,
		Long:              "The objects are in the namespace of -n, or else in the system namespace. If there is an error, none is printed.",
		Args:              noArgumentsButFiles,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE:              func(cmd *cobra.Command, _ []string) error { return o.run(cmd) },
	}
	o.files.addTo(cmd, ".cue definitions", "cue")
	o.definitions.addSettingsTo(cmd)
	outputVar(cmd, &o.output, formatYAML, formatJSON, formatName)
	return cmd
}

func (o *convertOptions) run(cmd *cobra.Command) error {
	if err := o.files.validate(nil); err != nil {
		return usageError(cmd, err)
	}
	w, err := o.definitions.load(cmd, nil)
	if err != nil {
		return err
	}
	finder := manifests.Finder{Stdin: cmd.InOrStdin(), Extensions: []string{".cue"}, Recursive: o.files.recursive}
	var groups []preview.Group
	for _, path := range o.files.paths {
		files, errs := finder.Read(path)
		w.report.AddErrors(errs...)
		for _, file := range files {
			if object := o.convert(cmd, w, file, groups); object != nil {
				groups = append(groups, preview.Group{Source: file.Name, Objects: []*unstructured.Unstructured{object}})
			}
		}
	}
	if err := conclude(cmd, w.report, false); err != nil {
		return err
	}
	return printObjects(cmd.OutOrStdout(), o.output, groups)
}

// convert returns nil if the file adds no new definition. Any error is in the report.
func (o *convertOptions) convert(cmd *cobra.Command, w *workspace, file manifests.File, earlier []preview.Group) *unstructured.Unstructured {
	at := manifests.Position{File: file.Name}
	if slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(filepath.Ext(file.Name))) {
		w.report.Addf(report.Error, at, "only .cue files need converting; give this one to kubectl as it is")
		return nil
	}
	if w.limits.Exceeded() != nil {
		return nil
	}
	before := len(w.library.Given())
	object := w.library.AddCUE(cmd.Context(), file, w.limits, w.report)
	if len(w.library.Given()) == before {
		return nil
	}
	// The library accepts two definitions of one name until one is used. Here that is an error, since in the cluster the last
	// would silently replace the other.
	for _, group := range earlier {
		if other := group.Objects[0]; other.GetKind() == object.GetKind() && other.GetName() == object.GetName() {
			w.report.Addf(report.Error, at, "%s %q is defined twice; the other is at %s", object.GetKind(), object.GetName(), group.Source)
		}
	}
	object.SetNamespace(cmp.Or(o.cluster.overrides.Context.Namespace, o.definitions.systemNamespace))
	return object
}
