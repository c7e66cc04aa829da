/* Which operands an instruction may have. */
#include "nvidia.h"

static bool mods_are_legal(const hd_nv_row *row, char letter, hd_ref r)
{
    if (!hd_has_mods(r))
        return true;
    const hd_nv_place *place = hd_nv_place_of(letter);
    if (r.swizzle || !place->neg)
        return false;
    if (place->file == HD_FILE_PRED)
        return !r.neg && !r.abs;
    if (!hd_nv_is_register(r) && r.kind == HD_IMM) /* it fills the bits of the modifiers too */
        return false;
    if (hd_is_float(row->type))
        return !r.inv && !row->space;
    if (r.abs || (row->inverts ? r.neg : r.inv) || !row->negates)
        return false;
    return strchr(row->negates, letter);
}

static bool register_is_legal(hd_ref r, unsigned size)
{
    static const unsigned counts[HD_NUM_FILES] = {
        [HD_FILE_LANE] = NV_NUM_REGISTERS,
        [HD_FILE_UNIFORM] = NV_URZ,
        [HD_FILE_PRED] = NV_PT,
        [HD_FILE_BARRIER] = NV_NUM_BARRIERS,
    };
    if (r.size != size)
        return false;
    return r.kind != HD_REG ||
           (r.value % size == 0 && r.value < counts[r.file] && r.value + size <= counts[r.file]);
}

static bool constant_is_legal(hd_ref r, unsigned size)
{
    return r.size == size && r.value % (4 * size) == 0 && hd_nv_bank_of(r) < NV_NUM_BANKS;
}

/* The commonest operand, which needs no closer look. */
static inline bool is_plain_fit(char letter, hd_ref r)
{
    const hd_nv_place *place = hd_nv_place_of(letter);
    return r.kind == HD_SSA && !hd_has_mods(r) && place->kind == HD_REG && r.file == place->file &&
           r.size == place->size;
}

static bool operand_is_legal(const hd_nv_row *row, const hd_instr *I, char letter, hd_ref r)
{
    const hd_nv_place *place = hd_nv_place_of(letter);
    unsigned size = hd_nv_operand_size(row, I, letter);
    if (!size || !mods_are_legal(row, letter, r))
        return false;
    if (place->kind == HD_IMM)
        return r.kind == HD_IMM && r.value <= hd_low_mask(place->bits);
    if (I->op == NV_LDC && place->kind == HD_SLOT) /* it counts in bytes */
        return r.kind == HD_SLOT && hd_nv_bank_of(r) < NV_NUM_BANKS;
    if (place->kind == HD_SLOT)
        return r.kind == HD_SLOT && constant_is_legal(r, size) &&
               r.value % (4 * I->dst[0].size) == 0;
    if (letter == 'W' && r.kind != HD_SSA && r.kind != HD_REG) /* RZ has no second half */
        return false;

    switch (r.kind) {
    case HD_NONE: return false;
    case HD_UNDEF: return place->file == HD_FILE_LANE || place->file == HD_FILE_PRED;
    case HD_SLOT: return place->flexible && constant_is_legal(r, size);
    case HD_IMM:
        if (place->file != HD_FILE_LANE)
            return place->file == HD_FILE_PRED && r.value <= 1;
        /* Of a double, an immediate is the high word; an integer pair can only be RZ. */
        return r.value == 0 || (place->flexible && (size == 1 || row->type == HD_F64));
    default:
        return (r.file == place->file || (place->flexible && r.file == HD_FILE_UNIFORM)) &&
               register_is_legal(r, size);
    }
}

static bool result_is_legal(const hd_nv_row *row, const hd_instr *I, char letter, hd_ref r)
{
    hd_file file = hd_nv_place_of(letter)->file;
    if (r.kind == HD_NONE) /* RZ, for an instruction with another effect */
        return row->space || I->op == NV_BMOV_CLEAR;
    unsigned size = hd_nv_operand_size(row, I, letter);
    return (r.kind == HD_SSA || r.kind == HD_REG) && r.file == file && !hd_has_mods(r) && size &&
           register_is_legal(r, size);
}

