/* From a code object's metadata to the descriptions of its kernels. */
#include "binary.h"

#include <msgpack.h>

static bool is_text(msgpack_object node, const char *text)
{
    return node.type == MSGPACK_OBJECT_STR && node.via.str.size == strlen(text) &&
           memcmp(node.via.str.ptr, text, node.via.str.size) == 0;
}

/* Nil if it is missing. */
static msgpack_object get(msgpack_object map, const char *key)
{
    for (uint32_t i = 0; map.type == MSGPACK_OBJECT_MAP && i < map.via.map.size; i++) {
        if (is_text(map.via.map.ptr[i].key, key))
            return map.via.map.ptr[i].val;
    }
    return (msgpack_object){MSGPACK_OBJECT_NIL};
}

static uint32_t as_number(hd_module *m, msgpack_object node, const char *key, uint32_t max)
{
    if (node.type == MSGPACK_OBJECT_NIL)
        return 0;
    if (node.type != MSGPACK_OBJECT_POSITIVE_INTEGER || node.via.u64 > max)
        hd_fail(m, 0, "broken code object: %s is not a number up to %u", key, max);
    return node.via.u64;
}

static uint32_t get_number(hd_module *m, msgpack_object map, const char *key, uint32_t max)
{
    return as_number(m, get(map, key), key, max);
}

static const char *get_string(hd_module *m, msgpack_object map, const char *key)
{
    const msgpack_object node = get(map, key);
    return node.type == MSGPACK_OBJECT_STR ? hd_copy(&m->arena, node.via.str.ptr, node.via.str.size)
                                           : NULL;
}

static msgpack_object_array get_array(msgpack_object map, const char *key)
{
    const msgpack_object node = get(map, key);
    return node.type == MSGPACK_OBJECT_ARRAY ? node.via.array : (msgpack_object_array){0};
}

static hd_param_kind kind_of(const hd_func *f, const char *name)
{
    for (hd_param_kind kind = 0; name && kind < HD_PARAM_HIDDEN; kind++)
        if (strcmp(name, hd_amd_param_kinds[kind]) == 0)
            return kind;
    if (!name || strncmp(name, "hidden_", strlen("hidden_")) != 0)
        hd_fail_at(f, NULL, "parameters of the kind '%s' are not supported", name ? name : "");
    return HD_PARAM_HIDDEN;
}

/* Those that heddle does not know stay zero. */
static void add_hidden_param(hd_func *f, hd_param param, const char *kind)
{
    for (param.sysval = 0; param.sysval < HD_NUM_SYSVALS; param.sysval++) {
        const amd_hidden *hidden = &hd_amd_hidden[param.sysval];
        if (hidden->name && strcmp(hidden->name, kind) == 0 && hidden->size == param.size)
            hd_push(&f->arena, f->kernel.params, param);
    }
}

static void read_param(hd_func *f, msgpack_object map)
{
    hd_module *m = f->module;
    const char *kind = get_string(m, map, ".value_kind");
    hd_param param = {.name = get_string(m, map, ".name")};
    param.offset = get_number(m, map, ".offset", f->kernel.param_bytes);
    param.pointee_align = get_number(m, map, ".pointee_align", m->target->max_local_bytes);
    param.size = get_number(m, map, ".size", f->kernel.param_bytes - param.offset);
    param.kind = kind_of(f, kind);
    if (param.kind == HD_PARAM_HIDDEN) {
        add_hidden_param(f, param, kind);
        return;
    }
    const bool size_fits = param.kind == HD_PARAM_VALUE || param.size == 8 ||
                           (param.kind == HD_PARAM_LOCAL && param.size == 4);
    if (!size_fits || param.pointee_align & (param.pointee_align - 1))
        hd_fail_at(f, NULL, "broken code object: a pointer parameter's size or alignment is wrong");
    hd_push(&f->arena, f->kernel.params, param);
}

static void read_kernel(hd_module *m, msgpack_object map)
{
    const char *name = get_string(m, map, ".name");
    if (!name)
        hd_fail(m, 0, "broken code object: a kernel has no name");

    hd_func *f = hd_new_func(m, name);
    hd_kernel *kernel = &f->kernel;
    kernel->param_bytes =
        get_number(m, map, ".kernarg_segment_size", 2 * m->target->max_param_bytes);
    kernel->param_align = get_number(m, map, ".kernarg_segment_align", m->target->max_param_bytes);
    kernel->max_group_size =
        get_number(m, map, ".max_flat_workgroup_size", m->target->max_group_size);
    kernel->registers[HD_FILE_LANE] = get_number(m, map, ".vgpr_count", 512);
    kernel->registers[HD_FILE_UNIFORM] = get_number(m, map, ".sgpr_count", 128);
    kernel->spills[HD_FILE_LANE] = get_number(m, map, ".vgpr_spill_count", UINT32_MAX);
    kernel->spills[HD_FILE_UNIFORM] = get_number(m, map, ".sgpr_spill_count", UINT32_MAX);

    const msgpack_object_array sizes = get_array(map, ".reqd_workgroup_size");
    const msgpack_object_array params = get_array(map, ".args");
    for (uint32_t i = 0; sizes.size == 3 && i < 3; i++)
        kernel->group_size[i] =
            as_number(m, sizes.ptr[i], ".reqd_workgroup_size", m->target->max_group_size);
    for (uint32_t i = 0; i < params.size; i++)
        read_param(f, params.ptr[i]);
}

static void read_kernels(hd_module *m, void *tree)
{
    const msgpack_object_array kernels = get_array(*(msgpack_object *)tree, "amdhsa.kernels");
    for (uint32_t i = 0; i < kernels.size; i++)
        read_kernel(m, kernels.ptr[i]);
}

void hd_amd_read_metadata(hd_module *m, const uint8_t *bytes, size_t size)
{
    msgpack_unpacked unpacked;
    msgpack_unpacked_init(&unpacked);
    const bool is_whole =
        msgpack_unpack_next(&unpacked, (const char *)bytes, size, NULL) == MSGPACK_UNPACK_SUCCESS;
    const bool was_read = is_whole && hd_try(m, read_kernels, &unpacked.data);
    msgpack_unpacked_destroy(&unpacked);
    if (!is_whole)
        hd_fail(m, 0, "broken code object: the metadata is not MessagePack");
    if (!was_read)
        hd_fail_again(m);
}
