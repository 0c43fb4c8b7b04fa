// SPDX-License-Identifier: GPL-2.0
/*
 * An InfiniBand adapter with two ports that moves no packets: enough for ib_core to show it and for ib_ipoib to make
 * its netdevs, which must stay down. It takes the PCI function whose driver_override names it.
 *
 * Port 2 stands for a kernel that is older than its hardware. Its netdev has no settings in netlink, as under
 * MLNX_OFED 5.4, and its link has a speed that the kernel has no name for.
 */
#include <linux/if_arp.h>
#include <linux/module.h>
#include <linux/pci.h>
#include <rdma/ib_verbs.h>

#define NODE_GUID 0x0002c90300abcd00ULL
#define SUBNET_PREFIX 0xfec0000000000007ULL
#define UNNAMED_SPEED 0x8000

struct labhca {
    struct ib_device device;
};

static const u16 pkeys[8] = {0xffff, 0x8001, 0, 0x0002};

static int query_device(struct ib_device* device, struct ib_device_attr* attributes, struct ib_udata* user)
{
    attributes->sys_image_guid = device->node_guid;
    attributes->kernel_cap_flags = IBK_LOCAL_DMA_LKEY;
    attributes->max_send_sge = 1;
    return 0;
}

static int query_port(struct ib_device* device, u32 port, struct ib_port_attr* attributes)
{
    *attributes = (struct ib_port_attr){
        .state = IB_PORT_ACTIVE,
        .phys_state = IB_PORT_PHYS_STATE_LINK_UP,
        .max_mtu = IB_MTU_4096,
        .active_mtu = IB_MTU_4096,
        .gid_tbl_len = 4,
        .pkey_tbl_len = ARRAY_SIZE(pkeys),
        .lid = 0x1a0 + port * 4,
        .lmc = 2,
        .sm_lid = 17,
        .sm_sl = 3,
        .active_width = IB_WIDTH_2X,
        .active_speed = port == 1 ? IB_SPEED_HDR : UNNAMED_SPEED,
    };
    return 0;
}

static int get_port_immutable(struct ib_device* device, u32 port, struct ib_port_immutable* immutable)
{
    immutable->gid_tbl_len = 4;
    immutable->pkey_tbl_len = ARRAY_SIZE(pkeys);
    immutable->core_cap_flags = RDMA_CORE_CAP_PROT_IB;
    return 0;
}

static int query_gid(struct ib_device* device, u32 port, int index, union ib_gid* gid)
{
    gid->global.subnet_prefix = cpu_to_be64(SUBNET_PREFIX);
    gid->global.interface_id = index == 0 ? cpu_to_be64(NODE_GUID + port) : 0;
    return 0;
}

static int query_pkey(struct ib_device* device, u32 port, u16 index, u16* pkey)
{
    *pkey = pkeys[index];
    return 0;
}

static int create_qp(struct ib_qp* qp, struct ib_qp_init_attr* attributes, struct ib_udata* user)
{
    static atomic_t last = ATOMIC_INIT(0x100);

    qp->qp_num = atomic_inc_return(&last);
    return 0;
}

/* ib_core wants every verb to be there. The arguments of these change between kernels, and do not matter. */
static long succeed(void)
{
    return 0;
}

static long refuse(void)
{
    return -EOPNOTSUPP;
}

static const struct ib_device_ops verbs = {
    .owner = THIS_MODULE,
    .query_device = query_device,
    .query_port = query_port,
    .get_port_immutable = get_port_immutable,
    .query_gid = query_gid,
    .query_pkey = query_pkey,
    .create_qp = create_qp,
    .destroy_qp = (void*)succeed,
    .alloc_pd = (void*)succeed,
    .dealloc_pd = (void*)succeed,
    .create_cq = (void*)succeed,
    .destroy_cq = (void*)succeed,
    .req_notify_cq = (void*)succeed,
    .poll_cq = (void*)succeed,
    .modify_qp = (void*)refuse,
    .post_send = (void*)refuse,
    .post_recv = (void*)refuse,
    .get_dma_mr = (void*)refuse,
    .reg_user_mr = (void*)refuse,
    .dereg_mr = (void*)refuse,
    .size_ib_pd = sizeof(struct ib_pd),
    .size_ib_cq = sizeof(struct ib_cq),
    .size_ib_qp = sizeof(struct ib_qp),
};

static int age_second_port(struct notifier_block* block, unsigned long event, void* info)
{
    struct net_device* dev = netdev_notifier_info_to_dev(info);

    if (event == NETDEV_REGISTER && dev->type == ARPHRD_INFINIBAND && dev->dev_port == 1) {
        dev->rtnl_link_ops = NULL;
        netif_carrier_on(dev); /* or ib_ipoib would not look at the speed */
    }
    return NOTIFY_DONE;
}

static struct notifier_block notifier = {.notifier_call = age_second_port};

static int probe(struct pci_dev* pci, const struct pci_device_id* id)
{
    struct labhca* hca = ib_alloc_device(labhca, device);

    if (!hca) {
        return -ENOMEM;
    }
    hca->device.dev.parent = &pci->dev;
    hca->device.node_type = RDMA_NODE_IB_CA;
    hca->device.node_guid = cpu_to_be64(NODE_GUID);
    hca->device.phys_port_cnt = 2;
    hca->device.num_comp_vectors = 1;
    ib_set_device_ops(&hca->device, &verbs);
    return ib_register_device(&hca->device, "hca%d", &pci->dev);
}

/* It stays until the guest ends. */
static struct pci_driver labhca_driver = {.name = KBUILD_MODNAME, .probe = probe, .driver.suppress_bind_attrs = true};

static int __init start(void)
{
    return register_netdevice_notifier(&notifier) ?: pci_register_driver(&labhca_driver);
}
module_init(start);

MODULE_DESCRIPTION("Test InfiniBand adapter of the rdma-audit lab");
MODULE_LICENSE("GPL");
