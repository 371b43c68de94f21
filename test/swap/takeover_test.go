package swap_test

import (
	"maps"
	"strings"

	"mizzen.dev/mizzen/api/oam"
	"mizzen.dev/mizzen/internal/store/encryption"
	"mizzen.dev/mizzen/test/testenv"
)

const policiesReport = "application-policies-shop-rewritten"

// requireTakeover checks what a controller has done since it started, to a cluster that was as before.
func (s *site) requireTakeover(c *controller, before stored) {
	s.Helper()
	s.settle(c)
	if !c.isMizzen {
		s.settle(c) // it collects garbage over two passes
	}
	after := s.stored()
	s.equal("the objects' UIDs", before.workloads(uidOf), after.workloads(uidOf))
	s.equal("the objects' content", before.workloads(contentOf), after.workloads(contentOf))
	s.equal("the pods", before.pods(), after.pods())
	s.equal("whether there are pods", s.hasPods, len(after.pods()) > 0)
	s.equal("the phases", before.phases(), after.phases())
	s.equal("the revisions and trackers", before.records(), after.records())
	s.equal("the runs", before.runs(s), after.runs(s))

	writes := c.proxy.Requests().Filter(testenv.Request.IsWrite, isNot("leases", "events"))
	if !c.isMizzen {
		// It patches each object at each pass, and asks again for the deletion that is held. The records have been compared above.
		s.requireNone("creation or deletion", writes.Filter(isNot("applicationrevisions", "resourcetrackers"), func(r testenv.Request) bool {
			return r.Verb != "patch" && r.Verb != "update" && !r.DryRun && r.Namespace != testenv.SystemNamespace &&
				r.Name != "held" && r.Name != policiesReport && !strings.HasSuffix(r.Name, "-context")
		}))
		return
	}
	// A step that is in flight applies its objects, which are then Mizzen's. The content has been compared above.
	// Mizzen also adds the schemas that vela-core could not make, and the WorkloadDefinitions that its webhook would have.
	// It gives types to the schemas that lack them.
	writes = writes.Filter(func(r testenv.Request) bool {
		return r.Verb != "create" && !strings.Contains(r.Name, "-schema-") || r.Namespace != testenv.SystemNamespace || isNot("configmaps", "workloaddefinitions")(r)
	})
	// It encrypts the secret part of a context that an earlier release stored in plain, and makes the key for that.
	writes = writes.Filter(func(r testenv.Request) bool {
		return r.Resource != "secrets" || r.Name != encryption.DefaultSecret && !strings.HasSuffix(r.Name, "-context")
	})
	s.requireNone("write but of status, a tracker's generation, a shard's claim, a revision's owner or the report of scoped policies", writes.Filter(func(r testenv.Request) bool {
		isClaim := r.Resource == "applications" && strings.Contains(string(r.Body), oam.LabelShardOwner)
		isDisowning := r.Resource == "definitionrevisions" && r.Verb == "patch" && strings.Contains(string(r.Body), `"ownerReferences":null`)
		return r.Subresource != "status" && r.Namespace != slow && (r.Resource != "resourcetrackers" || r.Verb != "update") &&
			r.Name != policiesReport && !isClaim && !isDisowning
	}))
	old, recent := before.workloads(versionOf), after.workloads(versionOf)
	for _, versions := range []map[string]any{old, recent} {
		maps.DeleteFunc(versions, func(key string, _ any) bool { return strings.Contains(key, " "+slow+"/") })
	}
	s.equal("the objects' resource versions", old, recent)
}
