/* The AMD chips. */
#include "hooks.h"
#include "select.h"

static const struct hd_named_reg named_regs[] = {
    {"vcc", AMD_SGPRS(AMD_VCC, 2)},
    {"vcc_lo", AMD_SGPRS(AMD_VCC, 1)},
    {"vcc_hi", AMD_SGPRS(AMD_VCC + 1, 1)},
    {"exec", AMD_SGPRS(AMD_EXEC, 2)},
    {"exec_lo", AMD_SGPRS(AMD_EXEC, 1)},
    {"exec_hi", AMD_SGPRS(AMD_EXEC + 1, 1)},
    {"null", AMD_SGPRS(AMD_NULL, 1)},
    {"null64", AMD_SGPRS(AMD_NULL, 2)},
    {"m0", AMD_SGPRS(AMD_M0, 1)},
    {"scc", {.kind = HD_REG, .file = HD_FILE_STATE, .size = 1}},
    {NULL},
};

/* clang-format off */
static const hd_field abi_fields[] = {
    {"private_buffer", AMD_PRIVATE_BUFFER, 1}, {"dispatch_ptr", AMD_DISPATCH_PTR, 1},
    {"queue_ptr", AMD_QUEUE_PTR, 1}, {"kernarg_ptr", AMD_KERNARG_PTR, 1},
    {"dispatch_id", AMD_DISPATCH_ID, 1}, {"flat_scratch_init", AMD_FLAT_SCRATCH_INIT, 1},
    {"private_size", AMD_PRIVATE_SIZE, 1}, {"group_id_x", AMD_GROUP_ID_X, 1},
    {"group_id_y", AMD_GROUP_ID_Y, 1}, {"group_id_z", AMD_GROUP_ID_Z, 1},
    {"group_info", AMD_GROUP_INFO, 1}, {"wave_offset", AMD_WAVE_OFFSET, 1},
    {"local_id_x", AMD_LOCAL_ID_X, 1}, {"local_id_y", AMD_LOCAL_ID_Y, 1},
    {"local_id_z", AMD_LOCAL_ID_Z, 1}, {"described", AMD_DESCRIBED, 1},
    {"user_sgprs", AMD_USER_SGPRS, AMD_USER_SGPRS_BITS}, {"callee", AMD_CALLEE, 1}, {NULL},
};
/* clang-format on */

static const char *const after_select[] = {"amd-pair-local", NULL};
static const char *const after_allocate[] = {"amd-tidy-exec",      "amd-fill-slots", "amd-branches",
                                             "amd-set-up-scratch", "amd-pair-valu",  NULL};
static const char *const after_hazards[] = {"amd-add-hints", "amd-far-branches", NULL};

#define CHIP(id, chip_name, text, number, lanes, wider)                                            \
    static const hd_target id = {                                                                  \
        .name = chip_name,                                                                         \
        .description = text,                                                                       \
        .chip = number,                                                                            \
        .wave_size = lanes,                                                                        \
        .wave64 = wider,                                                                           \
        .max_group_size = 1024,                                                                    \
        .max_local_bytes = 65536,                                                                  \
        .max_private_bytes = 131056,                                                               \
        .max_param_bytes = 65536,                                                                  \
        .has_f64 = true,                                                                           \
        .ops = hd_amd_op_infos,                                                                    \
        .num_ops = AMD_AFTER_OPCODES - HD_OP_TARGET,                                               \
        .abi_fields = abi_fields,                                                                  \
        .named_regs = named_regs,                                                                  \
        .is_native = hd_amd_is_native,                                                             \
        .select = hd_amd_select,                                                                   \
        .after_select = after_select,                                                              \
        .after_allocate = after_allocate,                                                          \
        .is_legal = hd_amd_is_legal,                                                               \
        .registers = &hd_amd_registers[number],                                                    \
        .sim = &hd_amd_sim,                                                                        \
        .encode = hd_amd_encode,                                                                   \
        .decode = hd_amd_decode,                                                                   \
        .print = hd_amd_print,                                                                     \
        .parse = hd_amd_parse,                                                                     \
        .after_hazards = after_hazards,                                                            \
        .occupancy = hd_amd_occupancy,                                                             \
        .hazards = &hd_amd_hazards[number],                                                        \
        .write_text = hd_amd_write_text,                                                           \
        .write_binary = hd_amd_write_binary,                                                       \
        .read_binary = hd_amd_read_binary,                                                         \
    }

CHIP(gfx900, "gfx900", "AMD Vega (GCN 5)", AMD_GFX900, 64, &gfx900);
CHIP(gfx942, "gfx942", "AMD Instinct MI300 (CDNA 3)", AMD_GFX942, 64, &gfx942);
CHIP(gfx1030_wave64, "gfx1030", "AMD RDNA 2, wave64", AMD_GFX1030, 64, &gfx1030_wave64);
CHIP(gfx1030, "gfx1030", "AMD RDNA 2", AMD_GFX1030, 32, &gfx1030_wave64);
CHIP(gfx1100_wave64, "gfx1100", "AMD RDNA 3, wave64", AMD_GFX1100, 64, &gfx1100_wave64);
CHIP(gfx1100, "gfx1100", "AMD RDNA 3", AMD_GFX1100, 32, &gfx1100_wave64);

HD_TARGET(gfx900);
HD_TARGET(gfx942);
HD_TARGET(gfx1030);
HD_TARGET(gfx1100);
