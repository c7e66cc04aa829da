/* What the hardware can encode and run. The limits on the FAU concern an instruction as a whole. */
#include "mali.h"

/* ---- The FAU ---- */

typedef struct fau_use {
    uint64_t words[2]; /* the distinct ones, each a kind and a value */
    unsigned count;
    int page, uniform_pair, special_pair; /* -1 while there is none */
    bool message;
} fau_use;

static bool add_word(fau_use *use, hd_kind kind, uint32_t value)
{
    uint64_t word = (uint64_t)kind << 32 | value;
    if (word == use->words[0] || word == use->words[1])
        return true;
    if (use->count == HD_COUNT(use->words))
        return false;
    use->words[use->count++] = word;
    return true;
}

/* Sets `*only` to `value`, unless it is something else already. */
static bool agree(int *only, unsigned value)
{
    if (*only < 0)
        *only = (int)value;
    return *only == (int)value;
}

static const char *add_source(fau_use *use, hd_ref r, bool wide)
{
    if (r.kind == HD_SLOT) {
        if (!agree(&use->page, mali_page(r.value)))
            return "uniforms and special values must come from one page";
        if (r.value < MALI_SPECIALS && !use->message && !agree(&use->uniform_pair, r.value / 2))
            return "uniforms must come from one aligned pair";
        if (r.value >= MALI_SPECIALS && !agree(&use->special_pair, r.value / 2))
            return "an instruction reads at most one special value";
    }
    /* A constant's upper word is the table's zero. */
    if (!add_word(use, r.kind, r.value) ||
        (wide && !add_word(use, r.kind, r.kind == HD_SLOT ? r.value + 1 : 0)))
        return "an instruction reads at most two words that are not registers";
    return NULL;
}

static const char *broken_fau_rule(const hd_instr *I, bool whole_sources)
{
    const mali_row *row = mali_row_of(I->op);
    fau_use use = {
        .page = -1, .uniform_pair = -1, .special_pair = -1, .message = mali_is_message(I)};

    hd_foreach_src(I, s) {
        if (I->src[s].kind != HD_IMM && I->src[s].kind != HD_SLOT)
            continue;
        mali_place place = hd_mali_place(row, s);
        const char *rule = place.kind == MALI_LITERAL
                               ? NULL
                               : add_source(&use, I->src[s], whole_sources && place.size == 2);
        if (rule)
            return rule;
    }
    if (use.special_pair < 0 || !whole_sources)
        return NULL;
    if (!use.message)
        return use.uniform_pair < 0 ? NULL : "a special value does not go with a uniform";
    return use.page == (int)mali_page(MALI_LANE_ID) || use.special_pair == MALI_WARP_ID / 2
               ? "a message cannot read warp_id or page 3"
               : NULL;
}

const char *hd_mali_broken_word_rule(const hd_instr *I)
{
    return broken_fau_rule(I, false);
}

/* ---- Single operands ---- */

static bool is_register(hd_ref r, unsigned size)
{
    if (r.file != HD_FILE_LANE || r.size != size)
        return false;
    if (r.kind == HD_REG)
        return r.value + size <= MALI_REGISTERS && (size < 2 || r.value % 2 == 0);
    return r.kind == HD_SSA || r.kind == HD_UNDEF;
}

static bool is_slot(hd_ref r)
{
    return r.value + r.size <= MALI_FAU_WORDS ||
           (hd_mali_special_name(r.value) && r.value % 2 + r.size <= 2);
}

/* The registers that a message reads or writes. */
static unsigned staging_size(const hd_instr *I, const mali_row *row, bool result)
{
    unsigned bytes = mali_access_bytes(row), words = (bytes + 3) / 4;

    if (row->meaning == DOES_LOAD && bytes <= 4 && bytes != 3) /* it may extend to 64 bits */
        return mali_field(I, MALI_LOAD_LANE_AT, 3) == mali_load_lanes(bytes) - 1 ? 2 : 1;
    if (row->meaning == DOES_BUFFER || row->meaning == DOES_LEA ||
        (row->meaning == DOES_ATOMIC1 && !I->dst[0].size))
        return I->dst[0].size;
    return !result && I->mode & MALI_COMPARE_FIRST ? 2 * words : words;
}

