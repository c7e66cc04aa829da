/* Which instructions the hardware can encode. The same questions are asked of SSA values, where
 * the answer must hold whatever registers they get. */
#include "encoding.h"

/* ---- Operands ---- */

static bool is_value(hd_ref r, hd_file file)
{
    return r.file == file && r.kind >= HD_UNDEF && r.kind <= HD_REG;
}

static bool is_agpr(hd_ref r)
{
    return r.kind == HD_REG && r.file == HD_FILE_LANE && r.value >= AMD_FIRST_AGPR;
}

/* gfx942 has AGPRs, and starts wide values at even registers. */
static inline bool is_vector(const hd_func *f, hd_ref r, unsigned size, bool may_be_agpr)
{
    if (!is_value(r, HD_FILE_LANE) || r.size != size)
        return false;
    if (r.kind != HD_REG)
        return true;
    const bool is_gfx942 = f->target->chip == AMD_GFX942;
    const unsigned first =
        may_be_agpr && is_gfx942 && is_agpr(r) ? r.value - AMD_FIRST_AGPR : r.value;
    return first < AMD_NUM_VGPRS && first + size <= AMD_NUM_VGPRS &&
           !(is_gfx942 && size > 1 && first % 2);
}

static bool is_flat_scratch(const hd_func *f, hd_ref r)
{
    return hd_amd_is_gfx9(f) && r.size <= 2 && r.value / 2 == AMD_FLAT_SCRATCH_GFX9 / 2;
}

static bool is_scalar(const hd_func *f, hd_ref r, unsigned size)
{
    if (!is_value(r, HD_FILE_UNIFORM) || r.size != size)
        return false;
    if (r.kind != HD_REG)
        return true;
    if (r.value & (HD_MIN(size, 4) - 1))
        return false;
    if (r.value < AMD_VCC)
        return r.value + size <= hd_amd_num_sgprs(f) || is_flat_scratch(f, r);
    return size <= 2 && r.value <= AMD_EXEC + 1 && !(r.value == AMD_NULL && hd_amd_is_gfx9(f));
}

static bool is_constant(const hd_func *f, hd_ref r, char type)
{
    uint32_t literal;
    if (r.kind == HD_SLOT)
        return r.value == AMD_LOCAL_WINDOW || r.value == AMD_PRIVATE_WINDOW ||
               (r.value == AMD_INVERSE_2PI && hd_amd_is_wide(type));
    if (r.kind != HD_IMM)
        return false;
    if (r.swizzle & AMD_LITERAL && (r.neg || r.abs || (hd_amd_is_half(type) && r.value > 0xffff)))
        return false;
    if (!hd_amd_is_wide(type))
        return r.size == 1 && !(r.swizzle & AMD_HIGH_WORD);
    const unsigned code = hd_amd_operand_code(f, r, type, &literal);
    return code != AMD_NO_CODE && !(code == AMD_CODE_LITERAL && (r.neg || r.abs));
}

static bool is_implicit(const hd_func *f, const amd_op *row, hd_ref r, char letter)
{
    return hd_same(r, hd_amd_fixed_operand(f, row, letter));
}

static bool result_fits(const hd_func *f, const hd_instr *I, const amd_op *row, unsigned d)
{
    const hd_ref r = I->dst[d];
    const char letter = row->dsts[d];
    const unsigned size = hd_amd_operand_size(f, row, letter);

    if (hd_amd_is_implicit(letter))
        return is_implicit(f, row, r, letter);
    if (r.kind == HD_UNDEF || r.neg || r.abs || r.inv)
        return false;
    if (!hd_amd_is_valu(I) || letter == 'm' || letter == 'r')
        return is_scalar(f, r, size) && !r.swizzle &&
               !(hd_amd_is_valu(I) && hd_amd_is_sgpr(r, AMD_M0));
    return is_vector(f, r, size, letter == 'A') && is_agpr(r) == (letter == 'A') &&
           r.swizzle <= AMD_WORD1;
}

