package delivery_test

import (
	"fmt"
	"testing"

	"mizzen.dev/mizzen/api/core/v1beta1"
)

// Each upgrade leaves a record, which only the trackers of the next few runs list.
func TestUpgradesThatNeverGetReadyStayWithinTheRevisionLimit(t *testing.T) {
	s := newScene(t, "--application-revision-limit=1")
	server := s.serveShop(nil)
	withText := func(text, more string) v1beta1.Component {
		return shopRelease(server, "1.0.0", fmt.Sprintf("values: {text: %s}, options: {maxHistory: 2}, %s", text, more))
	}
	app := s.deliver("app", withText("first", ""))
	for i := range 7 {
		text := fmt.Sprint("try-", i)
		s.edit(app, withText(text, "healthStatus: [{resource: {kind: ConfigMap}, condition: {type: Never}}]"))
		s.waitText("shop", text)
		s.settle()
	}
	// They are those of the good run and the last two, and at most two with the records of the others.
	if trackers := s.trackers(app); len(trackers) > 5 {
		s.Errorf("the trackers are %v", namesOf(trackers))
	}
	s.equal("revisions", []string{"app-v1", "app-v7", "app-v8"}, namesOf(s.revisions(app)))
	s.equal("history", []string{
		"1 superseded", "2 superseded", "3 superseded", "4 superseded", "5 superseded", "6 superseded", "7 superseded", "8 deployed",
	}, s.helmHistory())

	s.release(app, withText("last", ""))
	s.waitHelmHistory("8 superseded", "9 deployed")
	s.remove(app)
}
