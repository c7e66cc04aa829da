/* Runs a cubin on a real GPU. The CUDA driver is loaded when it is first needed, so that heddle
 * builds and runs without it. */
#include "heddle/elf.h"
#include "nvidia.h"

#include <dlfcn.h>

/* Every call returns a status, 0 for success. Handles are pointers; addresses have 64 bits. */
#define DRIVER_CALLS(X)                                                                            \
    X(cuInit, unsigned)                                                                            \
    X(cuGetErrorString, int, const char **)                                                        \
    X(cuDeviceGet, int *, int)                                                                     \
    X(cuDevicePrimaryCtxRetain, void **, int)                                                      \
    X(cuCtxSetCurrent, void *)                                                                     \
    X(cuCtxSynchronize, void)                                                                      \
    X(cuModuleLoadData, void **, const void *)                                                     \
    X(cuModuleUnload, void *)                                                                      \
    X(cuModuleGetFunction, void **, void *, const char *)                                          \
    X(cuFuncSetAttribute, void *, int, int)                                                        \
    X(cuMemAlloc_v2, uint64_t *, size_t)                                                           \
    X(cuMemFree_v2, uint64_t)                                                                      \
    X(cuMemcpyHtoD_v2, uint64_t, const void *, size_t)                                             \
    X(cuMemcpyDtoH_v2, void *, uint64_t, size_t)                                                   \
    X(cuLaunchKernel, void *, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned,          \
      unsigned, void *, void **, void **)

enum { MAX_DYNAMIC_SHARED_BYTES = 8 }; /* an attribute of a function */

/* The keys of cuLaunchKernel's `extra` list. */
#define PARAM_BUFFER ((void *)1)
#define PARAM_BUFFER_SIZE ((void *)2)

typedef struct device {
#define X(name, ...) int (*name)(__VA_ARGS__);
    DRIVER_CALLS(X)
#undef X
    hd_func *f;
    const hd_launch *launch;
    const void *cubin;
    void *module;
    uint64_t *buffers; /* by argument */
} device;

static void check(const device *d, const char *call, int status)
{
    const char *cause = NULL;
    if (!status)
        return;
    d->cuGetErrorString(status, &cause);
    hd_fail_at(d->f, NULL, "the GPU's driver says, in %s: %s (%d)", call,
               cause ? cause : "unknown error", status);
}

#define CALL(d, name, ...) check(d, #name, (d)->name(__VA_ARGS__))

/* The context lasts as long as the process, for later launches: making one takes far longer. */
static void open_device(device *d)
{
    void *library = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
    if (!library)
        hd_fail(d->f->module, 0, "cannot load NVIDIA's driver: %s", dlerror());
#define X(name, ...)                                                                               \
    if (!(*(void **)&d->name = dlsym(library, #name)))                                             \
        hd_fail(d->f->module, 0, "NVIDIA's driver has no " #name);
    DRIVER_CALLS(X)
#undef X

    int gpu;
    void *context;
    CALL(d, cuInit, 0);
    CALL(d, cuDeviceGet, &gpu, 0);
    CALL(d, cuDevicePrimaryCtxRetain, &context, gpu);
    CALL(d, cuCtxSetCurrent, context);
}

static void start_kernel(const device *d)
{
    const hd_kernel *kernel = &d->f->kernel;
    const uint32_t *global = d->launch->global, *local = d->launch->local;
    size_t size = kernel->param_bytes;
    uint8_t *params = hd_alloc(&d->f->module->arena, size);
    uint32_t shared =
        hd_pack_params(d->f, d->launch, &(hd_addresses){d->buffers}, params) - kernel->local_bytes;

    void *function, *extra[] = {PARAM_BUFFER, params, PARAM_BUFFER_SIZE, &size, NULL};
    CALL(d, cuModuleGetFunction, &function, d->module, kernel->name);
    CALL(d, cuFuncSetAttribute, function, MAX_DYNAMIC_SHARED_BYTES, (int)shared);
    CALL(d, cuLaunchKernel, function, global[0] / local[0], global[1] / local[1],
         global[2] / local[2], local[0], local[1], local[2], shared, NULL, NULL,
         size ? extra : NULL);
}

static void run(hd_module *m, void *data)
{
    device *d = data;
    const hd_arg *args = d->launch->args;
    CALL(d, cuModuleLoadData, &d->module, d->cubin);
    for (unsigned i = 0; i < d->launch->num_args; i++) {
        if (args[i].kind == HD_ARG_BUFFER) {
            CALL(d, cuMemAlloc_v2, &d->buffers[i], HD_MAX(args[i].size, 1));
            CALL(d, cuMemcpyHtoD_v2, d->buffers[i], args[i].data, args[i].size);
        }
    }
    start_kernel(d);
    check(d, "the kernel", d->cuCtxSynchronize());
    for (unsigned i = 0; i < d->launch->num_args; i++)
        if (d->buffers[i])
            CALL(d, cuMemcpyDtoH_v2, args[i].data, d->buffers[i], args[i].size);
}

void hd_nv_run_on_device(hd_func *f, hd_bytes cubin, const hd_launch *launch)
{
    hd_module *m = f->module;
    device d = {.f = f,
                .launch = launch,
                .cubin = cubin.at,
                .buffers = hd_new(&m->arena, uint64_t, launch->num_args)};
    if (!hd_is_elf(cubin.at, cubin.count, EM_CUDA))
        d.cubin = hd_nv_write_cubin(m).at;
    open_device(&d);
    bool ran = hd_try(m, run, &d);
    for (unsigned i = 0; i < launch->num_args; i++)
        if (d.buffers[i])
            d.cuMemFree_v2(d.buffers[i]);
    if (d.module)
        d.cuModuleUnload(d.module);
    if (!ran)
        hd_fail_again(m);
}
