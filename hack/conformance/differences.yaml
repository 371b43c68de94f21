# The specs of KubeVela's suites that fail with Mizzen (failsWith), or that are left out. docs/conformance.md explains each.
# A name that ends with * stands for all that begin so.

- reason: Their set-up forwards ports to registries that run in pods.
  suite: e2e
  specs:
    - Helmchart Auth *

- reason: They need a container that really runs.
  suite: multicluster
  specs:
    - Test multicluster CLI commands Test debugging tools in multicluster Test vela exec
    - Test multicluster CLI commands Test debugging tools in multicluster Test vela logs
    - Test multicluster CLI commands Test debugging tools in multicluster Test vela port-forward

- reason: It joins a cluster at a public address.
  suite: multicluster
  runsOffline: true
  specs:
    - Test multicluster scenario Test multi-cluster Application Test application with failed gc and restart workflow

- reason: Mizzen refuses the same input, in words of its own.
  suite: e2e
  failsWith: [mizzen, swap]
  specs:
    - Application AutoUpdate Enabled When Autoupdate and Publish version annotation are specified in application, app creation should fail
    - Application required-parameter validation fails when the required parameter is missing
    - Definition Output Validation E2E tests Test validation for outputs with non-existent CRDs Should reject ComponentDefinition with invalid apiVersion format
    - Definition Output Validation E2E tests Test validation for outputs with non-existent CRDs Should reject ComponentDefinition with multiple invalid CRDs
    - Definition Output Validation E2E tests Test validation for outputs with non-existent CRDs Should reject ComponentDefinition with non-existent CRD in outputs
    - Definition Output Validation E2E tests Test validation for outputs with non-existent CRDs Should reject PolicyDefinition with non-existent CRD in outputs
    - Definition Output Validation E2E tests Test validation for outputs with non-existent CRDs Should reject TraitDefinition with mixed valid and invalid outputs
    - Definition Output Validation E2E tests Test validation for outputs with non-existent CRDs Should reject TraitDefinition with non-existent CRD in outputs
    - Definition Output Validation E2E tests Test validation for outputs with non-existent CRDs Should reject WorkflowStepDefinition with mixed valid and invalid resources
    - Definition Output Validation E2E tests Test validation for outputs with non-existent CRDs Should reject WorkflowStepDefinition with non-existent CRD in outputs
    - Helmchart valuesFrom Cross-namespace valuesFrom references are rejected *
    - Helmchart valuesFrom Invalid YAML in a source is never swallowed by optional:true *
    - Helmchart valuesFrom Required missing valuesFrom source fails the workflow with a clear error *

- reason: The values are given to a component that the Application does not have, so the one that it has could never be rendered.
  suite: e2e
  failsWith: [mizzen, swap]
  specs:
    - Application required-parameter validation succeeds when the parameter is provided in a policy
    - Application required-parameter validation succeeds when the parameter is provided in the workflow

- reason: The spec damages a release and waits to see the damage, which Mizzen has often repaired before it looks.
  suite: e2e
  failsWith: [mizzen, swap]
  mayPass: true
  specs:
    - Helmchart Health Checks Custom Health Check — Deployment Available should self-heal when scaled to 0
    - Helmchart Health Checks Custom Health Check — Multiple Criteria (Two Components) should detect unhealthy when one Deployment is deleted and self-heal
    - Helmchart Self-Healing Delete ONLY the Helm Release Secret should recover release secrets without affecting running pods
    - Helmchart Self-Healing Delete a Single Managed Resource (Deployment) should recover when the Deployment is deleted via kubectl
    - Helmchart Self-Healing Delete the Namespace should recover after namespace deletion
    - Helmchart Self-Healing Helm Uninstall the Release should recover after external helm uninstall
    - Helmchart Self-Healing Mutate a Managed Resource (Scale Deployment) should revert manual scaling back to 2 replicas
    - Helmchart valuesFrom Self-healing restores a CM-backed Deployment after manual delete should recreate the Deployment with the same CM values after it is deleted

- reason: It deletes a definition that an Application uses, which the webhooks of Mizzen's chart refuse.
  suite: multicluster
  failsWith: [mizzen]
  specs:
    - Test multicluster scenario Test multi-cluster Application Test application with component using cluster context

- reason: >-
    Mizzen reports at once that the cluster is unreachable, and the spec's own write then conflicts with that. Past that point, it expects
    the objects on a cluster to be forgotten when its Secret is deleted. Mizzen tracks them until someone abandons the cluster.
  suite: multicluster
  failsWith: [mizzen, swap]
  specs:
    - Test multicluster scenario Test multi-cluster Application Test application with failed gc and restart workflow