static bool modifiers_fit(const hd_instr *I, const amd_op *row, hd_ref r, char letter)
{
    unsigned swizzles = r.kind == HD_IMM ? AMD_HIGH_WORD | AMD_LITERAL : 0;
    if (r.inv || ((r.neg || r.abs) && !hd_amd_is_float(letter) && letter != 'b' && letter != 'n' &&
                  !(I->op == AMD_V_CNDMASK_B16 && letter == 'u')))
        return false;
    if (r.abs && (row->format == AMD_VOP3P || row->format == AMD_WHOLE || row->num_dsts > 1))
        return false;

    const unsigned part = r.swizzle & AMD_PART;
    if (row->format == AMD_VOP3P && (!part || part == AMD_WORD1))
        swizzles |= AMD_PART | AMD_HIGH_READS_LOW | (hd_amd_is_float(letter) ? AMD_NEG_HIGH : 0);
    else if (row->format == AMD_MIX && (part == AMD_WORD0 || part == AMD_WORD1))
        swizzles |= AMD_PART;
    else if (row->format == AMD_VOP && part <= AMD_WORD1 && letter != 'm')
        swizzles |= AMD_PART | (letter == 'b' ? 0 : AMD_SIGN_EXTEND);
    return !(r.swizzle & ~swizzles);
}

static bool takes_constants(const hd_instr *I)
{
    return hd_amd_op(I->op)->format != AMD_SOPK && I->op != AMD_S_SETPC_B64 &&
           I->op != AMD_S_SWAPPC_B64 && I->op != AMD_S_MOVRELS_B32;
}

/* The mode of s_set_gpr_idx_on has four bits, and a message takes the field of a source. */
static uint32_t largest_immediate(const amd_op *row)
{
    return row->format == AMD_SOPC   ? 0xf
           : row->format == AMD_SOP1 ? AMD_CODE_LITERAL - 1
                                     : UINT16_MAX;
}

static bool source_fits(const hd_func *f, const hd_instr *I, const amd_op *row, unsigned s)
{
    const hd_ref r = I->src[s];
    const char letter = row->srcs[s], type = hd_amd_source_type(row, s);
    const unsigned size = hd_amd_operand_size(f, row, type);
    const bool is_valu = hd_amd_is_valu(I);

    if (hd_has_mods(r) && !modifiers_fit(I, row, r, letter))
        return false;
    switch (letter) {
    case 't':
        if (f->stage == HD_SELECTED)
            return r.tied && I->dst[0].tied && r.size == size && (is_valu || !hd_amd_is_vgpr(r));
        return r.kind == HD_REG && hd_same(r, I->dst[0]);
    case 'k': return r.kind == HD_IMM && (int32_t)r.value == (int16_t)r.value;
    case 'j': return r.kind == HD_IMM && r.value <= largest_immediate(row);
    case 'l': return r.kind == HD_IMM && is_constant(f, r, type);
    case 'm': return is_scalar(f, r, size);
    case 'v': return is_vector(f, r, size, false);
    case 'A': return is_agpr(r) && is_vector(f, r, size, true);
    default:
        if (hd_amd_is_implicit(letter))
            return is_implicit(f, row, r, letter);
        if (r.kind == HD_IMM || r.kind == HD_SLOT)
            return takes_constants(I) && is_constant(f, r, type);
        return r.file == HD_FILE_LANE ? is_valu && letter != 'r' && is_vector(f, r, size, false)
                                      : is_scalar(f, r, size);
    }
}

/* ---- Arithmetic ---- */

/* The distinct scalar values that an instruction reads, which share the constant bus. */
typedef struct bus {
    hd_ref values[6];
    unsigned count, literals;
} bus;

static void put_on_bus(bus *bus, hd_ref r)
{
    for (unsigned i = 0; i < bus->count; i++) {
        if (r.kind != HD_UNDEF && hd_same(bus->values[i], r))
            return;
    }
    bus->values[bus->count++] = r;
    bus->literals += r.kind == HD_IMM;
}

static void add_to_bus(const hd_func *f, const hd_instr *I, bus *bus)
{
    const amd_op *row = hd_amd_op(I->op);
    hd_foreach_src(I, s) {
        const hd_ref r = I->src[s];
        const char letter = row->srcs[s];
        if (letter == 't' || letter == 'k' || letter == 'j' || hd_amd_is_vgpr(r))
            continue;
        if (r.kind == HD_IMM) {
            uint32_t literal = r.value;
            if (letter == 'l' ||
                hd_amd_operand_code(f, r, hd_amd_constant_type(I, s), &literal) == AMD_CODE_LITERAL)
                put_on_bus(bus, (hd_ref){.kind = HD_IMM,
                                         .value = literal,
                                         .size = hd_amd_is_wide(letter) ? 2 : 1});
        } else if (letter == 'C') {
            put_on_bus(bus, hd_amd_sgpr(AMD_VCC, 2));
        } else if (!hd_amd_is_sgpr(r, AMD_NULL) &&
                   !(I->op == AMD_V_WRITELANE_B32 && s && hd_amd_is_sgpr(r, AMD_M0))) {
            put_on_bus(bus, hd_plain(r));
        }
    }
}

