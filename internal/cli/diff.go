package cli

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/internal/cli/diff"
	"mizzen.dev/mizzen/internal/cli/inspect"
	"mizzen.dev/mizzen/internal/cli/library"
	"mizzen.dev/mizzen/internal/cli/preview"
	"mizzen.dev/mizzen/internal/cli/report"
	"mizzen.dev/mizzen/internal/cli/tree"
	"mizzen.dev/mizzen/internal/plan/render"
)

// The exit codes of kubectl diff, which preflight has too.
const (
	exitDifferent = 1
	exitFailed    = 2
)

type diffOptions struct {
	cluster     *cluster
	files       fileFlags
	definitions definitionFlags

	// counts holds the number of changes by action, and unknowns and failures those of the rest.
	counts                   map[diff.Action]int
	held, unknowns, failures int
}

func newDiffCommand(cluster *cluster) *cobra.Command {
	o := &diffOptions{cluster: cluster, files: fileFlags{anyKind: true}, counts: map[diff.Action]int{}}
	cmd := &cobra.Command{
		Use:   "diff -f FILE",
		Short: "Show what applying Applications or definitions would create, change and delete",
		Example: `  # For an Application
  mizzen diff -f app.yaml

  # For each Application in the cluster that uses a definition
  mizzen diff -f webservice.cue`,
		Long: `Objects are rendered as the controller would, and tried on the server as dry runs. Nothing is written, and no step runs.
The exit code is 0 if no object would change, 1 if any would or that cannot be known, and 2 after an error.`,
		Args:              noArgumentsButFiles,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE:              func(cmd *cobra.Command, _ []string) error { return o.run(cmd) },
	}
	o.files.addTo(cmd, "Applications or definitions", "yaml", "yml", "json", "cue")
	o.definitions.addTo(cmd)
	return cmd
}

func (o *diffOptions) run(cmd *cobra.Command) error {
	if err := o.files.validate(o.definitions.paths); err != nil {
		return usageError(cmd, err)
	}
	o.cluster.writesNothing = true
	reader, err := o.cluster.client()
	if err != nil {
		return err
	}
	o.definitions.home = o.cluster.overrides.Context.Namespace
	namespace := preview.Namespace{Enforced: o.definitions.home != ""}
	namespace.Name, err = o.cluster.namespace()
	if err != nil {
		return err
	}
	w, err := o.definitions.load(cmd, inspect.Remembering(reader))
	if err != nil {
		return err
	}
	fromDefinitionsFlag := len(w.library.Given())
	files := preview.Read(o.files.read(cmd, w, namespace.Name), namespace, w.report)
	if err := conclude(cmd, w.report, false); err != nil {
		return err
	}
	differ, offline, err := o.cluster.newDiffer(cmd.Context(), w.diffInputs(o.definitions.systemNamespace))
	if err != nil {
		return err
	}
	var apps []*v1beta1.Application
	for _, file := range files {
		existing := &v1beta1.Application{}
		if err := reader.Get(cmd.Context(), client.ObjectKeyFromObject(file), existing); apierrors.IsNotFound(err) {
			existing = nil
		} else if err != nil {
			return explainMissingAPI(err)
		}
		apps = append(apps, diff.Applied(&file.Application, existing))
	}
	// The definitions of -d only serve the Applications of -f.
	ofFiles := *differ
	ofFiles.Given = differ.Given[fromDefinitionsFlag:]
	if err := o.warnOfOtherNamespace(cmd, reader, w.library, ofFiles.Given, namespace); err != nil {
		return err
	}
	users, err := o.usersOf(cmd, &ofFiles, apps)
	if err != nil {
		return err
	}
	for i, app := range append(apps, users...) {
		if i == len(apps) {
			differ.Renderer = render.New(offline, render.Options{}) // nothing is downloaded from addresses that others have written
		}
		if err := o.print(cmd, differ.Of(cmd.Context(), app)); err != nil {
			return err
		}
		if limit := w.limits.Exceeded(); limit != nil {
			return fmt.Errorf("nothing after Application %s was looked at: %w", client.ObjectKeyFromObject(app), limit)
		}
	}
	return o.conclude(cmd)
}

