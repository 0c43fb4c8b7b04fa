# shellcheck shell=bash disable=SC2154
# Hung reads, a crashing provider, an excluded device and a full disk.
node_up
parameters=/sys/module/labnic/parameters
pci_address "$lossless" >"$parameters/hang_device"

uptime_in_centiseconds() {
  local seconds
  read -r seconds _ </proc/uptime
  echo "$((10#${seconds/./}))"
}

timed() {
  local began
  began=$(uptime_in_centiseconds)
  "${@:2}"
  echo $(($(uptime_in_centiseconds) - began)) >"$1.centiseconds"
}

no_reader_is_left() { ! pgrep -x -r D,R,S rdma-audit >/dev/null; }

# The limit follows this machine's speed, so that on a busy one only what hangs runs out of time.
snap warm-up
timed healthy snap healthy
limit=$(($(<healthy.centiseconds) * 4 / 100 + 4))
echo "$limit" >limit.out

# Through a pipe, as under ssh: a stuck child that kept the pipe open would hold the reader up.
snapshot_through_pipe() { rdma-audit snapshot --timeout "$limit" | cat >"$1.toml"; }

for kind in dcb devlink link; do
  echo "$kind" >"$parameters/hang"
  timed "hang-$kind" record "hang-$kind" snapshot_through_pipe "hang-$kind"
  echo none >"$parameters/hang"
  wait_for no_reader_is_left
done

reads() { grep '' /sys/bus/pci/drivers/labnic/*/lab/reads; }

record reads-before reads
snap excluded --exclude-device "$lossless_rdma"
record reads-excluded reads
snap included
record reads-included reads
echo all >"$parameters/hang"
snap excluded-hanging --exclude-device "$lossless_rdma"
echo none >"$parameters/hang"

provider=$(echo /usr/lib/*/libibverbs/librxe-*.so)
mv "$provider" /run/provider
cp "$LAB_FILES/crashing-provider.so" "$provider"
snap crash
mv /run/provider "$provider"

mkdir /run/small
mount -t tmpfs -o size=256k tmpfs /run/small
cp healthy.toml /run/small/node.toml
cat /dev/zero >/run/small/filler 2>/dev/null || true
record full-disk rdma-audit snapshot --timeout 120 -o /run/small/node.toml
cp /run/small/node.toml full-disk.toml
record full-disk-files ls -A /run/small
