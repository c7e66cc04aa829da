/* 128 bits to a final instruction. Only what encodes to the same bits again is accepted. */
#include "word.h"

static uint64_t get(word w, unsigned at, unsigned bits)
{
    return (uint64_t)(w >> at) & hd_low_mask(bits);
}

static hd_ref get_operand(word w, hd_nv_place place, unsigned size)
{
    uint32_t number = get(w, place.at, place.bits);
    if (place.kind == HD_IMM)
        return hd_imm(number);
    if (place.kind == HD_SLOT)
        return hd_slot(number, size);
    if (place.file == HD_FILE_PRED && number == NV_PT)
        return hd_bool(true);
    if (place.file == HD_FILE_LANE && number == NV_RZ)
        return hd_imm(0);
    return hd_reg(place.file, number, size);
}

static hd_ref get_source(word w, const hd_nv_row *row, const hd_instr *I, char letter, form form)
{
    hd_nv_place place = place_in_form(letter, form);
    hd_ref r = get_operand(w, place, hd_nv_operand_size(row, I, letter));
    bool neg = place.neg && get(w, place.neg, 1);
    if (place.file == HD_FILE_PRED)
        return !neg ? r : r.kind == HD_IMM ? hd_bool(false) : hd_inv(r);
    if (hd_is_float(row->type) && !row->space) {
        r.abs = place.abs && get(w, place.abs, 1);
        r.neg = neg;
    } else if (neg && row->negates && strchr(row->negates, letter)) {
        r = row->inverts ? hd_inv(r) : hd_neg(r);
    }
    return r;
}

static int32_t get_target(const hd_func *f, word w, unsigned op)
{
    uint64_t distance = hd_sign_extend(get(w, 34, 30), 30);
    if (op == NV_BRA && hd_nv_sm(f) == 90)
        distance = distance << 8 | get(w, 16, 8);
    return (int32_t)(distance * 4 + NV_INSTR_BYTES);
}

/* Fills I, which has its opcode and room for operands, as if the word were of that row. */
static bool decode_as(const hd_func *f, word w, hd_instr *I)
{
    const hd_nv_row *row = hd_nv_row_of(f, I->op);
    form form = forms[get(w, 0, 12) == row->opcode ? 0 : get(w, FORM_AT, 3)];

    uint64_t mode = get(w, 64, 32) | get(w, 32, 32) << 32;
    for (const hd_field *field = hd_info(f, I)->mode_fields; field->name; field++)
        I->mode |= mode & hd_low_mask(field->width) << field->shift;
    for (const char *letter = row->dsts; *letter; letter++) {
        hd_ref r = get_operand(w, *hd_nv_place_of(*letter), hd_nv_operand_size(row, I, *letter));
        I->dst[I->num_dsts++] = r.kind == HD_REG ? r : hd_none();
    }
    for (const char *letter = row->srcs; *letter; letter++)
        I->src[I->num_srcs++] = get_source(w, row, I, *letter, form);

    hd_ref guard = get_source(w, row, I, '@', form);
    if (!hd_is_imm(guard, true)) {
        I->flags = HD_GUARDED;
        I->src[I->num_srcs++] = guard;
    }
    if (row->offset_bits)
        I->offset = (int32_t)hd_sign_extend(get(w, 64 - row->offset_bits, 32), row->offset_bits);
    if (I->op == NV_BRA || I->op == NV_BSSY)
        I->offset = get_target(f, w, I->op);
    I->space = row->space;
    I->control = renumber_scoreboards(get(w, CONTROL_AT, NV_CONTROL_BITS), FROM_HARDWARE);

    uint8_t again[HD_MAX_INSTR_BYTES];
    return hd_nv_is_legal(f, I) && memcmp(again, &w, hd_nv_encode(f, I, again)) == 0;
}

size_t hd_nv_decode(hd_builder *b, const uint8_t *bytes, size_t size)
{
    word w;
    if (size < sizeof w)
        return 0;
    memcpy(&w, bytes, sizeof w);
    for (unsigned op = HD_OP_TARGET; op < NV_AFTER_LAST; op++) {
        if (hd_nv_row_of(b->f, op)->opcode % (1 << FORM_AT) != get(w, 0, FORM_AT))
            continue;
        hd_ref dsts[NV_MAX_OPERANDS], srcs[NV_MAX_OPERANDS];
        hd_instr draft = {.op = op, .dst = dsts, .src = srcs};
        if (decode_as(b->f, w, &draft)) {
            hd_emit_draft(b, &draft);
            return sizeof w;
        }
    }
    return 0;
}
