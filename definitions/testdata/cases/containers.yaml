- case: command replaces both
  properties: &run {image: i, cmd: [old], args: [a, b, c]}
  traits: [{type: command, properties: {command: [new, x], args: [z]}}]
- {case: command with no edit, properties: *run, traits: [{type: command}]}
- {case: command with no edit and no args, traits: [{type: command}]}
- {case: command alone, traits: [{type: command, properties: {command: [new]}}]}
- {case: command empties, properties: *run, traits: [{type: command, properties: {command: [], args: []}}]}
- {case: command adds and deletes, properties: *run, traits: [{type: command, properties: {addArgs: [c, d, d, e, b], delArgs: [b, e]}}]}
- {case: command adds to none, traits: [{type: command, properties: {addArgs: [a]}}]}
- {case: command with args and addArgs, properties: *run, traits: [{type: command, properties: {args: [z], addArgs: [a]}}]}
- {case: command with args and delArgs, properties: *run, traits: [{type: command, properties: {args: [z, a], delArgs: [a]}}]}
- {case: command for a stranger, traits: [{type: command, properties: {containerName: x, command: [a]}}]}
- case: command for several
  traits:
    - &side {type: sidecar, properties: {name: side, image: s}}
    - {type: command, properties: {containers: [{containerName: side, command: [a]}, {containerName: web, args: [b]}]}}
- {case: command for an unnamed one, traits: [{type: command, properties: {containers: [{command: [a]}]}}]}
- {case: image, traits: [{type: container-image, properties: {image: new}}]}
- case: image and policy
  properties: {image: i, imagePullPolicy: Never}
  traits: [{type: container-image, properties: {image: new, imagePullPolicy: Always}}]
- {case: image keeps the policy, properties: {image: i, imagePullPolicy: Never}, traits: [{type: container-image, properties: {image: new}}]}
- {case: image for a stranger, traits: [{type: container-image, properties: {containerName: x, image: new}}]}
- {case: image missing, traits: [{type: container-image}]}
- case: image for several
  traits: [*side, {type: container-image, properties: {containers: [{containerName: side, image: a}, {containerName: web, image: b}]}}]
- {case: ports where there are none, traits: [{type: container-ports, properties: {ports: [{containerPort: 80, hostPort: 8080, hostIP: 10.0.0.1}, {containerPort: 53, protocol: UDP}]}}]}
- case: ports merge
  properties: &ports {image: i, ports: [{port: 80}, {port: 81}, {port: 53, protocol: UDP}]}
  traits: [{type: container-ports, properties: {ports: [{containerPort: 90}, {containerPort: 81, hostPort: 8081, hostIP: 10.0.0.1}, {containerPort: 53, hostPort: 5353}]}}]
- {case: ports over the old port, differs: fails, properties: {image: i, port: 80}, traits: [{type: container-ports, properties: {ports: [{containerPort: 80, hostPort: 1}]}}]}
- case: ports twice
  differs: unbinds the ports that are not listed
  properties: *ports
  traits:
    - {type: container-ports, properties: {ports: [{containerPort: 80, hostPort: 1, hostIP: 10.0.0.1}, {containerPort: 81, hostPort: 3}]}}
    - {type: container-ports, properties: {ports: [{containerPort: 80, hostPort: 2}]}}
- {case: no ports, traits: [{type: container-ports}]}
- {case: no new ports, properties: *ports, traits: [{type: container-ports}]}
- case: ports for several
  traits: [*side, {type: container-ports, properties: {containers: [{containerName: side, ports: [{containerPort: 1}]}, {containerName: web, ports: [{containerPort: 2}]}]}}]
- {case: default security, differs: fails, traits: [{type: securitycontext}]}
- case: full security
  traits: [{type: securitycontext, properties: {allowPrivilegeEscalation: true, privileged: true, readOnlyRootFilesystem: true, runAsNonRoot: false, runAsUser: 1, runAsGroup: 2, addCapabilities: [A], dropCapabilities: [B]}}]
