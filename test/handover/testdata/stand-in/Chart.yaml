apiVersion: v2
name: vela-core
description: It has the kinds of object, the names and the hooks of KubeVela's chart, with small definitions of our own.
version: 0.0.1
