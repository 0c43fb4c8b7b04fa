/* hold-qps DEVICE COUNT: creates queue pairs, says "ready", and keeps them until it is killed. */
#include <infiniband/verbs.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void* need(void* handle, const char* what)
{
    if (!handle) {
        perror(what);
        exit(1);
    }
    return handle;
}

int main(int argc, char** argv)
{
    if (argc != 3) {
        fputs("usage: hold-qps DEVICE COUNT\n", stderr);
        return 2;
    }
    struct ibv_device** device = need(ibv_get_device_list(NULL), "ibv_get_device_list");
    while (*device && strcmp(ibv_get_device_name(*device), argv[1]) != 0) {
        ++device;
    }
    struct ibv_context* context = need(ibv_open_device(need(*device, argv[1])), "ibv_open_device");
    struct ibv_pd* pd = need(ibv_alloc_pd(context), "ibv_alloc_pd");
    struct ibv_cq* cq = need(ibv_create_cq(context, 1, NULL, NULL, 0), "ibv_create_cq");
    for (int left = atoi(argv[2]); left > 0; --left) {
        struct ibv_qp_init_attr attributes = {
            .send_cq = cq, .recv_cq = cq, .qp_type = IBV_QPT_RC, .cap = {1, 1, 1, 1, 0}};
        need(ibv_create_qp(pd, &attributes), "ibv_create_qp");
    }
    puts("ready");
    fflush(stdout);
    pause();
}
