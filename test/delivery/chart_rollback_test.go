package delivery_test

import "testing"

// An upgrade hook of the older chart would migrate a database that the newer one has migrated already.
func TestARollbackOfAChartRunsItsRollbackHooks(t *testing.T) {
	s := newScene(t)
	server := s.serveShop(map[string]string{
		"templates/migrate.yaml": hookJob("migrate", "pre-upgrade", "helm.sh/hook-delete-policy: hook-succeeded"),
		"templates/before.yaml":  hookJob("before", "pre-rollback", ""),
		"templates/after.yaml":   hookJob("after", "post-rollback", ""),
	})
	app := s.deliver("app", shopRelease(server, "1.0.0", "values: {text: one}"))
	upgrade := func(text string) {
		s.edit(app, shopRelease(server, "1.0.0", "values: {text: "+text+"}"))
		s.endHook("migrate", true)
		s.waitRunning(app)
		s.equal("the description", "Upgrade complete", s.helmGet().Info.Description)
	}
	upgrade("two")

	s.mizzen("rollback", app.Name).exits(0)
	s.waitHook("before")
	s.waitHelmHistory("1 superseded", "2 deployed", "3 pending-rollback")
	s.equal("the text during the first hook", "two", s.text("shop"))
	s.endHook("before", true)
	s.endHook("after", true)
	s.waitRunning(app)
	s.equal("the text", "one", s.text("shop"))
	s.equal("the description", "Rollback to 1", s.helmGet().Info.Description)

	upgrade("two") // an edit is an upgrade, even to what has served before
}
