apiVersion: batch/v1
kind: Job
metadata: {name: once}
spec:
  completions: 3
  parallelism: 3
  template:
    metadata: {labels: {trial: once}}
    spec:
      restartPolicy: Never
      containers: [{name: main, image: main}]
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: agent}
spec:
  selector: {matchLabels: {trial: agent}}
  template:
    metadata: {labels: {trial: agent}}
    spec:
      containers: [{name: main, image: main}]
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: store}
spec:
  replicas: 2
  selector: {matchLabels: {trial: store}}
  template:
    metadata: {labels: {trial: store}}
    spec:
      # Longer than the test waits, so the pods go only if a node finishes their deletion.
      terminationGracePeriodSeconds: 600
      initContainers:
        - {name: prepare, image: prepare}
        - {name: sidecar, image: sidecar, restartPolicy: Always}
      containers: [{name: main, image: main}]