- case: security for several
  traits: [*side, {type: securitycontext, properties: {containers: [{containerName: side, runAsUser: 1}, {containerName: web, dropCapabilities: [ALL]}]}}]
- {case: security twice, traits: [{type: securitycontext, properties: {runAsUser: 1}}, {type: securitycontext, properties: {privileged: true}}]}
- {case: security in conflict, traits: [{type: securitycontext, properties: {runAsUser: 1}}, {type: securitycontext, properties: {runAsUser: 2}}]}
- {case: security for a stranger, traits: [{type: securitycontext, properties: {containerName: x}}]}
- {case: default startup probe, traits: [{type: startup-probe, properties: {exec: {command: [a]}}}]}
- case: full startup probe
  traits: [{type: startup-probe, properties: {initialDelaySeconds: 1, periodSeconds: 2, timeoutSeconds: 3, successThreshold: 1, failureThreshold: 5, terminationGracePeriodSeconds: 6, httpGet: {port: 80, path: /, host: h, scheme: HTTPS, httpHeaders: [{name: a, value: b}]}}}]
- case: startup probes for several
  differs: fails
  traits: [*side, {type: startup-probe, properties: {probes: [{containerName: side, grpc: {port: 1, service: s}}, {containerName: web, tcpSocket: {port: 2, host: h}}]}}]
- {case: startup probe for an unnamed one, traits: [{type: startup-probe, properties: {probes: [{grpc: {port: 1}}]}}]}
- {case: startup probe for a stranger, traits: [{type: startup-probe, properties: {containerName: x, grpc: {port: 1}}}]}
- case: lifecycle
  traits: [*side, {type: lifecycle, properties: {postStart: {exec: {command: [a]}}, preStop: {httpGet: {port: 80, path: /, host: h, httpHeaders: [{name: a, value: b}]}}}}]
