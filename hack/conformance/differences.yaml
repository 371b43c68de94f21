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
