"""A host with the files that no healthy tree needs, so that every collector has something to find."""

import hardware
from trees import altered


def furnished_host():
    return altered(
        hardware.mlx5_infiniband(2),
        {
            "etc/sysconfig/network-scripts/ifcfg-ib0": "CONNECTED_MODE=yes\nMTU=65520\n",
            "etc/modules-load.d/gpu.conf": "nvidia-peermem\n",
        },
    )
