name: e2e
version: 1.0.0
description: It asks for a version of KubeVela, as most official addons do.
system:
  vela: ">=v1.9.0"