// warnOfOtherNamespace warns when a definition without a namespace is compared as the system namespace's, although kubectl
// apply would change another definition of that name in the context's namespace.
func (o *diffOptions) warnOfOtherNamespace(cmd *cobra.Command, reader client.Reader, l *library.Library, given []client.Object, own preview.Namespace) error {
	for _, object := range given {
		if !l.IsUnplaced(object) || object.GetNamespace() == own.Name {
			continue
		}
		err := reader.Get(cmd.Context(), client.ObjectKey{Namespace: own.Name, Name: object.GetName()}, object.DeepCopyObject().(client.Object))
		if apierrors.IsNotFound(err) {
			continue
		} else if err != nil {
			return err
		}
		warn(cmd, "%q names no namespace, and is tried in %s; kubectl apply would change the one in %s. Choose with -n",
			object.GetName(), object.GetNamespace(), own.Name)
		o.unknowns++
	}
	return nil
}

// usersOf returns the Applications in the cluster that use the given definitions, except those that are in the files.
func (o *diffOptions) usersOf(cmd *cobra.Command, f *diff.Differ, known []*v1beta1.Application) (users []*v1beta1.Application, _ error) {
	if len(f.Given) == 0 {
		return nil, nil
	}
	namespace := o.definitions.home
	if first := f.Given[0].GetNamespace(); namespace == "" && first != o.definitions.systemNamespace &&
		!slices.ContainsFunc(f.Given, func(given client.Object) bool { return given.GetNamespace() != first }) {
		namespace = first
	}
	if namespace == o.definitions.systemNamespace {
		namespace = metav1.NamespaceAll // its definitions serve them all
	}
	all, err := listApplications(cmd, f.Inspector.Reader, client.InNamespace(namespace))
	if err != nil {
		return nil, fmt.Errorf("looking for the Applications that use the definitions (-n narrows the search): %w", err)
	}
	for i := range all {
		switch app, key := &all[i], client.ObjectKeyFromObject(&all[i]); {
		case slices.ContainsFunc(known, func(other *v1beta1.Application) bool { return client.ObjectKeyFromObject(other) == key }):
		case f.Reaches(cmd.Context(), app):
			users = append(users, app)
		case f.IsNamedBy(app):
			note(cmd, "Application %s: it pins another version, or its namespace has a definition of that name", key)
		}
	}
	if len(known) == 0 {
		note(cmd, "Applications that use what is given: %d", len(users))
	}
	return users, nil
}

func (o *diffOptions) print(cmd *cobra.Command, f diff.Diff) error {
	for _, text := range f.Notes {
		note(cmd, "Application %s: %s", f.Application, text)
	}
	for _, text := range slices.Concat(f.Warnings, f.Unknowns) {
		warn(cmd, "Application %s: %s", f.Application, text)
	}
	for _, err := range f.Errors {
		tell(cmd, report.Error, "Application %s: %v", f.Application, err)
	}
	for _, change := range f.Changes {
		o.counts[change.Action]++
		if change.Held {
			o.held++
		}
	}
	o.unknowns, o.failures = o.unknowns+len(f.Unknowns), o.failures+len(f.Errors)
	return printText(cmd.OutOrStdout(), f.Text(tree.Painter(takesColour(cmd.OutOrStdout()))))
}

func (o *diffOptions) conclude(cmd *cobra.Command) error {
	var parts []string
	for _, action := range []diff.Action{diff.Create, diff.Update, diff.Recreate, diff.Delete, diff.Release} {
		if o.counts[action] > 0 {
			parts = append(parts, fmt.Sprintf("%d to %s", o.counts[action], action))
		}
	}
	if o.held > 0 {
		parts = append(parts, fmt.Sprintf("%d of them held for mizzen confirm", o.held))
	}
	if o.unknowns > 0 {
		parts = append(parts, fmt.Sprintf("%d unknown", o.unknowns))
	}
	switch {
	case o.failures > 0:
		return errors.New("the diff is incomplete")
	case len(parts) == 0:
		return nil
	}
	fmt.Fprintln(cmd.ErrOrStderr(), strings.Join(parts, ", "))
	return exitError{exitDifferent, errReported}
}
