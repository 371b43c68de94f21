package app

import (
	"maps"

	ctrl "sigs.k8s.io/controller-runtime"

	"mizzen.dev/mizzen/config"
	"mizzen.dev/mizzen/internal/deliver/steps/call"
	"mizzen.dev/mizzen/internal/deliver/steps/charts"
	"mizzen.dev/mizzen/internal/deliver/steps/components"
	"mizzen.dev/mizzen/internal/deliver/steps/configs"
	"mizzen.dev/mizzen/internal/deliver/steps/dates"
	"mizzen.dev/mizzen/internal/deliver/steps/email"
	"mizzen.dev/mizzen/internal/deliver/steps/httpcall"
	"mizzen.dev/mizzen/internal/deliver/steps/kube"
	"mizzen.dev/mizzen/internal/deliver/steps/promcheck"
	"mizzen.dev/mizzen/internal/deliver/steps/query"
	"mizzen.dev/mizzen/internal/deliver/steps/runner"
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
	all, access, replyBytes := call.Table{}, kube.Access{CheckSize: callLimits(s).CheckResults}, s.Limits.HTTPReplyBytes
	for _, table := range []call.Table{
		components.Functions(components.Options{DeprecatedPolicySpec: s.Gates.Enabled(config.DeprecatedPolicySpec)}),
		kube.Functions(access),
		httpcall.Functions(access, httpLimits(s)),
		email.Functions(),
		promcheck.Functions(replyBytes),
		dates.Functions(),
		charts.Functions(t.charts),
		configs.Functions(access, t.calling),
		query.Functions(access, replyBytes),
	} {
		maps.Copy(all, table)
	}
	return all
}
