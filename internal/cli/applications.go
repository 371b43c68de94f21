package cli

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/internal/cli/preview"
	"mizzen.dev/mizzen/internal/cli/report"
	"mizzen.dev/mizzen/internal/kube/manifests"
)

// fileFlags names the files that a command is about.
type fileFlags struct {
	paths     []string
	recursive bool
	// anyKind accepts files that hold only definitions, Workflows or Policies, and no Application.
	anyKind bool
}

func (f *fileFlags) addTo(cmd *cobra.Command, content string, extensions ...string) {
	cmd.Flags().StringSliceVarP(&f.paths, "filename", "f", nil, "A file or folder of "+content+", or - for standard input. May be repeated.")
	cmd.Flags().BoolVarP(&f.recursive, "recursive", "R", false, "Also read the folders inside those of -f.")
	complete(cmd, "filename", cobra.FixedCompletions(extensions, cobra.ShellCompDirectiveFilterFileExt))
}

func noArgumentsButFiles(cmd *cobra.Command, args []string) error {
	if len(args) > 0 {
		return usageError(cmd, fmt.Errorf("unexpected argument %q; put -f before each file", args[0]))
	}
	return nil
}

// validate takes the paths of other flags too, since they share standard input.
func (f *fileFlags) validate(others []string) error {
	all := slices.Concat(f.paths, others)
	switch first := slices.Index(all, manifests.Stdin); {
	case len(f.paths) == 0:
		return errors.New("name a file with -f, or standard input with -f -")
	case first >= 0 && slices.Contains(all[first+1:], manifests.Stdin):
		return errors.New("standard input can be read only once")
	}
	return nil
}

// read returns the documents that are Applications. Definitions, Workflows and Policies among the others join the library.
func (f *fileFlags) read(cmd *cobra.Command, w *workspace, namespace string) (apps []*manifests.Document) {
	finder := manifests.Finder{Stdin: cmd.InOrStdin(), Extensions: []string{".yaml", ".yml", ".json"}, Recursive: f.recursive}
	if f.anyKind {
		finder.Extensions = append(finder.Extensions, ".cue")
	}
	given := len(w.library.Given())
	seen := map[string]bool{}
	var without, empty []manifests.Position
	for _, path := range f.paths {
		files, errs := finder.Read(path)
		w.report.AddErrors(errs...)
		for _, file := range files {
			if seen[filepath.Clean(file.Name)] {
				continue
			}
			seen[filepath.Clean(file.Name)] = true
			before := w.report.Count(report.Error)
			definitions, others := w.add(cmd.Context(), file)
			apps = append(apps, w.applicationsAmong(others, namespace)...)
			switch at := (manifests.Position{File: file.Name}); {
			case w.report.Count(report.Error) > before:
			case definitions+len(others) == 0:
				empty = append(empty, at)
			default:
				without = append(without, at)
			}
		}
	}
	severity := report.Warning
	foundNothing := len(apps) == 0 && (!f.anyKind || len(w.library.Given()) == given)
	if foundNothing && w.report.Count(report.Error) == 0 {
		severity = report.Error
		for _, at := range without {
			w.report.Addf(severity, at, "there is no Application in the file, only other kinds")
		}
	}
	for _, at := range empty {
		w.report.Addf(severity, at, "there is no Application in the file; it is empty")
	}
	return apps
}

// ownKinds are those of core.oam.dev/v1beta1. Any other in that group is a typo, which must not be skipped.
var ownKinds = []string{
	"Application", "ApplicationRevision", "ComponentDefinition", "DefinitionRevision", "PolicyDefinition",
	"ResourceTracker", "TraitDefinition", "WorkflowStepDefinition", "WorkloadDefinition",
}

func (w *workspace) applicationsAmong(docs []*manifests.Document, namespace string) (apps []*manifests.Document) {
	for _, doc := range docs {
		switch {
		case preview.IsApplication(doc):
			apps = append(apps, doc)
		case doc.APIVersion == v1beta1.GroupVersion.String() && !slices.Contains(ownKinds, doc.Kind):
			w.report.Addf(report.Error, doc.At("kind"), "there is no kind %q%s", doc.Kind, report.Suggestion(doc.Kind, ownKinds))
		case w.sources != nil && preview.IsSource(doc):
			w.sources.Add(doc, namespace)
		case !w.library.AddReferred(doc, namespace, w.report):
			w.report.Addf(report.Note, doc.At(""), "the %s (%s) is skipped; it is not an Application of core.oam.dev, nor a definition", doc.Kind, doc.APIVersion)
		}
	}
	return apps
}
