/* The metadata from which a runtime learns a kernel's parameters: MessagePack in a code object, and
 * the same tree as YAML in assembly text. */
#include "binary.h"

#include <ctype.h>
#include <msgpack.h>
#include <strings.h>

/* Asks lld for the library. */
__asm__(".section .deplibs,\"MS\",@0x6fff4c04,1\n.asciz \"msgpackc\"\n.previous");

const char *const hd_amd_param_kinds[HD_PARAM_HIDDEN] = {
    [HD_PARAM_VALUE] = "by_value",
    [HD_PARAM_BUFFER] = "global_buffer",
    [HD_PARAM_LOCAL] = "dynamic_shared_pointer",
};

/* ---- Building ---- */

enum { MAX_PARAM_KEYS = 6, MAX_KERNEL_KEYS = 20 };

static msgpack_object number(uint64_t n)
{
    return (msgpack_object){MSGPACK_OBJECT_POSITIVE_INTEGER, {.u64 = n}};
}

static msgpack_object string(const char *text)
{
    return (msgpack_object){MSGPACK_OBJECT_STR, {.str = {strlen(text), text}}};
}

static msgpack_object new_array(hd_arena *arena, uint32_t capacity)
{
    return (msgpack_object){MSGPACK_OBJECT_ARRAY,
                            {.array = {0, hd_new(arena, msgpack_object, capacity)}}};
}

static msgpack_object new_map(hd_arena *arena, uint32_t capacity)
{
    return (msgpack_object){MSGPACK_OBJECT_MAP,
                            {.map = {0, hd_new(arena, msgpack_object_kv, capacity)}}};
}

static void append(msgpack_object *array, msgpack_object item)
{
    array->via.array.ptr[array->via.array.size++] = item;
}

static void set(msgpack_object *map, const char *key, msgpack_object value)
{
    map->via.map.ptr[map->via.map.size++] = (msgpack_object_kv){string(key), value};
}

static msgpack_object numbers(hd_arena *arena, const uint32_t *values, uint32_t count)
{
    msgpack_object array = new_array(arena, count);
    for (uint32_t i = 0; i < count; i++)
        append(&array, number(values[i]));
    return array;
}

static msgpack_object describe_param(const hd_func *f, hd_arena *arena, const hd_param *param)
{
    const char *kind = param->kind == HD_PARAM_HIDDEN ? hd_amd_hidden[param->sysval].name
                                                      : hd_amd_param_kinds[param->kind];
    if (!kind)
        hd_fail_at(f, NULL, "AMD's runtimes have no such hidden parameter");

    msgpack_object map = new_map(arena, MAX_PARAM_KEYS);
    if (param->kind == HD_PARAM_BUFFER || param->kind == HD_PARAM_LOCAL)
        set(&map, ".address_space", string(param->kind == HD_PARAM_LOCAL ? "local" : "global"));
    if (param->name)
        set(&map, ".name", string(param->name));
    set(&map, ".offset", number(param->offset));
    if (param->kind == HD_PARAM_LOCAL)
        set(&map, ".pointee_align", number(HD_MAX(param->pointee_align, 1)));
    set(&map, ".size", number(param->size));
    set(&map, ".value_kind", string(kind));
    return map;
}

/* The keys are in the order in which the assembler sorts them. */
static msgpack_object describe_kernel(const hd_func *f, amd_usage usage, hd_arena *arena)
{
    const hd_kernel *kernel = &f->kernel;
    msgpack_object map = new_map(arena, MAX_KERNEL_KEYS),
                   params = new_array(arena, kernel->params.count);
    hd_foreach(kernel->params, param)
        append(&params, describe_param(f, arena, param));

    if (f->target->chip == AMD_GFX942)
        set(&map, ".agpr_count", number(0));
    if (kernel->params.count)
        set(&map, ".args", params);
    set(&map, ".group_segment_fixed_size", number(kernel->local_bytes));
    set(&map, ".kernarg_segment_align", number(HD_MAX(kernel->param_align, 4)));
    set(&map, ".kernarg_segment_size", number(hd_align_up(kernel->param_bytes, 4)));
    set(&map, ".max_flat_workgroup_size", number(hd_amd_max_group_size(f)));
    set(&map, ".name", string(kernel->name));
    set(&map, ".private_segment_fixed_size", number(hd_align_up(kernel->private_bytes, 4)));
    if (kernel->group_size[0])
        set(&map, ".reqd_workgroup_size", numbers(arena, kernel->group_size, 3));
    set(&map, ".sgpr_count", number(usage.all_sgprs));
    set(&map, ".sgpr_spill_count", number(kernel->spills[HD_FILE_UNIFORM]));
    set(&map, ".symbol", string(hd_format(arena, "%s.kd", kernel->name)));
    set(&map, ".uniform_work_group_size", number(1));
    set(&map, ".uses_dynamic_stack", (msgpack_object){MSGPACK_OBJECT_BOOLEAN});
    set(&map, ".vgpr_count", number(usage.vgprs));
    set(&map, ".vgpr_spill_count", number(kernel->spills[HD_FILE_LANE]));
    set(&map, ".wavefront_size", number(f->target->wave_size));
    if (!hd_amd_is_gfx9(f))
        set(&map, ".workgroup_processor_mode", number(1));
    return map;
}

