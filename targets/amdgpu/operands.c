/* The sizes of operands, and their codes: which register, which inline constant, or a literal. */
#include "encoding.h"

/* The codes of integers go first from 0 up, then from -1 down. */
enum { LAST_INTEGER_CODE = AMD_CODE_ZERO + AMD_MAX_INLINE - AMD_MIN_INLINE };

enum { NO_BASE = 0x7f };

/* clang-format off */
/* The constants from AMD_CODE_FLOATS on: 0.5, 1, 2 and 4 with both signs, then 1 / (2 pi). Those of
 * a double are its high words. */
enum { NUM_FLOATS = 9 };
static const uint32_t halves[NUM_FLOATS] = {0x3800, 0xb800, 0x3c00, 0xbc00, 0x4000, 0xc000, 0x4400, 0xc400, 0x3118};
static const uint32_t floats[NUM_FLOATS] = {
    0x3f000000, 0xbf000000, 0x3f800000, 0xbf800000, 0x40000000, 0xc0000000, 0x40800000, 0xc0800000, 0x3e22f983};
static const uint32_t doubles[NUM_FLOATS - 1] = {
    0x3fe00000, 0xbfe00000, 0x3ff00000, 0xbff00000, 0x40000000, 0xc0000000, 0x40100000, 0xc0100000};
/* clang-format on */

unsigned hd_amd_no_base(const hd_func *f, amd_format format, bool has_address)
{
    if (hd_amd_is_gfx9(f))
        return format == AMD_FLAT ? 0 : NO_BASE;
    return has_address || hd_amd_is_gfx11(f) ? hd_amd_scalar_code(f, AMD_NULL) : NO_BASE;
}

unsigned hd_amd_operand_size(const hd_func *f, const amd_op *row, char type)
{
    if (type == 'x' && row->num_dsts)
        type = row->dsts[0];
    if (type == 'm' || type == 'x' || type == 'C')
        return hd_amd_mask_size(f);
    return hd_amd_is_wide(type) || (row->format == AMD_VOP3P && !hd_amd_is_half(type)) ? 2 : 1;
}

hd_ref hd_amd_fixed_operand(const hd_func *f, const amd_op *row, char letter)
{
    hd_ref r = hd_amd_implicit(f, letter);
    r.size = hd_amd_operand_size(f, row, letter);
    return r;
}

unsigned hd_amd_result_size(const amd_op *row)
{
    const unsigned words = HD_MAX(row->access.bytes / 4, 1);
    return hd_amd_has_two_elements(row) ? 2 * words : words;
}

unsigned hd_amd_data_size(const amd_op *row)
{
    const unsigned words = HD_MAX(row->access.bytes / 4, 1);
    return row->access.op == HD_OP_CMPXCHG && row->format != AMD_DS ? 2 * words : words;
}

char hd_amd_constant_type(const hd_instr *I, unsigned s)
{
    const amd_op *row = hd_amd_op(I->op);
    const char type = hd_amd_source_type(row, s);
    if (row->format == AMD_VOP3P && hd_amd_is_half(type))
        return type == 'h' ? 'p' : 'w';
    return row->format == AMD_MIX && I->src[s].swizzle & AMD_PART ? 'h' : type;
}

static const uint32_t *float_table(char type)
{
    return hd_amd_is_wide(type) ? doubles : type == 'h' || type == 'p' ? halves : floats;
}

unsigned hd_amd_integer_code(int32_t n)
{
    if (!hd_amd_is_inline_integer(n))
        return AMD_CODE_LITERAL;
    return AMD_CODE_ZERO + (n >= 0 ? n : AMD_MAX_INLINE - n);
}

static unsigned num_floats(char type)
{
    return hd_amd_is_wide(type) ? HD_COUNT(doubles) : NUM_FLOATS;
}

static unsigned float_code(uint32_t bits, char type)
{
    const uint32_t *table = float_table(type);
    const unsigned count = num_floats(type);
    for (unsigned i = 0; i < count; i++) {
        if (table[i] == bits)
            return AMD_CODE_FLOATS + i;
    }
    return AMD_CODE_LITERAL;
}

/* A literal is the high word of a double, and the low word of an integer. The manuals disagree on
 * how that is extended, so one with its top bit set is refused. */
static unsigned wide_code(hd_ref r, char type)
{
    const bool is_high = r.swizzle & AMD_HIGH_WORD;
    const unsigned code =
        is_high && r.value ? float_code(r.value, type) : hd_amd_integer_code((int32_t)r.value);
    if (code != AMD_CODE_LITERAL)
        return code;
    return (type == 'F' ? is_high : !is_high && r.value <= INT32_MAX) ? code : AMD_NO_CODE;
}

static unsigned narrow_code(uint32_t bits, char type)
{
    const unsigned code = hd_amd_integer_code(hd_amd_is_half(type) ? (int16_t)bits : (int32_t)bits);
    return code != AMD_CODE_LITERAL ? code : float_code(type == 'h' ? bits & 0xffff : bits, type);
}

unsigned hd_amd_operand_code(const hd_func *f, hd_ref r, char type, uint32_t *literal)
{
    if (r.kind == HD_SLOT)
        return r.value;
    if (r.kind != HD_IMM)
        return hd_amd_register_code(f, r);
    if (r.swizzle & AMD_LITERAL) {
        *literal = r.value;
        return AMD_CODE_LITERAL;
    }
    const unsigned code = hd_amd_is_wide(type) ? wide_code(r, type) : narrow_code(r.value, type);
    if (code == AMD_CODE_LITERAL)
        *literal = hd_amd_is_half(type) ? r.value & 0xffff : r.value;
    return code;
}

hd_ref hd_amd_operand_of(const hd_func *f, unsigned code, char type, unsigned size,
                         uint32_t literal)
{
    const bool is_wide = hd_amd_is_wide(type);
    hd_ref r = {.kind = HD_IMM, .size = is_wide ? 2 : 1};

    if (code >= AMD_CODE_VGPR)
        return hd_reg(HD_FILE_LANE, code - AMD_CODE_VGPR, size);
    if (code < AMD_CODE_ZERO)
        return hd_amd_sgpr(hd_amd_scalar_code(f, code), size);
    if (code <= LAST_INTEGER_CODE) {
        const unsigned n = code - AMD_CODE_ZERO;
        r.value = n <= AMD_MAX_INLINE ? n : AMD_MAX_INLINE - n;
    } else if (code - AMD_CODE_FLOATS < num_floats(type)) {
        r.value = float_table(type)[code - AMD_CODE_FLOATS];
        r.swizzle = is_wide ? AMD_HIGH_WORD : 0;
    } else if (code == AMD_CODE_LITERAL) {
        uint32_t again = 0;
        r.value = literal;
        r.swizzle = type == 'F' ? AMD_HIGH_WORD : 0;
        if (hd_amd_operand_code(f, r, type, &again) != code || again != literal)
            r.swizzle |= AMD_LITERAL;
    } else {
        return (hd_ref){.kind = HD_SLOT, .value = code, .size = size};
    }
    return r;
}

bool hd_amd_inline64(uint64_t bits, hd_ref *operand)
{
    const bool is_small = hd_amd_is_inline_integer((int64_t)bits);
    *operand = (hd_ref){.kind = HD_IMM,
                        .size = 2,
                        .value = is_small ? bits : bits >> 32,
                        .swizzle = is_small ? 0 : AMD_HIGH_WORD};
    return is_small || (!(uint32_t)bits && float_code(bits >> 32, 'F') != AMD_CODE_LITERAL);
}
