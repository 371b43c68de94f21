- {case: bare task, type: task}
- case: task with everything
  type: task
  properties: &batch
    image: i
    count: 3
    restart: OnFailure
    cmd: [a, b]
    cpu: "0.5"
    memory: 1Gi
    labels: {team: a}
    annotations: {note: b}
    imagePullPolicy: Always
    imagePullSecrets: [s]
    env: [{name: A, value: b}, {name: B, valueFrom: {secretKeyRef: {name: s, key: k}}}]
    volumes:
      - {name: e, mountPath: /e}
      - {name: p, mountPath: /p, type: pvc, claimName: c}
      - {name: c, mountPath: /c, type: configMap, cmName: m, items: [{key: k, path: p}]}
      - {name: s, mountPath: /s, type: secret, secretName: m}
- case: task with probes
  differs: drops them
  type: task
  properties: &probes {image: i, livenessProbe: {exec: {command: [a]}}, readinessProbe: {httpGet: {path: /, port: 80}}}
- case: task ignores volumeMounts
  type: task
  properties: {image: i, volumeMounts: {emptyDir: [{name: e, mountPath: /e}]}}
- {case: bare cron-task, type: cron-task, properties: {image: i, schedule: "@daily"}}
- {case: cron-task on 1.24, minor: 24, type: cron-task, properties: {image: i, schedule: "@daily"}}
- {case: cron-task on 1.20, minor: 20, type: cron-task, properties: {image: i, schedule: "@daily"}}
- {case: cron-task on 1.25, minor: 25, type: cron-task, properties: {image: i, schedule: "@daily"}}
- {case: cron-task without a schedule, type: cron-task}
- case: cron-task with everything
  type: cron-task
  properties:
    <<: *batch
    schedule: "@daily"
    startingDeadlineSeconds: 1
    suspend: true
    concurrencyPolicy: Forbid
    successfulJobsHistoryLimit: 4
    failedJobsHistoryLimit: 5
    ttlSecondsAfterFinished: 6
    activeDeadlineSeconds: 7
    backoffLimit: 8
    hostAliases: [{ip: 10.0.0.1, hostnames: [h]}]
- {case: cron-task with probes, differs: drops them, type: cron-task, properties: {<<: *probes, schedule: "@daily"}}
- case: cron-task with mounts
  type: cron-task
  properties:
    image: i
    schedule: "@daily"
    volumeMounts: &mounts
      hostPath: [{name: h, mountPath: /h, path: /x, subPath: h}]
      emptyDir: [{name: e, mountPath: /e, medium: Memory, subPath: e}]
      secret: [{name: s, mountPath: /s, secretName: m, subPath: s, items: [{key: k, path: p}]}]
      configMap: [{name: c, mountPath: /c, cmName: m, defaultMode: 256, subPath: c}]
      pvc: [{name: p, mountPath: /p, claimName: c, subPath: p}]
- case: cron-task mounts a volume twice
  type: cron-task
  properties: &twice {image: i, schedule: "@daily", volumeMounts: {emptyDir: [{name: e, mountPath: /a}, {name: e, mountPath: /b}]}}
- case: cron-task with both kinds of volumes
  type: cron-task
  properties: &both {image: i, schedule: "@daily", volumes: [{name: v, mountPath: /v}], volumeMounts: {emptyDir: [{name: e, mountPath: /a}]}}
- {case: bare daemon, type: daemon}
- case: daemon with everything
  type: daemon
  properties: &served
    <<: [*batch, *probes]
    args: [c]
    addRevisionLabel: true
    hostAliases: [{ip: 10.0.0.1, hostnames: [h]}]
    exposeType: NodePort
    ports: [{port: 80, expose: true}, {port: 81, name: own, expose: true}, {port: 82}]
- case: daemon with a UDP port
  differs: exposes it as TCP
  type: daemon
  properties: &udp {image: i, ports: [{port: 53, protocol: UDP, expose: true}, {port: 54, protocol: SCTP}]}
- case: daemon with one port for two protocols
  differs: gives both one name
  type: daemon
  properties: &dns {image: i, ports: [{port: 53, expose: true}, {port: 53, protocol: UDP, expose: true}]}
- {case: daemon with the old port, type: daemon, properties: {image: i, port: 80}}
- {case: daemon with both kinds of ports, type: daemon, properties: {image: i, port: 80, ports: [{port: 81}]}}
- case: daemon ignores containerPort and nodePort
  type: daemon
  properties: &mapped {image: i, exposeType: NodePort, ports: [{port: 80, containerPort: 8080, nodePort: 30081, expose: true}]}
- {case: daemon with mounts, type: daemon, properties: {image: i, volumeMounts: *mounts}}
- case: daemon with mount options
  type: daemon
  properties: {image: i, volumeMounts: {hostPath: [{name: h, mountPath: /h, path: /x, readOnly: true, mountPropagation: HostToContainer}]}}
- {case: daemon mounts a volume twice, type: daemon, properties: *twice}
- {case: daemon with both kinds of volumes, type: daemon, properties: *both}
- {case: bare statefulset, type: statefulset}
- {case: statefulset with everything, type: statefulset, properties: *served}
- {case: statefulset with a UDP port, type: statefulset, properties: *udp}
- {case: statefulset with one port for two protocols, type: statefulset, properties: *dns}
- {case: statefulset with the old port, type: statefulset, properties: {image: i, port: 80}}
- {case: statefulset with mapped ports, type: statefulset, properties: *mapped}
- {case: statefulset with mounts, type: statefulset, properties: {image: i, volumeMounts: *mounts}}
- {case: statefulset mounts a volume twice, type: statefulset, properties: *twice}
- {case: statefulset with both kinds of volumes, type: statefulset, properties: *both}
- {case: no references, type: ref-objects, properties: {objects: []}}
- {case: no objects property, type: ref-objects, properties: {}}
- case: fetched references
  type: ref-objects
  properties:
    objects:
      - {apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {k: v}}
      - {apiVersion: v1, kind: ConfigMap, metadata: {name: b}}
      - {apiVersion: v1, kind: Secret, metadata: {name: c}}
- {case: references that are not fetched, type: ref-objects, properties: {objects: [{resource: configmap, name: a}]}}
