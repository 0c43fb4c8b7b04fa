# shellcheck shell=bash disable=SC2154
# Other libraries than a healthy libibverbs of the host's. test_libraries.py judges what is recorded.

try_libraries() {
  local library
  mkdir /run/private
  echo damaged >/run/private/libibverbs.so.1
  LD_LIBRARY_PATH=/run/private snap private-library

  library=$(realpath /usr/lib/*/libibverbs.so.1)
  mount --bind /run/private/libibverbs.so.1 "$library"
  snap damaged-library
  record damaged-library-probe rdma-audit probe qp --max 1
  umount "$library"

  ASAN_OPTIONS=verify_asan_link_order=0 LD_PRELOAD=$LAB_FILES/no-rc.so \
    record no-rc-probe rdma-audit probe qp --max 20 --timeout 120 --format json
}
