# A pod whose workload starts only on a node that passes. Copy the marked parts into your own.
apiVersion: v1
kind: Pod
metadata:
  name: rdma-workload
spec:
  restartPolicy: Never
  # Copy from here.
  hostNetwork: true # netdevs, addresses, routes and QoS
  hostPID: true # the limits of the host's daemons
  volumes:
    - name: host
      hostPath: {path: /, type: Directory}
    - name: dev
      hostPath: {path: /dev, type: Directory}
  initContainers:
    - name: rdma-audit
      # Your own image, with rdma-audit, libibverbs and its providers.
      image: registry.example/rdma-audit
      command: [rdma-audit, check, --host-root, /host, --wait, "120"]
      # For example: [--baseline, /host/etc/rdma-audit/site.toml]
      args: []
      terminationMessagePolicy: FallbackToLogsOnError
      securityContext:
        privileged: true # to open the verbs devices and read PCIe configuration space
        runAsUser: 0
      volumeMounts:
        - {name: host, mountPath: /host, readOnly: true, mountPropagation: HostToContainer}
        - {name: dev, mountPath: /dev}
  # Copy to here.
  containers:
    - name: workload
      image: registry.example/workload
