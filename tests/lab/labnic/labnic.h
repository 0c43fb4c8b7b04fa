/* SPDX-License-Identifier: GPL-2.0 */
/* A test NIC that stores its settings, so that the kernel's DCB, ethtool and devlink interfaces
 * can be used without hardware. It claims QEMU's vmxnet3 functions for their place in the PCIe
 * tree, and drops every packet.
 */
#ifndef LABNIC_H
#define LABNIC_H

#include <linux/ethtool.h>
#include <linux/netdevice.h>
#include <linux/pci.h>
#include <linux/version.h>
#include <net/dcbnl.h>
#include <net/devlink.h>

#define LABNIC_VERSION_SIZE 32

struct labnic {
    struct pci_dev* pci;
    atomic_t reads;
    char running_firmware[LABNIC_VERSION_SIZE];
    char stored_firmware[LABNIC_VERSION_SIZE];

    struct ieee_pfc pfc;
    struct ieee_ets ets;
    struct ieee_maxrate max_rate;
    struct dcbnl_buffer buffer;
    u8 dcbx;

    u32 speed;
    u8 autoneg;
    struct ethtool_pauseparam pause;
    u32 fec;
    u32 rx_ring;
    u32 tx_ring;
    u32 private_flags;

    struct devlink* devlink;
    struct devlink_port port;
    struct devlink_health_reporter* reporter;
    u16 eswitch_mode;
};

/* Counts a read of one kind, and hangs in it while the module's parameters say so. */
struct labnic* labnic_read(struct labnic* nic, const char* kind);

extern const struct dcbnl_rtnl_ops labnic_dcb_ops;
extern const struct ethtool_ops labnic_ethtool_ops;

int labnic_add_devlink(struct labnic* nic);
void labnic_remove_devlink(struct labnic* nic);

#endif
