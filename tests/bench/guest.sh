# shellcheck shell=bash disable=SC2154
# Times `check` beside the tools that it replaces: tests/lab/vm tests/bench/guest.sh OUT_DIR
# The guest needs hyperfine and, for the comparison with it, sos from the host.
node_up

cat >/run/usual-tools <<END
#!/bin/sh
ibv_devinfo -v
rdma -d dev show; rdma -d link show; rdma resource show; rdma system show
ip -d address show; ip route show table all; ip rule show
for netdev in $plain $lossless $member1 $member2; do
  for option in "" -i -g -a; do ethtool \$option \$netdev; done
  for object in pfc ets app; do dcb \$object show dev \$netdev; done
done
lspci -vvv
grep -r . /sys/module/ib_*/parameters /sys/module/rdma_*/parameters
exit 0
END
chmod +x /run/usual-tools

rdma-audit check --timeout 120 >/dev/null
hyperfine -N --style basic --warmup 2 --runs 10 --export-json times.json 'rdma-audit check --timeout 120' /run/usual-tools
if command -v sos >/dev/null; then
  hyperfine -N --style basic --runs 1 --export-json sos.json \
    'sos report --batch --tmp-dir /run -o infiniband,networking,kernel'
fi
