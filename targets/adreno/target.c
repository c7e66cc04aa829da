/* The two chips. */
#include "adreno.h"

#include "heddle/flat.h"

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

static const char *const after_select[] = {"cse", NULL};
static const char *const after_allocate[] = {"adreno-scratch", "schedule-late", "adreno-finish",
                                             "adreno-reconverge", NULL};

#define CHIP(id, text, generation, constant_bytes)                                                 \
    static const hd_target id = {                                                                  \
        .name = #id,                                                                               \
        .description = text,                                                                       \
        .chip = generation,                                                                        \
        .wave_size = IR3_LANES,                                                                    \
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
        .occupancy = hd_ir3_occupancy,                                                             \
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
