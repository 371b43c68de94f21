apiVersion: v2
name: mizzen
description: An application-delivery controller that serves KubeVela's core.oam.dev API.
type: application
version: 0.1.0
appVersion: v0.1.0
kubeVersion: ">=1.25.0-0"
keywords: [oam, kubevela, delivery, cue]
