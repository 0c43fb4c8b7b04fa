# shellcheck shell=bash disable=SC2154
# `probe` under each limit. test_probe.py judges what is recorded.

# probe NAME KIND [OPTION...]: without the capability that lifts memlock.
probe() { record "probe-$1" as_user rdma-audit probe "${@:2}" --device "$plain_rdma" --timeout 120 --format json; }

interrupt_probe() {
  local status=0
  rdma-audit probe qp --device "$plain_rdma" --max 1M --timeout 120 >probe-interrupted.out 2>probe-interrupted.err &
  wait_for grep -q 'so far' probe-interrupted.err
  kill -INT $!
  wait $! || status=$?
  echo "$status" >probe-interrupted.status
}

run_probes() {
  local maps
  record probe-resources-before rdma -j resource
  (ulimit -l 1024 && probe memlock mr)

  maps=$(</proc/sys/vm/max_map_count)
  echo 1000 >/proc/sys/vm/max_map_count
  probe maps qp
  echo "$maps" >/proc/sys/vm/max_map_count

  echo +rdma >/sys/fs/cgroup/cgroup.subtree_control
  mkdir /sys/fs/cgroup/probe
  echo "$plain_rdma hca_object=100" >/sys/fs/cgroup/probe/rdma.max
  (echo "$BASHPID" >/sys/fs/cgroup/probe/cgroup.procs && probe cgroup qp)

  probe count qp --max 50
  probe amount mr --max 40M
  probe depth wr --max 1000
  probe device wr --max 1G --max-memory 1G
  probe memory qp --max 1M --max-memory 4M
  record probe-time rdma-audit probe qp --max 1M --timeout 0.2
  record probe-misnamed rdma-audit probe qp --device mlx5_0
  interrupt_probe
  record probe-resources-after rdma -j resource
  record probe-caps ibv_devinfo -v -d "$plain_rdma"
}
