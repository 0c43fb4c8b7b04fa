// SPDX-License-Identifier: GPL-2.0
#include "labnic.h"

static struct labnic* reading(struct net_device* dev)
{
    return labnic_read(netdev_priv(dev), "dcb");
}

static struct labnic* writing(struct net_device* dev)
{
    return netdev_priv(dev);
}

static int get_pfc(struct net_device* dev, struct ieee_pfc* pfc)
{
    *pfc = reading(dev)->pfc;
    return 0;
}

static int set_pfc(struct net_device* dev, struct ieee_pfc* pfc)
{
    writing(dev)->pfc = *pfc;
    return 0;
}

static int get_ets(struct net_device* dev, struct ieee_ets* ets)
{
    *ets = reading(dev)->ets;
    return 0;
}

static int set_ets(struct net_device* dev, struct ieee_ets* ets)
{
    writing(dev)->ets = *ets;
    return 0;
}

static int get_max_rate(struct net_device* dev, struct ieee_maxrate* rate)
{
    *rate = reading(dev)->max_rate;
    return 0;
}

static int set_max_rate(struct net_device* dev, struct ieee_maxrate* rate)
{
    writing(dev)->max_rate = *rate;
    return 0;
}

static int get_buffer(struct net_device* dev, struct dcbnl_buffer* buffer)
{
    *buffer = reading(dev)->buffer;
    return 0;
}

static int set_buffer(struct net_device* dev, struct dcbnl_buffer* buffer)
{
    writing(dev)->buffer = *buffer;
    return 0;
}

static u8 get_dcbx(struct net_device* dev)
{
    return reading(dev)->dcbx;
}

static u8 set_dcbx(struct net_device* dev, u8 mode)
{
    writing(dev)->dcbx = mode;
    return 0;
}

/* The kernel keeps the APP table itself for a driver that has no operations for it. */
const struct dcbnl_rtnl_ops labnic_dcb_ops = {
    .ieee_getpfc = get_pfc,
    .ieee_setpfc = set_pfc,
    .ieee_getets = get_ets,
    .ieee_setets = set_ets,
    .ieee_getmaxrate = get_max_rate,
    .ieee_setmaxrate = set_max_rate,
    .dcbnl_getbuffer = get_buffer,
    .dcbnl_setbuffer = set_buffer,
    .getdcbx = get_dcbx,
    .setdcbx = set_dcbx,
};
