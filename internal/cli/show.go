package cli

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/definitions"
	"mizzen.dev/mizzen/internal/cli/library"
	"mizzen.dev/mizzen/internal/cli/reference"
	"mizzen.dev/mizzen/internal/cli/report"
)

type showOptions struct {
	cluster     *cluster
	definitions definitionFlags
	kind        string
	output      string
	fromCluster bool
	example     bool
}

func newShowCommand(cluster *cluster) *cobra.Command {
	o := &showOptions{cluster: cluster}
	cmd := &cobra.Command{
		Use:   "show [TYPE]",
		Short: "List the parameters of a definition, or list the definitions",
		Example: `  # The built-in types, and the parameters of one
  mizzen show
  mizzen show webservice

  # One of your own, from a file or from the cluster
  mizzen show my-trait -d ./definitions
  mizzen show my-trait@v2 --from-cluster -n shop`,
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: o.completeTypes,
		RunE:              o.run,
	}
	o.definitions.addTo(cmd)
	var kinds []string
	for _, kind := range library.Kinds {
		kinds = append(kinds, reference.KindName(kind))
	}
	choiceVar(cmd, &o.kind, "kind", "", "Look only at one kind", kinds...)
	outputVar(cmd, &o.output, formatText, formatJSON, formatYAML, formatMarkdown)
	cmd.Flags().BoolVar(&o.fromCluster, "from-cluster", false,
		"Read the cluster's definitions in place of the built-in ones. --context and --kubeconfig imply it.")
	cmd.Flags().BoolVar(&o.example, "example", false, "Print an Application that uses the built-in type.")
	cmd.MarkFlagsMutuallyExclusive("example", "output")
	return cmd
}

func (o *showOptions) run(cmd *cobra.Command, args []string) error {
	if o.example {
		return printExample(cmd, args)
	}
	w, namespace, err := o.load(cmd)
	if err != nil {
		return err
	}
	if err := conclude(cmd, w.report, false); err != nil {
		return err
	}
	if len(args) == 0 {
		return o.list(cmd, w, namespace)
	}
	definition, err := o.find(cmd, w, namespace, args[0])
	if err != nil {
		return err
	}
	evaluator, err := w.evaluator(cmd.Context())
	if err != nil {
		return err
	}
	switch page, err := reference.Describe(cmd.Context(), evaluator, definition); {
	case err != nil:
		return err
	case o.output == formatText:
		return printText(cmd.OutOrStdout(), page.Text())
	case o.output == formatMarkdown:
		return printText(cmd.OutOrStdout(), page.Markdown())
	default:
		return printData(cmd.OutOrStdout(), o.output, page)
	}
}

func printExample(cmd *cobra.Command, args []string) error {
	if len(args) == 0 {
		return usageError(cmd, errors.New("--example needs a type"))
	}
	example, ok := definitions.Example(args[0])
	if !ok {
		return fmt.Errorf("only built-in types have an example, and %q is not one", args[0])
	}
	return printText(cmd.OutOrStdout(), example)
}

func (o *showOptions) readsCluster(cmd *cobra.Command) bool {
	return o.fromCluster || o.cluster.isNamed() && !cmd.Flags().Changed("from-cluster")
}

func (o *showOptions) load(cmd *cobra.Command) (w *workspace, namespace string, err error) {
	var base client.Reader
	findNamespace := o.cluster.offlineNamespace
	if o.readsCluster(cmd) {
		base, err = o.cluster.client()
		if err != nil {
			return nil, "", err
		}
		findNamespace = o.cluster.namespace
	}
	namespace, err = findNamespace()
	if err != nil {
		return nil, "", err
	}
	w, err = o.definitions.load(cmd, base)
	return w, namespace, err
}

func (o *showOptions) kinds() []v1beta1.DefinitionType {
	return slices.DeleteFunc(slices.Clone(library.Kinds), func(kind v1beta1.DefinitionType) bool {
		return o.kind != "" && reference.KindName(kind) != o.kind
	})
}

// find looks among all kinds, since users know a type by its name alone.
func (o *showOptions) find(cmd *cobra.Command, w *workspace, namespace, typ string) (*library.Definition, error) {
	var found []*library.Definition
	var near error
	for _, kind := range o.kinds() {
		definition, err := w.library.Find(cmd.Context(), metav1.ObjectMeta{Namespace: namespace}, kind, typ)
		switch unknown, isUnknown := errors.AsType[*library.UnknownTypeError](err); {
		case err == nil:
			found = append(found, definition)
		case !isUnknown:
			return nil, err
		case unknown.DefinitionExists:
			near = err
		}
	}
	switch {
	case len(found) == 1:
		return found[0], nil
	case len(found) > 1:
		return nil, fmt.Errorf("%q is both a %s and a %s; choose with --kind", typ, reference.KindName(found[0].Kind), reference.KindName(found[1].Kind))
	case near != nil:
		return nil, near
	}
	known, err := w.library.List(cmd.Context(), namespace, o.kinds()...)
	if err != nil {
		return nil, err
	}
	name, _, _ := strings.Cut(typ, "@")
	advice := "See 'mizzen show' for the list. For one of your own, add -d PATH or --from-cluster"
	if o.readsCluster(cmd) {
		advice = "See 'mizzen show --from-cluster' for the list"
	}
	return nil, fmt.Errorf("there is no definition %q%s\n%s", typ, report.Suggestion(name, library.Names(known)), advice)
}

func (o *showOptions) list(cmd *cobra.Command, w *workspace, namespace string) error {
	all, err := w.library.List(cmd.Context(), namespace, o.kinds()...)
	if err != nil {
		return err
	}
	pages := make([]reference.Page, len(all))
	for i, definition := range all {
		pages[i] = reference.Summarize(definition)
	}
	switch o.output {
	case formatText:
		return printText(cmd.OutOrStdout(), reference.Index(pages, reference.Table))
	case formatMarkdown:
		return printText(cmd.OutOrStdout(), reference.Index(pages, reference.MarkdownTable))
	}
	return printData(cmd.OutOrStdout(), o.output, pages)
}

func (o *showOptions) completeTypes(cmd *cobra.Command, args []string, prefix string) (types []cobra.Completion, _ cobra.ShellCompDirective) {
	if len(args) > 0 {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	o.cluster.useShortTimeout()
	w, namespace, err := o.load(cmd)
	if err != nil {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	all, _ := w.library.List(cmd.Context(), namespace, o.kinds()...) // a prompt has no place for an error
	for _, definition := range all {
		if strings.HasPrefix(definition.Name, prefix) {
			types = append(types, cobra.CompletionWithDesc(definition.Name, reference.Summarize(definition).Description))
		}
	}
	return types, cobra.ShellCompDirectiveNoFileComp
}
