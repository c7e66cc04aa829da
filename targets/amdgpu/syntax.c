/* The words of the assembly syntax, which the printer and the parser share. */
#include "syntax.h"

const char *const hd_amd_segment_labels[HD_NUM_SEGMENTS] = {".Lconstants", ".Lvariables"};

const char *const hd_amd_float_names[] = {"0.5",  "-0.5", "1.0",  "-1.0",       "2.0",
                                          "-2.0", "4.0",  "-4.0", "0.15915494", NULL};
const char *const hd_amd_part_names[] = {"DWORD",  "BYTE_0", "BYTE_1", "BYTE_2",
                                         "BYTE_3", "WORD_0", "WORD_1", NULL};
const char *const hd_amd_unused_names[] = {"UNUSED_PAD", "UNUSED_SEXT", "UNUSED_PRESERVE", NULL};
const char *const hd_amd_delay_names[16] = {"NO_DEP",        "VALU_DEP_1",    "VALU_DEP_2",
                                            "VALU_DEP_3",    "VALU_DEP_4",    "TRANS32_DEP_1",
                                            "TRANS32_DEP_2", "TRANS32_DEP_3", "FMA_ACCUM_CYCLE_1",
                                            "SALU_CYCLE_1",  "SALU_CYCLE_2",  "SALU_CYCLE_3"};
const char *const hd_amd_skip_names[8] = {"SAME", "NEXT", "SKIP_1", "SKIP_2", "SKIP_3", "SKIP_4"};

static const char *name_on_chip(const hd_func *f, const amd_op *row)
{
    if (hd_amd_is_gfx9(f) && row->gfx9)
        return row->gfx9;
    return !hd_amd_is_gfx11(f) && row->gfx10 ? row->gfx10 : row->name;
}

const char *hd_amd_mnemonic(const hd_func *f, const hd_instr *I, char buffer[AMD_MAX_MNEMONIC])
{
    static const char *const conditions[16] = {"_f",   "_lt",  "_eq",  "_le",  "_gt",  "_lg",
                                               "_ge",  "_o",   "_u",   "_nge", "_nlg", "_ngt",
                                               "_nle", "_neq", "_nlt", "_tru"};
    const amd_op *row = hd_amd_op(I->op);
    const char *name = name_on_chip(f, row);
    if (!row->conditional && row->dsts[0] != 'm')
        return name;

    const char *condition = row->conditional ? conditions[I->mode & AMD_COND] : "";
    if ((I->mode & AMD_COND) == HD_NE && hd_amd_is_valu(I) && !hd_amd_is_float(row->srcs[0]))
        condition = "_ne";
    if ((I->mode & AMD_COND) == AMD_COND && hd_amd_is_gfx11(f))
        condition = "_t";
    const char *type = strchr(name + 2, '_');
    snprintf(buffer, AMD_MAX_MNEMONIC, "%.*s%s%s%s", (int)(type - name), name,
             hd_amd_is_cmpx(f, I) ? "x" : "", condition, type);
    return buffer;
}

const char *hd_amd_source_order(const hd_func *f, const amd_op *row)
{
    switch (row->format) {
    case AMD_DS: return hd_amd_expects_first(f, row) ? "021" : "012";
    case AMD_FLAT: return "02";
    case AMD_BUFFER: return row->access.op == HD_OP_LOAD ? "021" : "2031";
    default: return "021";
    }
}
