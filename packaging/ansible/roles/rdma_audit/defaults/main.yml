rdma_audit_program: rdma-audit
# For check alone, such as [--baseline, /etc/rdma-audit/site.toml, --wait, 120]. Paths are on the node.
rdma_audit_check_options: []
# For both check and snapshot, such as [--exclude-device, mlx5_2].
rdma_audit_host_options: []
# The folder on the controller that gets HOST.toml.
rdma_audit_snapshots: "{{ playbook_dir }}/snapshots"
