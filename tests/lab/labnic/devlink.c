// SPDX-License-Identifier: GPL-2.0
#include "labnic.h"

enum { PARAM_STEERING = DEVLINK_PARAM_GENERIC_ID_MAX + 1 };

struct labnic_devlink {
    struct labnic* nic;
    char steering[__DEVLINK_PARAM_MAX_STRING_VALUE];
};

static struct labnic_devlink* writing(struct devlink* devlink)
{
    return devlink_priv(devlink);
}

static struct labnic_devlink* reading(struct devlink* devlink)
{
    labnic_read(writing(devlink)->nic, "devlink");
    return devlink_priv(devlink);
}

static int get_info(struct devlink* devlink, struct devlink_info_req* request, struct netlink_ext_ack* ack)
{
    const struct labnic* nic = reading(devlink)->nic;

#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 2, 0)
    int error = devlink_info_driver_name_put(request, KBUILD_MODNAME);

    if (error) {
        return error;
    }
#endif
    return devlink_info_version_fixed_put(request, "fw.psid", "LAB0000000001")
             ?: devlink_info_version_running_put(request, "fw.version", nic->running_firmware)
             ?: devlink_info_version_running_put(request, "fw", nic->running_firmware)
             ?: devlink_info_version_stored_put(request, "fw.version", nic->stored_firmware)
             ?: devlink_info_version_stored_put(request, "fw", nic->stored_firmware);
}

static int get_eswitch_mode(struct devlink* devlink, u16* mode)
{
    *mode = reading(devlink)->nic->eswitch_mode;
    return 0;
}

static int set_eswitch_mode(struct devlink* devlink, u16 mode, struct netlink_ext_ack* ack)
{
    writing(devlink)->nic->eswitch_mode = mode;
    return 0;
}

static int get_steering(struct devlink* devlink, u32 id, struct devlink_param_gset_ctx* context)
{
    strscpy(context->val.vstr, reading(devlink)->steering, sizeof(context->val.vstr));
    return 0;
}

static int set_steering(struct devlink* devlink, u32 id, struct devlink_param_gset_ctx* context
#if LINUX_VERSION_CODE >= KERNEL_VERSION(6, 10, 0)
                        ,
                        struct netlink_ext_ack* ack
#endif
)
{
    strscpy(writing(devlink)->steering, context->val.vstr, sizeof(context->val.vstr));
    return 0;
}

static int recover(struct devlink_health_reporter* reporter, void* context, struct netlink_ext_ack* ack)
{
    /* An error stays until `devlink health recover`, the only caller that brings an ack. */
    return ack ? 0 : -EIO;
}

static const struct devlink_param params[] = {
    DEVLINK_PARAM_GENERIC(ENABLE_ROCE, BIT(DEVLINK_PARAM_CMODE_DRIVERINIT), NULL, NULL, NULL),
    DEVLINK_PARAM_GENERIC(MAX_MACS, BIT(DEVLINK_PARAM_CMODE_DRIVERINIT), NULL, NULL, NULL),
    DEVLINK_PARAM_DRIVER(PARAM_STEERING, "flow_steering_mode", DEVLINK_PARAM_TYPE_STRING,
                         BIT(DEVLINK_PARAM_CMODE_RUNTIME), get_steering, set_steering, NULL),
};

static const struct devlink_health_reporter_ops reporter_ops = {.name = "fw", .recover = recover};

static void set_initial_value(struct devlink* devlink, u32 id, union devlink_param_value value)
{
#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 3, 0)
    devlink_param_driverinit_value_set(devlink, id, value);
#else
    devl_lock(devlink);
    devl_param_driverinit_value_set(devlink, id, value);
    devl_unlock(devlink);
#endif
}

/* Kernel 6.1 shows a value that waits for a reload only where the driver can be reloaded. */
static int reload_down(struct devlink* devlink, bool netns_change, enum devlink_reload_action action,
                       enum devlink_reload_limit limit, struct netlink_ext_ack* ack)
{
    return netns_change ? -EOPNOTSUPP : 0;
}

static int reload_up(struct devlink* devlink, enum devlink_reload_action action, enum devlink_reload_limit limit,
                     u32* performed, struct netlink_ext_ack* ack)
{
    *performed = BIT(DEVLINK_RELOAD_ACTION_DRIVER_REINIT);
    return 0;
}

static const struct devlink_ops ops = {
    .info_get = get_info,
    .eswitch_mode_get = get_eswitch_mode,
    .eswitch_mode_set = set_eswitch_mode,
    .reload_actions = BIT(DEVLINK_RELOAD_ACTION_DRIVER_REINIT),
    .reload_down = reload_down,
    .reload_up = reload_up,
};

int labnic_add_devlink(struct labnic* nic)
{
    struct devlink* devlink = devlink_alloc(&ops, sizeof(struct labnic_devlink), &nic->pci->dev);
    struct devlink_port_attrs attributes = {.flavour = DEVLINK_PORT_FLAVOUR_PHYSICAL};
    int error;

    if (!devlink) {
        return -ENOMEM;
    }
    nic->devlink = devlink;
    *writing(devlink) = (struct labnic_devlink){.nic = nic, .steering = "dmfs"};

    error = devlink_params_register(devlink, params, ARRAY_SIZE(params));
    if (error) {
        goto free;
    }
    set_initial_value(devlink, DEVLINK_PARAM_GENERIC_ID_ENABLE_ROCE, (union devlink_param_value){.vbool = true});
    set_initial_value(devlink, DEVLINK_PARAM_GENERIC_ID_MAX_MACS, (union devlink_param_value){.vu32 = 128});

    nic->reporter = devlink_health_reporter_create(devlink, &reporter_ops, 0, nic);
    error = PTR_ERR_OR_ZERO(nic->reporter);
    if (error) {
        goto remove_params;
    }

    devlink_port_attrs_set(&nic->port, &attributes);
    error = devlink_port_register(devlink, &nic->port, 1);
    if (error) {
        goto remove_reporter;
    }
    devlink_register(devlink);
    return 0;

remove_reporter:
    devlink_health_reporter_destroy(nic->reporter);
remove_params:
    devlink_params_unregister(devlink, params, ARRAY_SIZE(params));
free:
    devlink_free(devlink);
    return error;
}

void labnic_remove_devlink(struct labnic* nic)
{
    devlink_unregister(nic->devlink);
    devlink_port_unregister(&nic->port);
    devlink_health_reporter_destroy(nic->reporter);
    devlink_params_unregister(nic->devlink, params, ARRAY_SIZE(params));
    devlink_free(nic->devlink);
}