static const char *broken_source_rule(const hd_instr *I, const mali_row *row, unsigned s)
{
    mali_place place = hd_mali_place(row, s);
    hd_ref r = I->src[s];

    if (((r.neg || r.abs) && !place.neg_at) || (r.inv && !place.inv_at) ||
        hd_mali_find_swizzle(place.swizzles, r.swizzle) < 0)
        return "a source has a modifier that its place lacks";
    if (place.kind == MALI_LITERAL)
        return r.kind == HD_IMM && r.value <= hd_low_mask(place.width) ? NULL : "bad literal";
    if (place.kind == MALI_STAGING)
        return is_register(r, staging_size(I, row, false))
                   ? NULL
                   : "staging data must be registers that fit the access, from an even one on";
    if (r.kind == HD_IMM)
        return r.size == 1 && hd_mali_find_constant(r.value) >= 0
                   ? NULL
                   : "a constant is not in the table";
    if (r.kind == HD_SLOT ? is_slot(r) && r.size == place.size && r.value % r.size == 0
                          : is_register(r, place.size))
        return NULL;
    return "a source has the wrong size, or is a 64-bit one at an odd place";
}

static bool has_legal_result(const hd_instr *I, const mali_row *row)
{
    hd_ref r = I->dst[0];

    if (r.kind == HD_UNDEF || r.neg || r.abs || r.inv)
        return false;
    if (row->format->result != MALI_RESULT)
        return !r.swizzle && is_register(r, staging_size(I, row, true));
    if (r.swizzle && (r.kind != HD_REG || r.swizzle > SWZ_h1))
        return false;
    return is_register(r, mali_bits(row->type) == 64 ? 2 : 1);
}

bool hd_mali_takes_sources(const hd_instr *I)
{
    const mali_row *row = mali_row_of(I->op);
    unsigned words = 0;

    hd_foreach_src(I, s) {
        hd_ref r = I->src[s];
        if (r.kind != HD_SSA && broken_source_rule(I, row, s))
            return false;
        words += r.kind == HD_SLOT ? 2 : r.kind == HD_IMM;
    }
    /* One constant of the table is always within the limits. */
    return words <= 1 || !broken_fau_rule(I, true);
}

const char *hd_mali_broken_rule(const hd_instr *I)
{
    const mali_row *row = mali_row_of(I->op);
    const mali_format *format = row->format;
    mali_offset_field offsets = hd_mali_offsets[format->offset];

    if (I->num_dsts != (format->result != MALI_NO_RESULT) ||
        I->num_srcs != strlen(format->sources) || I->flags & HD_GUARDED)
        return "wrong number of operands";
    if (format->result && !has_legal_result(I, row))
        return "the result has the wrong size, or is a wide one at an odd register";
    if (format->offset != MALI_BRANCH_OFFSET &&
        (I->offset < offsets.min || I->offset > offsets.max))
        return "the offset is out of range";
    hd_foreach_src(I, s) {
        const char *rule = broken_source_rule(I, row, s);
        if (rule)
            return rule;
    }
    return broken_fau_rule(I, true);
}

/* Copies take any word from anywhere, but change none. */
static bool is_plain_copy(const hd_instr *I)
{
    hd_foreach_dst(I, d) {
        if (I->dst[d].file != HD_FILE_LANE)
            return false;
    }
    hd_foreach_src(I, s) {
        hd_ref r = I->src[s];
        if (r.neg || r.abs || r.swizzle || (r.inv && I->op != HD_OP_BRANCH) ||
            (r.kind == HD_SLOT && !is_slot(r)))
            return false;
    }
    return I->op != HD_OP_BRANCH || I->src[0].size == 1;
}

bool hd_mali_is_legal(const hd_func *f, const hd_instr *I)
{
    return I->op < HD_OP_TARGET ? is_plain_copy(I) : !hd_mali_broken_rule(I);
}
