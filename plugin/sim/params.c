/* Checks a launch against its kernel, and lays out the parameters. */
#include "machine.h"

/* For a kernel without a target. */
enum { MAX_GROUP_SIZE = 1024, MAX_LOCAL_BYTES = 1 << 20, MAX_PARAM_BYTES = 1 << 20 };

enum { MAX_LISTED = 32, LOCAL_ARGUMENT_ALIGN = 16 };

static void check_sizes(const hd_func *f, const hd_launch *launch)
{
    const hd_kernel *kernel = &f->kernel;
    uint32_t limit = f->target ? f->target->max_group_size : MAX_GROUP_SIZE;
    if (kernel->max_group_size)
        limit = HD_MIN(limit, kernel->max_group_size);

    double lanes = 1, total = 1;
    for (unsigned i = 0; i < 3; i++) {
        if (!launch->local[i] || !launch->global[i] || launch->global[i] % launch->local[i])
            hd_fail_at(f, NULL, "the global size %u is no multiple of the local size %u",
                       launch->global[i], launch->local[i]);
        if (kernel->group_size[i] && kernel->group_size[i] != launch->local[i])
            hd_fail_at(f, NULL, "it requires a local size of %u,%u,%u", kernel->group_size[0],
                       kernel->group_size[1], kernel->group_size[2]);
        lanes *= launch->local[i];
        total *= launch->global[i];
    }
    if (lanes > limit)
        hd_fail_at(f, NULL, "a work-group has %.0f work-items; the limit is %u", lanes, limit);
    if (total > 0x1p48)
        hd_fail_at(f, NULL, "the launch has more than 2^48 work-items");
}

static bool argument_fits(const hd_param *param, const hd_arg *arg)
{
    bool is_pointer = arg->kind == HD_ARG_BUFFER || arg->kind == HD_ARG_NULL;
    if (param->kind == HD_PARAM_BUFFER)
        return is_pointer;
    if (param->kind == HD_PARAM_LOCAL)
        return arg->kind == HD_ARG_LOCAL || arg->kind == HD_ARG_NULL;

    /* A binary may not say which of its words are pointers. */
    return is_pointer ? param->size == 8 : arg->kind == HD_ARG_BYTES && arg->size == param->size;
}

static const char *describe_param(hd_arena *arena, const hd_param *param)
{
    const char *kind = param->kind == HD_PARAM_BUFFER ? "a buffer" : "local:BYTES";
    if (param->kind == HD_PARAM_VALUE)
        kind = hd_format(arena, "a value of %u bytes", param->size);
    return param->name ? hd_format(arena, "%s (%s)", kind, param->name) : kind;
}

/* The first few that need an argument, a line each. */
static const char *list_params(const hd_func *f)
{
    hd_arena *arena = &f->module->arena;
    const char *lines = "";
    unsigned n = 0;
    hd_foreach(f->kernel.params, param)
        if (param->kind != HD_PARAM_HIDDEN && n < MAX_LISTED)
            lines = hd_format(arena, "%s\n  %u: %s", lines, n++, describe_param(arena, param));
    return lines;
}

static void check_arguments(const hd_func *f, const hd_launch *launch)
{
    unsigned count = 0;
    if (f->kernel.param_bytes > MAX_PARAM_BYTES)
        hd_fail_at(f, NULL, "its parameters take more than %d bytes", MAX_PARAM_BYTES);
    hd_foreach(f->kernel.params, param) {
        if ((uint64_t)param->offset + param->size > f->kernel.param_bytes)
            hd_fail_at(f, NULL, "a parameter lies outside the parameters' bytes");
        if (param->kind == HD_PARAM_HIDDEN)
            continue;
        if (count < launch->num_args && !argument_fits(param, &launch->args[count]))
            hd_fail_at(f, NULL, "argument %u must be %s", count,
                       describe_param(&f->module->arena, param));
        count++;
    }
    if (count != launch->num_args)
        hd_fail_at(f, NULL, "it takes %u argument%s, not %u%s", count, count == 1 ? "" : "s",
                   launch->num_args, list_params(f));
}

void hd_check_launch(const hd_func *f, const hd_launch *launch)
{
    check_sizes(f, launch);
    check_arguments(f, launch);
}

static uint64_t launch_value(const hd_launch *launch, const hd_addresses *addresses,
                             unsigned sysval)
{
    if (sysval >= HD_GROUP_SIZE_X && sysval <= HD_GROUP_SIZE_Z)
        return launch->local[sysval - HD_GROUP_SIZE_X];
    if (sysval >= HD_NUM_GROUPS_X && sysval <= HD_NUM_GROUPS_Z)
        return launch->global[sysval - HD_NUM_GROUPS_X] / launch->local[sysval - HD_NUM_GROUPS_X];
    if (sysval >= HD_GLOBAL_OFFSET_X && sysval <= HD_GLOBAL_OFFSET_Z)
        return launch->offset[sysval - HD_GLOBAL_OFFSET_X];
    switch (sysval) {
    case HD_WORK_DIM:
        if (launch->work_dim)
            return launch->work_dim;
        return launch->global[2] > 1 ? 3 : launch->global[1] > 1 ? 2 : 1;
    case HD_CONST_BASE: return addresses->segments[HD_CONST_SEGMENT];
    case HD_DATA_BASE: return addresses->segments[HD_DATA_SEGMENT];
    case HD_LOCAL_WINDOW: return addresses->local_window;
    case HD_PRIVATE_WINDOW: return addresses->private_window;
    default: return 0;
    }
}

uint64_t hd_sim_value(const hd_sim *sim, hd_sysval sysval)
{
    return launch_value(sim->launch, &((const hd_machine *)sim)->addresses, sysval);
}

uint32_t hd_pack_params(const hd_func *f, const hd_launch *launch, const hd_addresses *addresses,
                        uint8_t *params)
{
    uint64_t local_bytes = (uint64_t)f->kernel.local_bytes + launch->shared_bytes;
    unsigned n = 0;
    hd_foreach(f->kernel.params, param) {
        const hd_arg *arg = param->kind == HD_PARAM_HIDDEN ? NULL : &launch->args[n++];
        uint64_t value = 0;
        if (!arg) {
            value = launch_value(launch, addresses, param->sysval);
        } else if (arg->kind == HD_ARG_BUFFER) {
            value = addresses->buffers[n - 1];
        } else if (arg->kind == HD_ARG_LOCAL) {
            value = hd_align_up(local_bytes, HD_MAX(param->pointee_align, LOCAL_ARGUMENT_ALIGN));
            local_bytes = value + HD_MIN(arg->size, UINT32_MAX);
        }
        if (arg && arg->kind == HD_ARG_BYTES && arg->size)
            memcpy(params + param->offset, arg->data, arg->size);
        else
            memcpy(params + param->offset, &value, HD_MIN(param->size, sizeof value));
    }

    uint32_t limit = f->target ? f->target->max_local_bytes : MAX_LOCAL_BYTES;
    if (local_bytes > limit)
        hd_fail_at(f, NULL, "the launch needs %llu bytes of local memory; the limit is %u",
                   (unsigned long long)local_bytes, limit);
    return local_bytes;
}