- {case: lifecycle by TCP, traits: [{type: lifecycle, properties: {preStop: {tcpSocket: {port: 80, host: h}}}}]}
- {case: empty lifecycle, traits: [{type: lifecycle}]}
- {case: no resources, traits: [{type: resource}]}
- {case: cpu and memory beside a sidecar, differs: fails, traits: [*side, {type: resource, properties: {cpu: 0.5, memory: 1Gi}}]}
- {case: cpu alone, differs: drops it, traits: [{type: resource, properties: {cpu: 500m}}]}
- {case: memory alone, differs: drops it, traits: [{type: resource, properties: {memory: 1Gi}}]}
- {case: requests alone, traits: [{type: resource, properties: {requests: {cpu: 2}}}]}
- {case: limits alone, traits: [{type: resource, properties: {limits: {memory: 1Gi}}}]}
- {case: limits beside cpu and memory, traits: [{type: resource, properties: {cpu: 1, memory: 1Gi, limits: {cpu: 2, memory: 2Gi}}}]}
- {case: resources over the component's, properties: {image: i, cpu: "3", memory: 3Gi}, traits: [{type: resource, properties: {cpu: 1, memory: 1Gi}}]}
- {case: requests over the component's, properties: {image: i, cpu: "3", memory: 3Gi}, traits: [{type: resource, properties: {requests: {cpu: 1, memory: 1Gi}}}]}
- {case: resources of a cron-task, type: cron-task, properties: {image: i, schedule: "@daily", cpu: "3"}, traits: [{type: resource, properties: {cpu: 1, memory: 1Gi}}]}
- case: resources of a container with another name
  differs: fails
  type: k8s-objects
  properties: &foreign {objects: [{apiVersion: apps/v1, kind: Deployment, spec: {template: {spec: {containers: [{name: a, resources: {limits: {gpu: 1}}}, {name: b}]}}}}]}
  traits: [{type: resource, properties: {cpu: 1, memory: 1Gi}}]
- {case: bad memory, traits: [{type: resource, properties: {cpu: 1, memory: 1.5Gi}}]}
- case: init container
  traits: [{type: init-container, properties: &init {name: init, image: b, appMountPath: /app, initMountPath: /init}}]
- case: two init containers beside other volumes
  differs: fails
  properties: &mounted {image: i, env: [{name: A, value: a}], volumeMounts: {emptyDir: [{name: e, mountPath: /e}]}}
  traits:
    - *side
    - {type: init-container, properties: *init}
    - {type: init-container, properties: {name: two, image: b, appMountPath: /two, initMountPath: /i, mountName: m, cmd: [a], args: [b], env: [{name: A, value: b}], imagePullPolicy: Never, extraVolumeMounts: [{name: e, mountPath: /x}]}}
- {case: init containers that share a volume, traits: [{type: init-container, properties: *init}, {type: init-container, properties: {<<: *init, name: two}}]}
- {case: init container for a container with another name, differs: adds a container without an image, type: k8s-objects, properties: *foreign, traits: [{type: init-container, properties: *init}]}
- {case: binding, properties: *mounted, traits: [*side, {type: service-binding, properties: &bind {envMappings: {Z: {secret: s}, B: {secret: s, key: k}}}}]}
- {case: binding over a value, differs: keeps the value too, properties: *mounted, traits: [{type: service-binding, properties: {envMappings: {A: {secret: s}}}}]}
- {case: binding for a container with another name, differs: adds a container without an image, type: k8s-objects, properties: *foreign, traits: [{type: service-binding, properties: *bind}]}
- {case: no storage, traits: [{type: storage}]}
- case: storage of each kind
  properties: *mounted
  traits:
    - *side
    - type: storage
      properties:
        hostPath: [{name: h, path: /x, mountPath: /h}]
        emptyDir: [{name: d, mountPath: /d}]
        secret: [{name: s, mountPath: /s}]
        configMap: [{name: c, mountPath: /c}]
        pvc: [{name: p, mountPath: /p}]
- case: storage with every option
  properties: *mounted
  traits:
    - type: storage
      properties:
        hostPath: [{name: h, path: /x, mountPath: /h, type: Socket}]
        emptyDir: [{name: d, mountPath: /d, subPath: d, medium: Memory}]
        secret: [{name: s, mountPath: /s, subPath: s, defaultMode: 256, items: [{key: k, path: p}], data: {k: dg==}, stringData: {l: v}, mountToEnv: {envName: S, secretKey: k}, mountToEnvs: [{envName: T, secretKey: l}]}]
        configMap: [{name: c, mountPath: /c, subPath: c, defaultMode: 256, items: [{key: k, path: p}], data: {k: v}, mountToEnv: {envName: C, configMapKey: k}, mountToEnvs: [{envName: D, configMapKey: l}]}]
        pvc: [{name: p, mountPath: /p, subPath: p, volumeName: v, accessModes: [ReadWriteMany], storageClassName: fast, resources: {requests: {storage: 1Gi}, limits: {storage: 2Gi}}, dataSource: {name: a, kind: K, apiGroup: g}}]
- {case: storage from a reference, traits: [{type: storage, properties: {pvc: [{name: p, mountPath: /p, dataSourceRef: {name: a, kind: K, apiGroup: g}}]}}]}
- {case: storage by expression, differs: puts the selector into dataSource, traits: [{type: storage, properties: {pvc: [{name: p, mountPath: /p, selector: {matchLabels: {a: b}, matchExpressions: {key: a, operator: In, values: [b]}}}]}}]}
- {case: read-only storage, traits: [{type: storage, properties: {secret: [{name: s, mountPath: /s, readOnly: true}], configMap: [{name: c, mountPath: /c, readOnly: true}]}}]}
- {case: block storage, differs: adds an empty mount, traits: [{type: storage, properties: {pvc: [{name: p, mountPath: /dev/p, volumeMode: Block, subPath: s}]}}]}
- case: storage that exists
  traits: [{type: storage, properties: {pvc: [{name: p, mountPath: /p, mountOnly: true}], secret: [{name: s, mountPath: /s, mountOnly: true}], configMap: [{name: c, mountPath: /c, mountOnly: true}]}}]
- case: storage for variables only
  traits: [{type: storage, properties: {secret: [{name: s, mountToEnv: {envName: S, secretKey: k}}], configMap: [{name: c, mountToEnv: {envName: C, configMapKey: k}}]}}]
- case: storage mounted twice
  traits: [{type: storage, properties: {pvc: [{name: p, mountPath: /a, subPath: a}, {name: p, mountPath: /b, subPath: b}], configMap: [{name: c, mountPath: /c, data: {k: v}}, {name: c, mountPath: /d, mountOnly: true}]}}]
- case: storage twice
  traits: [{type: storage, properties: {emptyDir: [{name: a, mountPath: /a}]}}, {type: storage, properties: {emptyDir: [{name: b, mountPath: /b}]}}]
- {case: storage for a container with another name, type: k8s-objects, properties: *foreign, traits: [{type: storage, properties: {emptyDir: [{name: a, mountPath: /a}]}}]}
- {case: startup probe in two traits, traits: [{type: startup-probe, properties: {grpc: {port: 1, service: s}, periodSeconds: 1}}, {type: startup-probe, properties: {timeoutSeconds: 2}}]}
- {case: command with an unknown property, traits: [{type: command, properties: {comand: [a]}}]}
- {case: requests beside cpu and memory, traits: [{type: resource, properties: {cpu: 1, memory: 1Gi, requests: {cpu: 2, memory: 2Gi}}}]}
- {case: cpu and memory of one container, traits: [{type: resource, properties: {cpu: 0.5, memory: 1Gi}}]}
- case: resources beside a GPU
  differs: drops the GPU
  type: k8s-objects
  properties: {objects: [{apiVersion: apps/v1, kind: Deployment, spec: {template: {spec: {containers: [{name: a, resources: {limits: {gpu: 1}}}]}}}}]}
  traits: [{type: resource, properties: {cpu: 1, memory: 1Gi}}]
- {case: resources without pods, type: k8s-objects, properties: {objects: [{apiVersion: v1, kind: ConfigMap}]}, traits: [{type: resource, properties: {cpu: 1, memory: 1Gi}}]}
- case: full init container
  traits: [{type: init-container, properties: {<<: *init, mountName: m, cmd: [a], args: [b], env: [{name: A, value: b}], imagePullPolicy: Never, extraVolumeMounts: [{name: e, mountPath: /x}]}}]
- {case: storage over a variable, differs: keeps the value too, properties: *mounted, traits: [{type: storage, properties: {configMap: [{name: c, mountToEnv: {envName: A, configMapKey: k}}]}}]}
- case: storage mounted twice beside other mounts
  differs: drops the first mount
  properties: *mounted
  traits: [{type: storage, properties: {emptyDir: [{name: d, mountPath: /a}, {name: d, mountPath: /b}]}}]
- case: storage with variables from several objects
  traits: [{type: storage, properties: {configMap: [{name: c, data: {a: b}, mountToEnvs: [{envName: A, configMapKey: a}]}, {name: d, mountToEnv: {envName: B, configMapKey: b}}, {name: c, data: {c: d}}]}}]
- {case: a claim without a path, traits: [{type: storage, properties: {pvc: [{name: p}]}}]}
- case: sidecar with ports
  differs: drops them before v1.11.1
  traits: [{type: sidecar, properties: {name: side, image: s, ports: [{containerPort: 80}, {containerPort: 53, protocol: UDP, name: dns, hostPort: 5353}]}}]
- {case: sidecar with a port out of range, differs: drops it before v1.11.1, traits: [{type: sidecar, properties: {name: side, image: s, ports: [{containerPort: 65536}]}}]}