static bool bus_suffices(const hd_func *f, const hd_instr *I)
{
    bus bus;
    bus.count = bus.literals = 0;
    add_to_bus(f, I, &bus);

    const bool is_wide_shift = I->op >= AMD_V_LSHLREV_B64 && I->op <= AMD_V_ASHRREV_I64;
    const bool selects_lane = I->op == AMD_V_READLANE_B32 || I->op == AMD_V_WRITELANE_B32;
    if (selects_lane && I->src[1].kind == HD_IMM && I->src[1].value > 64)
        return false;
    return bus.literals <= 1 &&
           (!hd_amd_is_valu(I) || bus.count <= (hd_amd_is_gfx9(f) || is_wide_shift ? 1U : 2U));
}

static bool condition_fits(const hd_instr *I, const amd_op *row)
{
    const unsigned cond = I->mode & AMD_COND;
    if (!row->conditional)
        return !cond;
    if (I->op == AMD_S_CMP_U64)
        return cond == HD_EQ || cond == HD_NE;
    return hd_amd_is_float(row->srcs[0]) || (cond >= HD_LT && cond <= HD_GE);
}

static bool operands_fit(const hd_func *f, const hd_instr *I, const amd_op *row)
{
    if (I->num_srcs != row->num_srcs || !condition_fits(I, row))
        return false;
    if (I->num_dsts != row->num_dsts &&
        !(hd_amd_is_cmpx(f, I) && I->dst[I->num_dsts - 1].size == 2))
        return false;
    for (unsigned d = 0; d < row->num_dsts; d++) {
        if (!result_fits(f, I, row, d))
            return false;
    }
    hd_foreach_src(I, s) {
        if (!source_fits(f, I, row, s))
            return false;
    }
    return bus_suffices(f, I);
}

static bool dpp_fits(const hd_func *f, const hd_instr *I, const amd_op *row)
{
    if (!(I->mode & AMD_DPP))
        return !(I->mode & AMD_DPP_FIELDS &
                 ~(hd_amd_permutes_rows(I->op) ? AMD_READS_INACTIVE | AMD_ZERO_IF_NONE : 0));
    if (row->format != AMD_VOP || row->short_only || !I->num_srcs || row->unit == AMD_UNIT_SLOW ||
        row->unit == AMD_UNIT_DOUBLE || hd_is(f, I, HD_IS_CONVERGENT | HD_IS_PINNED) ||
        hd_amd_is_wide(row->dsts[0]) ||
        (I->op >= AMD_V_DIV_SCALE_F32 && I->op <= AMD_V_DIV_FIXUP_F32))
        return false;
    if (!hd_amd_dpp_kind(f, I) || (hd_amd_is_gfx9(f) && I->mode & AMD_READS_INACTIVE) ||
        (row->dsts[0] == 'm' && !hd_amd_is_gfx11(f)))
        return false;

    bus bus = {0};
    add_to_bus(f, I, &bus);
    return !bus.literals && hd_amd_is_vgpr(I->src[0]) &&
           (I->num_srcs < 2 || hd_amd_is_vgpr(I->src[1]));
}

/* The bits of `mode` that mean something. */
static uint64_t alu_modes(const hd_instr *I, const amd_op *row)
{
    if (!hd_amd_is_valu(I))
        return AMD_COND | AMD_FORM | AMD_DATA;
    const uint64_t output = hd_amd_is_float(row->dsts[0]) ? AMD_CLAMP | AMD_OMOD
                            : row->saturates              ? AMD_CLAMP
                                                          : 0;
    return AMD_COND | AMD_FORM | AMD_UNUSED | AMD_DPP | AMD_DPP_FIELDS | output;
}

