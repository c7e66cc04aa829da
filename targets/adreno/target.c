/* The two chips. */
#include "adreno.h"

#include "heddle/flat.h"
#include "heddle/regalloc.h"

static const hd_field abi_fields[] = {
    {"local_id", IR3_LOCAL_ID},
    {"group_id", IR3_GROUP_ID},
    {"branch_stack", IR3_BRANCH_STACK},
    {NULL},
};

static const struct hd_named_reg named_regs[] = {
    {"a0", {.kind = HD_REG, .file = HD_FILE_STATE, .value = IR3_A0 - IR3_STATE_BASE, .size = 1}},
    {"a1", {.kind = HD_REG, .file = HD_FILE_STATE, .value = IR3_A1 - IR3_STATE_BASE, .size = 1}},
    {NULL},
};

static unsigned group_pairs(const hd_func *f)
{
    unsigned lanes = hd_largest_group(f);
    return lanes ? (lanes + 127) / 128 : IR3_MAX_PAIRS;
}

unsigned hd_ir3_pairs_needed(const hd_func *f)
{
    hd_foreach_instr(f, I) {
        if (I->op == IR3_BAR)
            return group_pairs(f);
    }
    return 1;
}

static unsigned occupancy(const hd_func *f)
{
    unsigned stack = hd_get_bits(f->kernel.abi, IR3_BRANCH_STACK);
    unsigned local_bytes = hd_align_up(f->kernel.local_bytes, 1024);
    unsigned pairs = IR3_STACK_ENTRIES / HD_MAX(stack, 1U);
    if (local_bytes)
        pairs = HD_MIN(pairs, f->target->max_local_bytes / local_bytes * group_pairs(f));
    return HD_MIN(2 * pairs, hd_ir3_registers.waves(f, f->kernel.registers[HD_FILE_LANE]));
}

static const char *const after_select[] = {"copy-prop", "cse", NULL};
static const char *const after_allocate[] = {"adreno-scratch", "schedule-late", "adreno-finish",
                                             "adreno-reconverge", NULL};

#define CHIP(id, text, generation, constant_bytes)                                                 \
    static const hd_target id = {                                                                  \
        .name = #id,                                                                               \
        .description = text,                                                                       \
        .chip = generation,                                                                        \
        .wave_size = 64,                                                                           \
        .max_group_size = 1024,                                                                    \
        .max_local_bytes = 32 << 10,                                                               \
        .max_private_bytes = 127 << 10,                                                            \
        .max_param_bytes = constant_bytes,                                                         \
        .flushes_denormals = true,                                                                 \
        .ops = hd_ir3_infos,                                                                       \
        .num_ops = IR3_NUM_OPS,                                                                    \
        .control_fields = hd_ir3_control_fields,                                                   \
        .abi_fields = abi_fields,                                                                  \
        .named_regs = named_regs,                                                                  \
        .is_native = hd_ir3_is_native,                                                             \
        .is_legal = hd_ir3_is_legal,                                                               \
        .select = hd_ir3_select,                                                                   \
        .after_select = after_select,                                                              \
        .after_allocate = after_allocate,                                                          \
        .occupancy = occupancy,                                                                    \
        .registers = &hd_ir3_registers,                                                            \
        .hazards = &hd_ir3_hazards,                                                                \
        .sim = &hd_ir3_sim,                                                                        \
        .encode = hd_ir3_encode,                                                                   \
        .decode = hd_ir3_decode,                                                                   \
        .print = hd_ir3_print,                                                                     \
        .parse = hd_ir3_parse,                                                                     \
        .write_text = hd_flat_write_text,                                                          \
        .write_binary = hd_flat_write_binary,                                                      \
        .read_binary = hd_flat_read,                                                               \
    };                                                                                             \
    HD_TARGET(id)

CHIP(a630, "Qualcomm Adreno 630", IR3_A6XX, 4096);
CHIP(a740, "Qualcomm Adreno 740", IR3_A7XX, 8192);
