# shellcheck shell=bash disable=SC2154
# What soft-RoCE alone does not reach. test_infiniband.py judges what is recorded.

# Turns the bond's second member into the test adapter: hca0, on ib0 and ib1.
add_infiniband() {
  local address
  address=$(pci_address "$member2")
  echo labhca >"/sys/bus/pci/devices/$address/driver_override"
  echo "$address" >/sys/bus/pci/drivers/labnic/unbind
  insmod "$LAB_FILES/labhca.ko"
  modprobe ib_ipoib
  ip link set ib0 type ipoib mode connected umcast 1
  ip link set ib0 mtu 65520
  ip address add 10.7.0.1/16 dev ib0
  echo connected >/sys/class/net/ib1/mode
  # A child has files of the driver's only if it was made through sysfs.
  echo 0x8001 >/sys/class/net/ib0/create_child
  ip link add link ib0 name data type ipoib pkey 0x0002
}

# The test NIC gets the class of an InfiniBand adapter, which makes it one without an RDMA device.
add_adapter() {
  echo 0x020700 >/run/class
  mount --bind /run/class "/sys/class/net/$lossless/device/class"
}

try_infiniband() {
  add_infiniband
  add_adapter
  tc qdisc add dev "$bond" root mqprio num_tc 2 map 0 0 0 1 queues 1@0 1@1 hw 0
  snap infiniband
  snap infiniband-files --root /
  record infiniband-ip ip -j -d address
  record infiniband-link rdma -j link
}