static bool alu_is_legal(const hd_func *f, const hd_instr *I, const amd_op *row)
{
    if (I->mode & ~alu_modes(I, row) || (I->mode & AMD_UNUSED) == AMD_UNUSED ||
        !operands_fit(f, I, row))
        return false;
    if (!hd_amd_is_valu(I))
        return I->op != AMD_S_WAITCNT_VSCNT || hd_amd_is_sgpr(I->src[0], AMD_NULL);
    if (I->mode & (AMD_DPP | AMD_DPP_FIELDS) && !dpp_fits(f, I, row))
        return false;
    if (hd_amd_swaps(I->op) && !(I->dst[0].kind == HD_REG && hd_same(I->dst[0], I->src[1]) &&
                                 hd_same(I->dst[1], I->src[0])))
        return false;
    if (row->format != AMD_VOP)
        return hd_amd_fits_form(f, I, AMD_LONG);
    if (!(I->mode & AMD_FORM) && hd_amd_fits_form(f, I, AMD_LONG))
        return true;

    amd_copy copy;
    I = hd_amd_settled(f, I, &copy);
    return hd_amd_fits_form(f, I, hd_amd_mode(I, AMD_FORM));
}

/* One result must be even and one odd, and the halves share the constant bus. */
static bool dual_is_legal(const hd_func *f, const hd_instr *I)
{
    const unsigned x = hd_amd_mode(I, AMD_DUAL_X), y = hd_amd_mode(I, AMD_DUAL_Y);
    if (f->target->wave_size != 32 || f->stage == HD_SELECTED || x >= AMD_NUM_DUAL_X ||
        !hd_amd_dual_ops[x] || !hd_amd_dual_ops[y] || I->num_dsts != 2 ||
        I->num_srcs != (unsigned)hd_amd_op(hd_amd_dual_ops[x])->num_srcs +
                           hd_amd_op(hd_amd_dual_ops[y])->num_srcs)
        return false;

    const hd_instr X = hd_amd_dual_half(I, 0), Y = hd_amd_dual_half(I, 1);
    if (!hd_amd_banks_differ(X.src, X.num_srcs, Y.src, Y.num_srcs))
        return false;
    bus bus = {0};
    add_to_bus(f, &X, &bus);
    add_to_bus(f, &Y, &bus);
    return (X.dst[0].value ^ Y.dst[0].value) & 1 && bus.literals <= 1 && bus.count <= 2 &&
           alu_is_legal(f, &X, hd_amd_op(X.op)) && alu_is_legal(f, &Y, hd_amd_op(Y.op));
}

/* ---- Memory ---- */

static bool is_scalar_base(const hd_func *f, hd_ref r, unsigned size)
{
    return is_scalar(f, r, size) && (r.kind != HD_REG || r.value < AMD_NULL);
}

static bool address_fits(const hd_func *f, const hd_instr *I, amd_format format)
{
    const hd_ref address = I->src[0], base = format == AMD_DS ? hd_none() : I->src[1];
    const bool has_address = address.kind != HD_NONE, has_base = base.kind != HD_NONE;
    uint32_t literal;

    switch (format) {
    case AMD_SMEM: return is_scalar_base(f, address, 2) && (!has_base || is_scalar(f, base, 1));
    case AMD_DS: return is_vector(f, address, 1, false);
    case AMD_FLAT: return is_vector(f, address, 2, false) && !has_base;
    case AMD_GLOBAL:
        return is_vector(f, address, has_base ? 1 : 2, false) &&
               (!has_base || is_scalar_base(f, base, 2));
    case AMD_SCRATCH:
        if (has_address == has_base &&
            (f->target->chip == AMD_GFX900 || (f->target->chip == AMD_GFX1030 && has_base)))
            return false;
        return (!has_address || is_vector(f, address, 1, false)) &&
               (!has_base || is_scalar_base(f, base, 1));
    default:
        return (!has_address || is_vector(f, address, 1, false)) &&
               is_scalar(f, I->src[I->num_srcs - 1], 4) &&
               (base.kind == HD_IMM
                    ? hd_amd_operand_code(f, base, 'w', &literal) != AMD_CODE_LITERAL
                    : is_scalar(f, base, 1));
    }
}

static bool offset_fits(const hd_func *f, const hd_instr *I, const amd_op *row)
{
    const amd_range range = hd_amd_offsets(f, row->format);
    const bool is_signed =
        row->format == AMD_SMEM || row->format == AMD_GLOBAL || row->format == AMD_SCRATCH;
    if (hd_amd_has_two_elements(row))
        return I->offset == 0;
    return I->offset <= range.max && I->offset >= (is_signed ? -range.max - 1 : 0);
}

