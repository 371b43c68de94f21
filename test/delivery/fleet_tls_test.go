package delivery_test

import (
	"testing"
)

func TestAGatewayWithoutACAIsVerified(t *testing.T) {
	const insecure = "--cluster-gateway-insecure-skip-tls-verify"
	s := newStoppedScene(t)
	a := s.join("a", nil)
	address, _ := s.gatewayTo(a)
	s.start(withMembers, "--cluster-gateway-url="+address)
	app := everywhere(s.app("app", note("note", "x")), a)
	s.create(app)
	s.waitMessage(app, a.name, "failed to verify certificate", insecure)
	s.requireNone("request", a.proxy.Requests())

	s.stop()
	s.start(withMembers, "--cluster-gateway-url="+address, insecure)
	s.waitRunning(app)
	s.equal("delivered", true, a.has(s.configMap("note")))
}
