- name: Gate on the RDMA configuration
  # No setting is changed, so a dry run gates too.
  check_mode: false
  block:
    - name: Check the node
      ansible.builtin.command:
        argv: "{{ [rdma_audit_program, 'check'] + rdma_audit_host_options + rdma_audit_check_options }}"
      environment: {COLUMNS: "1000"}
      register: rdma_audit_check
      changed_when: false
      failed_when: false

    - name: Make a file for the snapshot
      ansible.builtin.tempfile: {prefix: rdma-audit.}
      register: rdma_audit_file
      changed_when: false

    - name: Take a snapshot
      ansible.builtin.command:
        argv: "{{ [rdma_audit_program, 'snapshot', '-o', rdma_audit_file.path] + rdma_audit_host_options }}"
      register: rdma_audit_snapshot
      changed_when: false
      # An incomplete snapshot is still worth having.
      failed_when: rdma_audit_snapshot.rc not in [0, 3]

    - name: Fetch the snapshot
      ansible.builtin.fetch:
        src: "{{ rdma_audit_file.path }}"
        dest: "{{ rdma_audit_snapshots }}/{{ inventory_hostname }}.toml"
        flat: true
      changed_when: false

  always:
    - name: Remove the file
      ansible.builtin.file: {path: "{{ rdma_audit_file.path }}", state: absent}
      when: rdma_audit_file.path is defined
      changed_when: false

    - name: Fail unless the node passed
      ansible.builtin.fail:
        msg: "{{ [rdma_audit_check.stdout | default(''), rdma_audit_check.stderr | default(''),
          rdma_audit_check.msg | default('')] | select | join('\n') }}"
      when: rdma_audit_check.rc | default(2) != 0
