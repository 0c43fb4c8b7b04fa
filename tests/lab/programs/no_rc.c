/* Preloaded, it makes a device refuse all queue pairs but UD ones, as EFA's provider does. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <infiniband/verbs.h>
#include <string.h>

static struct ibv_qp* (*create_any)(struct ibv_pd* pd, struct ibv_qp_init_attr* attributes);

static struct ibv_qp* create_ud(struct ibv_pd* pd, struct ibv_qp_init_attr* attributes)
{
    if (attributes->qp_type != IBV_QPT_UD) {
        errno = EOPNOTSUPP;
        return NULL;
    }
    return create_any(pd, attributes);
}

void* dlvsym(void* handle, const char* name, const char* version)
{
    void* (*next)(void*, const char*, const char*) = dlsym(RTLD_NEXT, "dlvsym");
    void* found = next(handle, name, version);

    if (strcmp(name, "ibv_create_qp") != 0) {
        return found;
    }
    create_any = found;
    return create_ud;
}
