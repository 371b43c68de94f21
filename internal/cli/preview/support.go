package preview

import (
	"context"

	"mizzen.dev/mizzen/api/core/v1beta1"
	"mizzen.dev/mizzen/internal/cli/library"
	"mizzen.dev/mizzen/internal/cli/report"
	"mizzen.dev/mizzen/internal/plan/support"
	"mizzen.dev/mizzen/internal/plan/validate"
	"mizzen.dev/mizzen/internal/store/catalog"
)

// gates takes an Application at its word about expressions, since the controller's feature gates are not known here.
var gates = support.Gates{Expressions: true}

// supportsApplication reports what is not supported in the Application, and in the Workflow and Policy objects that are given for it.
func (r *run) supportsApplication(ctx context.Context) bool {
	app := &r.app.Application
	snapshot, err := r.Library.References(ctx, app)
	if err != nil { // following the workflow reports that
		snapshot = &v1beta1.Snapshot{Application: *app}
	}
	findings := gates.InSnapshot(app, snapshot)
	for _, finding := range findings {
		at := finding.Path
		if finding.Object != "" {
			at = "spec.workflow"
		}
		r.Report.Addf(report.Error, r.app.doc.At(at), "%s", finding)
	}
	return len(findings) == 0
}

// mayUse reports a definition that no Application can use. Its restrictions are for a cluster to judge.
func (r *run) mayUse(path, subject string, definition *library.Definition, typ string) bool {
	at, alone := r.app.doc.At(path+".type"), &v1beta1.Definitions{}
	definition.AddTo(alone, typ)
	if err := support.AsError(support.ThroughDefinition(definition.Object)); err != nil {
		r.Report.Addf(report.Error, at, "%s: %v", subject, err)
		return false
	}
	abstract := catalog.AbstractUses(alone, []catalog.Use{{Kind: definition.Kind, Type: typ}})
	for _, violation := range abstract {
		r.Report.Addf(report.Error, at, "%s: %s", subject, violation.Problem())
	}
	return len(abstract) == 0
}

func (r *run) reportConflicts() {
	for _, conflict := range validate.Conflicts(r.input.Definitions, r.app.Spec.Components) {
		r.Report.Addf(report.Error, r.app.doc.At(traitPath(componentPath(conflict.Component), conflict.Trait)+".type"), "%v", conflict)
	}
}