static bool counts_fit(const hd_instr *I, const amd_op *row)
{
    if (row->format < AMD_GLOBAL || row->format == AMD_CACHE)
        return I->num_dsts == row->num_dsts && I->num_srcs == row->num_srcs;
    const bool is_load = row->access.op == HD_OP_LOAD;
    return I->num_srcs == 2U + !is_load + (row->format == AMD_BUFFER) && I->num_dsts >= is_load &&
           I->num_dsts <= (row->access.op != HD_OP_STORE);
}

/* The bits of `mode` that mean something. */
static uint64_t memory_modes(const hd_func *f, const amd_op *row)
{
    if (!row->num_srcs)
        return f->target->chip == AMD_GFX942 ? AMD_GLC | AMD_DLC : 0;
    if (row->format == AMD_DS)
        return hd_amd_has_two_elements(row) ? AMD_OFFSET0 | AMD_OFFSET1 : 0;
    if (row->format == AMD_SMEM)
        return AMD_FORM | AMD_GLC | (hd_amd_is_gfx9(f) ? 0 : AMD_DLC);
    return AMD_GLC | AMD_SLC | (f->target->chip == AMD_GFX900 ? 0 : AMD_DLC);
}

static bool memory_is_legal(const hd_func *f, const hd_instr *I, const amd_op *row)
{
    if (I->mode & ~memory_modes(f, row) || !counts_fit(I, row) || !offset_fits(f, I, row))
        return false;
    if (!I->num_srcs)
        return !I->offset;
    hd_foreach_src(I, s) {
        if (hd_has_mods(I->src[s]))
            return false;
    }
    if (!address_fits(f, I, row->format) || (I->num_dsts && hd_has_mods(I->dst[0])))
        return false;
    if (row->format == AMD_SMEM)
        return is_scalar_base(f, I->dst[0], hd_amd_result_size(row));

    const bool takes_agprs = !hd_is_float(row->access.type);
    for (unsigned s = row->format == AMD_DS ? 1 : 2; s < I->num_srcs - (row->format == AMD_BUFFER);
         s++) {
        if (!is_vector(f, I->src[s], hd_amd_data_size(row), takes_agprs))
            return false;
    }
    return !I->num_dsts || is_vector(f, I->dst[0], hd_amd_result_size(row), takes_agprs);
}

/* ---- Copies and branches ---- */

/* Anything can be copied to a VGPR, but a VGPR only to another. */
static bool copy_is_legal(hd_ref dst, hd_ref src)
{
    if (hd_has_mods(src) || src.kind == HD_SLOT || src.kind == HD_NONE)
        return false;
    if (dst.file == HD_FILE_STATE || src.file == HD_FILE_STATE)
        return (dst.file == HD_FILE_UNIFORM || src.file == HD_FILE_UNIFORM || src.kind == HD_IMM) &&
               src.size == 1;
    if (src.kind == HD_IMM || src.kind == HD_UNDEF)
        return dst.file <= HD_FILE_UNIFORM;
    return dst.file <= src.file && src.file <= HD_FILE_UNIFORM;
}

static bool pseudo_is_legal(const hd_instr *I)
{
    if (I->op == HD_OP_BRANCH)
        return !hd_amd_is_vgpr(I->src[0]);
    /* Where one side has a single operand, it goes with each of the other's. */
    for (unsigned i = 0; I->num_dsts && i < HD_MAX(I->num_dsts, I->num_srcs); i++) {
        const hd_ref dst = I->dst[HD_MIN(i, I->num_dsts - 1U)];
        if (I->num_srcs && dst.kind != HD_NONE &&
            !copy_is_legal(dst, I->src[HD_MIN(i, I->num_srcs - 1)]))
            return false;
    }
    return true;
}

bool hd_amd_is_legal(const hd_func *f, const hd_instr *I)
{
    if (I->op < HD_OP_TARGET)
        return pseudo_is_legal(I);
    if (!hd_amd_has(f, I->op) || I->flags & HD_GUARDED)
        return false;

    const amd_op *row = hd_amd_op(I->op);
    if (row->format == AMD_VOPD)
        return dual_is_legal(f, I);
    return row->format >= AMD_SMEM ? memory_is_legal(f, I, row) : alu_is_legal(f, I, row);
}
