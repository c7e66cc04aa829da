/* A final instruction to its 128 bits, by the places in opcodes.c. */
#include "word.h"

static word put(uint64_t value, unsigned at, unsigned bits)
{
    return (word)(value & hd_low_mask(bits)) << at;
}

static word put_mode(uint64_t mode)
{
    return put(mode, 64, 32) | put(mode >> 32, 32, 32);
}

/* No operand straddles the two halves, and shifting a half is much the quicker. */
static inline void put_field(uint64_t halves[2], uint64_t value, unsigned at)
{
    halves[at / 64] |= value << at % 64;
}

static inline void put_operand(uint64_t halves[2], hd_nv_place place, hd_ref r)
{
    bool is_stand_in = place.kind == HD_REG && r.kind != HD_REG; /* RZ or PT */
    bool is_false = is_stand_in && place.file == HD_FILE_PRED && hd_is_imm(r, false);
    put_field(halves, (is_stand_in ? UINT32_MAX : r.value) & hd_low_mask(place.bits), place.at);
    put_field(halves, (r.neg | r.inv) ^ is_false, place.neg);
    put_field(halves, r.abs, place.abs);
}

static unsigned form_number(const hd_nv_row *row, const hd_instr *I)
{
    for (unsigned s = 0; row->srcs[s]; s++) {
        if (!hd_nv_place_of(row->srcs[s])->flexible || hd_nv_is_register(I->src[s]))
            continue;
        for (unsigned n = PLAIN_FORM + 1; n < HD_COUNT(forms); n++)
            if (forms[n].kind == I->src[s].kind && forms[n].last == is_last_source(row->srcs[s]))
                return n;
    }
    return 0;
}

static word put_operands(const hd_nv_row *row, const hd_instr *I, form form)
{
    uint64_t halves[2] = {0};
    if (I->flags & HD_GUARDED)
        put_operand(halves, *hd_nv_place_of('@'), I->src[I->num_srcs - 1]);
    else
        put_field(halves, NV_PT, hd_nv_place_of('@')->at);
    for (unsigned d = 0; row->dsts[d]; d++)
        put_operand(halves, *hd_nv_place_of(row->dsts[d]), I->dst[d]);
    for (unsigned s = 0; row->srcs[s]; s++)
        put_operand(halves, place_in_form(row->srcs[s], form), I->src[s]);
    if (row->srcs[0] && row->srcs[1] == 'W')
        put_operand(halves, *hd_nv_place_of('y'), hd_nv_second_half(I->src[1]));
    if (row->no_register_result || row->no_address)
        put_field(halves, NV_RZ, hd_nv_place_of(row->no_address ? 'a' : 'd')->at);
    if (row->offset_bits)
        halves[0] |= (uint64_t)I->offset << (64 - row->offset_bits);
    return (word)halves[1] << 64 | halves[0];
}

/* A target is counted in words from the next instruction. sm_90 keeps a branch's lowest eight bits
 * apart. */
static word put_target(const hd_func *f, const hd_instr *I)
{
    int64_t distance = ((int64_t)I->offset - NV_INSTR_BYTES) >> 2;
    if (I->op == NV_BSSY)
        return put(distance, 34, 30);
    return hd_nv_sm(f) == 90 ? put(distance, 16, 8) | put(distance >> 8, 34, 48)
                             : put(distance, 34, 48);
}

static word encode(const hd_func *f, const hd_instr *I)
{
    const hd_nv_row *row = hd_nv_row_of(f, I->op);
    unsigned number = form_number(row, I);
    word w = number ? row->opcode % (1 << FORM_AT) | number << FORM_AT : row->opcode;

    w |= put_mode(row->fixed | I->mode) | put(forms[number].kind == HD_REG, UNIFORM_BIT, 1);
    w |= put_operands(row, I, forms[number]);
    if (I->op == NV_BRA || I->op == NV_BSSY)
        w |= put_target(f, I);
    return w | put(renumber_scoreboards(I->control, TO_HARDWARE), CONTROL_AT, NV_CONTROL_BITS);
}

size_t hd_nv_encode(const hd_func *f, const hd_instr *I, uint8_t out[HD_MAX_INSTR_BYTES])
{
    word w = encode(f, I);
    memcpy(out, &w, sizeof w);
    return sizeof w;
}
