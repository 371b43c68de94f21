apiVersion: v2
name: stand-in
description: Served as podinfo and as crossplane. It has only what KubeVela's specs look at.
version: 0.1.0
