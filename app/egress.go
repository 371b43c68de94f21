package app

import (
	"context"
	"os"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/klog/v2"
	ctrl "sigs.k8s.io/controller-runtime"

	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/config"
	"mizzen.dev/mizzen/internal/controller/application"
	"mizzen.dev/mizzen/internal/deliver/steps/web"
	"mizzen.dev/mizzen/internal/kube/egress"
)

// templateHTTPTimeout bounds one HTTP exchange of a template's, unless --max-workflow-http-timeout does.
const templateHTTPTimeout = 10 * time.Second

// limitEgress says in o which servers Applications may reach.
func limitEgress(mgr ctrl.Manager, s config.Settings, o *application.Options) (err error) {
	if s.Tenancy.LeastPrivilege || len(s.Tenancy.AllowedHosts) > 0 {
		o.AllowedHosts, err = egress.Parse(s.Tenancy.AllowedHosts)
		if err != nil {
			return err
		}
	}
	var fixed egress.DenyList
	if inPod() { // elsewhere, loopback is the machine of whoever started the process
		fixed = egress.LoopbackUnless(o.AllowedHosts)
	}
	if s.Gates.Enabled(config.BlockPrivateHTTPAddresses) {
		fixed = egress.JoinDenyLists(fixed, egress.Private)
	}
	if s.HTTP.DenyListType == "" {
		o.DenyLists = func(context.Context) (egress.DenyList, error) { return fixed, nil }
		return nil
	}
	lists, err := newDenyLists(mgr, s, fixed)
	if err != nil {
		return err
	}
	o.DenyLists = lists.DenyList
	return mgr.Add(lists)
}

func newDenyLists(mgr ctrl.Manager, s config.Settings, fixed egress.DenyList) (_ *egress.ConfigMaps, err error) {
	namespace := strings.TrimSpace(os.Getenv("POD_NAMESPACE"))
	if namespace == "" {
		namespace, err = leaseNamespace(s, inPod(), podNamespaceFile)
		if err != nil {
			return nil, err
		}
	}
	core, err := corev1client.NewForConfigAndClient(mgr.GetConfig(), mgr.GetHTTPClient())
	if err != nil {
		return nil, err
	}
	events := mgr.GetEventRecorderFor(oam.FieldManager) //nolint:staticcheck // The newer API needs a right that KubeVela's chart does not grant.
	return egress.NewConfigMaps(core.RESTClient(), namespace, s.HTTP.DenyListType, fixed, func(list *corev1.ConfigMap, err error) {
		klog.ErrorS(err, "A deny list has a fault; its other entries and its earlier ones are in force", "configMap", klog.KObj(list))
		events.Event(list, corev1.EventTypeWarning, "InvalidDenyList", err.Error())
	}), nil
}

func httpLimits(s config.Settings) web.Limits {
	limits := web.Limits{MaxTimeout: s.HTTP.MaxTimeout, ReplyBytes: s.Limits.HTTPReplyBytes, NoSteps: s.Gates.Enabled(config.DisableWorkflowHTTP)}
	if s.HTTP.MaxReplyBytes > 0 {
		limits.ReplyBytes, limits.ReplyFlag = s.HTTP.MaxReplyBytes, "--max-workflow-http-response-bytes"
	}
	return limits
}
