package app

import (
	"maps"

	ctrl "sigs.k8s.io/controller-runtime"

	"mizzen.dev/mizzen/config"
	"mizzen.dev/mizzen/internal/steps/call"
	"mizzen.dev/mizzen/internal/steps/components"
	"mizzen.dev/mizzen/internal/steps/runner"
)

func newStepRunner(mgr ctrl.Manager, t templates, s config.Settings) *runner.Runner {
	return &runner.Runner{
		Evaluator: t.calling,
		Functions: stepFunctions(t, s),
		Limits:    callLimits(s),
		Writer:    mgr.GetClient(),
		Reader:    mgr.GetAPIReader(),
		InMemory:  s.Workflow.InMemoryContext,
	}
}

// stepFunctions returns all that the templates of steps can call, beside what the runner answers itself.
func stepFunctions(t templates, s config.Settings) call.Table {
	all := call.Table{}
	for _, table := range []call.Table{
		components.Functions(components.Options{
			ClusterNamespace: s.Definitions.SystemNamespace, DeprecatedPolicySpec: s.Gates.Enabled(config.DeprecatedPolicySpec),
		}),
	} {
		maps.Copy(all, table)
	}
	return all
}