static bool mode_is_legal(const hd_func *f, const hd_instr *I)
{
    uint64_t rest = I->mode;
    for (const hd_field *field = hd_info(f, I)->mode_fields; field->name; field++) {
        if (field->values && !field->values[hd_nv_field(I, field->shift, field->width)])
            return false;
        rest &= ~(hd_low_mask(field->width) << field->shift);
    }
    return rest == 0;
}

static bool control_is_legal(const hd_instr *I)
{
    unsigned stall = hd_nv_control(I, NV_STALL);
    return !I->control ||
           (hd_nv_control(I, NV_WRITE) <= NV_NUM_SCOREBOARDS &&
            hd_nv_control(I, NV_READ) <= NV_NUM_SCOREBOARDS &&
            (!hd_nv_control(I, NV_KEEP) || (stall >= 1 && stall <= NV_MAX_KEPT_STALL)));
}

static bool can_copy(hd_ref r, hd_file to)
{
    switch (r.kind) {
    case HD_UNDEF: return true;
    case HD_IMM: return to != HD_FILE_BARRIER;
    case HD_SLOT: return to == HD_FILE_LANE;
    default: return r.file == to;
    }
}

/* Copies take no modifiers, and `lower-copies` moves nothing between files. */
static bool copy_is_legal(const hd_instr *I)
{
    hd_foreach_src(I, s) {
        hd_ref r = I->src[s];
        if (I->op == HD_OP_BRANCH)
            return (r.kind != HD_SLOT && r.file == HD_FILE_PRED) && !r.neg && !r.abs && !r.swizzle;
        if (hd_has_mods(r) || !can_copy(r, I->dst[I->op == HD_OP_PCOPY ? s : 0].file))
            return false;
    }
    return true;
}

bool hd_nv_is_legal(const hd_func *f, const hd_instr *I)
{
    if (I->op < HD_OP_TARGET)
        return copy_is_legal(I);
    const hd_nv_row *row = hd_nv_row_of(f, I->op);
    if (!row->opcode || !mode_is_legal(f, I) || !control_is_legal(I))
        return false;
    if (row->offset_bits && I->offset != hd_sign_extend(I->offset, row->offset_bits))
        return false;

    unsigned d = 0, s = 0;
    unsigned unusual = 0; /* immediates, constants and uniform registers: there is one field */
    for (; row->dsts[d]; d++)
        if (d == I->num_dsts || !(is_plain_fit(row->dsts[d], I->dst[d]) ||
                                  result_is_legal(row, I, row->dsts[d], I->dst[d])))
            return false;
    for (; row->srcs[s]; s++) {
        if (s < I->num_srcs && is_plain_fit(row->srcs[s], I->src[s]))
            continue;
        if (s == I->num_srcs || !operand_is_legal(row, I, row->srcs[s], I->src[s]))
            return false;
        unusual += hd_nv_place_of(row->srcs[s])->flexible && !hd_nv_is_register(I->src[s]);
    }
    if (I->flags & HD_GUARDED && (s == I->num_srcs || !operand_is_legal(row, I, '@', I->src[s++])))
        return false;
    if (d != I->num_dsts || s != I->num_srcs || unusual > 1)
        return false;

    if (I->op == NV_BSSY && I->mode)
        return f->stage == HD_SELECTED && hd_nv_field(I, NV_CHOSEN, 5) - 1 < NV_NUM_BARRIERS;
    if (I->op == NV_BREAK && I->dst[0].kind == HD_REG)
        return I->dst[0].value == I->src[0].value;
    /* The adder has one carry-in for its first two sources. */
    return !(row->negates && hd_has_mods(I->src[0]) && hd_has_mods(I->src[1]));
}