static msgpack_object describe_module(hd_module *m, const amd_usage *usages)
{
    msgpack_object map = new_map(&m->arena, 3), kernels = new_array(&m->arena, m->funcs.count);
    for (uint32_t i = 0; i < m->funcs.count; i++) {
        if (hd_amd_is_kernel(m->funcs.at[i]))
            append(&kernels, describe_kernel(m->funcs.at[i], usages[i], &m->arena));
    }
    set(&map, "amdhsa.kernels", kernels);
    set(&map, "amdhsa.target",
        string(hd_format(&m->arena, "amdgcn-amd-amdhsa--%s", m->target->name)));
    set(&map, "amdhsa.version", numbers(&m->arena, (const uint32_t[]){1, 2}, 2));
    return map;
}

typedef struct packing {
    hd_arena *arena;
    hd_bytes bytes;
} packing;

static int write_packed(void *data, const char *bytes, size_t size)
{
    packing *p = data;
    hd_append(p->arena, &p->bytes, bytes, size);
    return 0;
}

hd_bytes hd_amd_pack_metadata(hd_module *m, const amd_usage *usages)
{
    packing p = {&m->arena};
    msgpack_pack_object(&(msgpack_packer){&p, write_packed}, describe_module(m, usages));
    return p.bytes;
}

/* ---- YAML ---- */

static bool is_plain(msgpack_object_str text)
{
    static const char *const words[] = {"y",    "n",     "yes",  "no",  "on",       "off",
                                        "true", "false", "null", "inf", "infinity", "nan"};
    for (unsigned i = 0; i < HD_COUNT(words); i++) {
        if (strcasecmp(text.ptr, words[i]) == 0)
            return false;
    }
    for (uint32_t i = 0; i < text.size; i++) {
        const uint8_t c = text.ptr[i];
        if (!isalpha(c) && c != '_' && !(i && (isdigit(c) || c == '.' || c == '-')))
            return false;
    }
    return text.size > 0;
}

/* The assembler looks for comments before YAML sees the line, so all punctuation is escaped. */
static void print_string(FILE *out, msgpack_object_str text)
{
    if (is_plain(text)) {
        fputs(text.ptr, out);
        return;
    }
    fputs("!str \"", out);
    for (uint32_t i = 0; i < text.size; i++) {
        const uint8_t c = text.ptr[i];
        fprintf(out, isalnum(c) || c >= 0x80 ? "%c" : "\\x%02x", c);
    }
    fputc('"', out);
}

/* NOLINTNEXTLINE(misc-no-recursion): as deep as describe_module's tree */
static void print_yaml(FILE *out, const msgpack_object *node, int indent)
{
    if (node->type == MSGPACK_OBJECT_MAP) {
        for (uint32_t i = 0; i < node->via.map.size; i++) {
            const msgpack_object_kv *entry = &node->via.map.ptr[i];
            const bool has_lines =
                entry->val.type == MSGPACK_OBJECT_ARRAY && entry->val.via.array.size;
            fprintf(out, "%*s%s:%s", i ? indent : 0, "", entry->key.via.str.ptr,
                    has_lines ? "\n" : " ");
            print_yaml(out, &entry->val, indent + 2);
        }
    } else if (node->type == MSGPACK_OBJECT_ARRAY) {
        fputs(node->via.array.size ? "" : "[]\n", out);
        for (uint32_t i = 0; i < node->via.array.size; i++) {
            fprintf(out, "%*s- ", indent, "");
            print_yaml(out, &node->via.array.ptr[i], indent + 2);
        }
    } else {
        if (node->type == MSGPACK_OBJECT_STR)
            print_string(out, node->via.str);
        else
            msgpack_object_print(out, *node);
        fputc('\n', out);
    }
}

void hd_amd_print_metadata(FILE *out, hd_module *m, const amd_usage *usages)
{
    const msgpack_object tree = describe_module(m, usages);
    fputs("\t.amdgpu_metadata\n---\n", out);
    print_yaml(out, &tree, 0);
    fputs("...\n\t.end_amdgpu_metadata\n", out);
}
