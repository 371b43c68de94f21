package delivery_test

import (
	"testing"

	corev1 "k8s.io/api/core/v1"

	"mizzen.dev/mizzen/api/core/v1beta1"
)

const withoutDryRun = "--feature-gates=PreDispatchDryRun=false"

const invalidService = `{apiVersion: v1, kind: Service, metadata: {name: invalid}, spec: {ports: [{port: 99999}]}}`

func halfValid() v1beta1.Component {
	return objects("half", configMap("valid", "{}"), invalidService)
}

func TestAFailedDryRunAppliesNothingOfTheComponent(t *testing.T) {
	s := newScene(t)
	app := s.submit("app", halfValid())
	s.waitMessage(app, "pre-dispatch dryrun failed", "99999")
	s.equal("Ready", corev1.ConditionFalse, ready(app).Status)
	s.remove(app)
	s.requireNone("real write", s.proxy.Requests().Filter(changesTo("configmaps", "services"), notDelete))
}

func TestWithoutTheDryRunTheValidPartApplies(t *testing.T) {
	s := newScene(t, withoutDryRun, "--max-dispatch-concurrent=1")
	app := s.submit("app", halfValid())
	s.waitMessage(app, "99999")
	s.equal("objects", []string{"ConfigMap/valid"}, s.owned(app))
	s.remove(app)
}
