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

static word put_operand(hd_nv_place place, hd_ref r)
{
    uint64_t number = r.value;
    bool neg = r.neg || r.inv;
    if (place.kind == HD_REG && r.kind != HD_REG) { /* RZ or PT */
        number = UINT64_MAX;
        neg ^= place.file == HD_FILE_PRED && hd_is_imm(r, false);
    }
    word w = put(number, place.at, place.bits);
    return neg || r.abs ? w | put(neg, place.neg, 1) | put(r.abs, place.abs, 1) : w;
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
    w |= put_operand(*hd_nv_place_of('@'),
                     I->flags & HD_GUARDED ? I->src[I->num_srcs - 1] : hd_bool(true));
    for (unsigned d = 0; row->dsts[d]; d++)
        w |= put_operand(*hd_nv_place_of(row->dsts[d]), I->dst[d]);
    for (unsigned s = 0; row->srcs[s]; s++)
        w |= put_operand(place_in_form(row->srcs[s], forms[number]), I->src[s]);
    if (row->srcs[0] && row->srcs[1] == 'W')
        w |= put_operand(*hd_nv_place_of('y'), hd_nv_second_half(I->src[1]));
    if (row->no_register_result || row->no_address)
        w |= put_operand(*hd_nv_place_of(row->no_address ? 'a' : 'd'), hd_none());
    w |= put(I->offset, 64 - row->offset_bits, row->offset_bits);
    if (I->op == NV_BRA || I->op == NV_BSSY)
        w |= put_target(f, I);
    return w | put(renumber_scoreboards(I->control, 7), CONTROL_AT, 17);
}

size_t hd_nv_encode(const hd_func *f, const hd_instr *I, uint8_t out[HD_MAX_INSTR_BYTES])
{
    word w = encode(f, I);
    memcpy(out, &w, sizeof w);
    return sizeof w;
}
