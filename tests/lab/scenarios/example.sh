# shellcheck shell=bash disable=SC2154
# The nodes in examples/; see tests/lab/make-examples.
node_up
if ((LAB_NODE == 3)); then
  ip link set "$plain" mtu 1500
  wait_for link_is_steady "$plain"
  wait_for gids_match "$plain_rdma" 0000:ffff:
  ethtool --set-ring "$lossless" tx 1024
fi
rdma-audit snapshot --timeout 120 -o "node$LAB_NODE.toml"
