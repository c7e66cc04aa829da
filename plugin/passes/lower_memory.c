/* Accesses that the target cannot make in one piece, or cannot make in their address space. */
#include "lower.h"

static const hd_ref no_result = {.kind = HD_UNDEF};

static bool takes_access(const hd_func *f, const hd_instr *I, unsigned bytes, unsigned align,
                         unsigned skip)
{
    hd_ref data = hd_undef(HD_FILE_LANE, (bytes + 3) / 4), srcs[] = {I->src[0], data};
    hd_instr probe = *I;
    probe.dst = &data;
    probe.src = srcs;
    probe.bytes = bytes;
    probe.align = align;
    probe.offset = (int32_t)((uint32_t)I->offset + skip);
    return f->target->is_native(f, &probe);
}

hd_ref hd_full_address(hd_builder *b, const hd_instr *I)
{
    if (I->src[0].size == 1)
        return IMM(ADD, I->src[0], I->offset);
    return I->offset ? hd_op(b, HD_OP_ADD, HD_I64, I->src[0], hd_imm64(b, (int64_t)I->offset))
                     : I->src[0];
}

/* ---- In pieces ---- */

static unsigned alignment_at(const hd_instr *I, unsigned skip)
{
    return skip ? HD_MIN(I->align, skip & -skip) : I->align;
}

/* The largest that the target takes; or else one that another expansion can deal with. */
static unsigned next_piece(const hd_func *f, const hd_instr *I, unsigned done)
{
    static const uint8_t sizes[] = {12, 8, 4, 2, 1};
    unsigned align = alignment_at(I, done);
    for (unsigned i = 0; i < HD_COUNT(sizes); i++)
        if (sizes[i] <= I->bytes - done && done % HD_MIN(sizes[i], 4) == 0 &&
            takes_access(f, I, sizes[i], align, done))
            return sizes[i];
    return HD_MIN(align, 4);
}

/* Gives the piece at byte `skip` the attributes of I. Only the last one extends its sign. */
static hd_instr *as_piece_of(hd_instr *piece, const hd_instr *I, unsigned skip)
{
    piece->offset = (int32_t)((uint32_t)I->offset + skip);
    piece->flags = skip + piece->bytes < I->bytes ? I->flags & ~HD_SIGNED : I->flags;
    piece->order = I->order;
    piece->scope = I->scope;
    return piece;
}

static hd_ref load_in_pieces(hd_builder *b, const hd_instr *I)
{
    hd_ref words[4];
    for (unsigned done = 0, bytes; done < I->bytes; done += bytes) {
        bytes = next_piece(b->f, I, done);
        hd_ref piece =
            as_piece_of(hd_load(b, I->space, I->src[0], bytes, alignment_at(I, done)), I, done)
                ->dst[0];
        if (done % 4)
            words[done / 4] = INT(OR, words[done / 4], IMM(SHL, piece, done % 4 * 8));
        else
            hd_split(b, piece, words + done / 4);
    }
    return I->bytes > 4 ? hd_collect(b, HD_FILE_LANE, words, I->bytes / 4) : words[0];
}

static hd_ref store_in_pieces(hd_builder *b, const hd_instr *I)
{
    hd_ref words[4];
    hd_split(b, I->src[1], words);
    for (unsigned done = 0, bytes; done < I->bytes; done += bytes) {
        bytes = next_piece(b->f, I, done);
        hd_ref piece = bytes > 4 ? hd_collect(b, HD_FILE_LANE, words + done / 4, bytes / 4)
                                 : IMM(LSHR, words[done / 4], done % 4 * 8);
        as_piece_of(hd_store(b, I->space, I->src[0], piece, bytes, alignment_at(I, done)), I, done);
    }
    return no_result;
}

/* ---- Parameters, where the target reads only whole words at constant places ---- */

static hd_ref load_param_word(hd_builder *b, hd_ref address)
{
    return hd_load(b, HD_PARAM, address, 4, 4)->dst[0];
}

static hd_ref load_param(hd_builder *b, const hd_instr *I)
{
    hd_ref address = hd_full_address(b, I);
    if (I->bytes < 4) {
        hd_ref word = load_param_word(b, IMM(AND, address, ~3u));
        word = INT(LSHR, word, IMM(SHL, IMM(AND, address, 3), 3));
        return hd_bit_field(b, word, 0, 8 * I->bytes, I->flags & HD_SIGNED);
    }
    if (address.kind == HD_IMM)
        return I->offset ? load_param_word(b, address) : hd_none();

    hd_ref result = hd_imm(0);
    uint32_t next = 0;
    hd_foreach(b->f->kernel.params, param) {
        for (next = HD_MAX(next, param->offset & ~3u);
             param->kind == HD_PARAM_VALUE && next < param->offset + param->size; next += 4) {
            hd_ref word = load_param_word(b, hd_imm(next));
            result = hd_select(b, hd_test_imm(b, HD_EQ, address, next), word, result);
        }
    }
    return result;
}

/* ---- Flat addresses ---- */

static hd_ref access_in(hd_builder *b, const hd_instr *I, hd_space space, hd_ref address)
{
    hd_instr *copy = hd_clone(b, I);
    copy->space = space;
    copy->src[0] = address;
    copy->offset = 0;
    return copy->num_dsts ? copy->dst[0] : no_result;
}

/* Tries local memory, then private memory if there is any, and takes the rest for global. */
static hd_ref access_by_window(hd_builder *b, const hd_instr *I, hd_ref flat, hd_space space)
{
    if (space > HD_PRIVATE || (space == HD_PRIVATE && !b->f->kernel.private_bytes))
        return access_in(b, I, HD_GLOBAL, flat);

    hd_ref address, inside = hd_in_window(b, flat, space, &address);
    hd_construct test = hd_begin_if(b, inside);
    hd_ref here = access_in(b, I, space, address);
    hd_begin_else(b, &test);
    hd_ref elsewhere = access_by_window(b, I, flat, space + 1);
    hd_end_if(b, &test);
    return I->num_dsts ? hd_join(&test, here, elsewhere) : no_result;
}

/* ---- Any access ---- */

hd_ref hd_lower_access(hd_builder *b, const hd_instr *I)
{
    if (I->space == HD_FLAT && (hd_is_update(I) || !takes_access(b->f, I, 4, 4, 0)))
        return access_by_window(b, I, hd_full_address(b, I), HD_LOCAL);
    if (hd_is_update(I))
        return hd_lower_atomic(b, I);
    if (I->order != HD_PLAIN && I->bytes == 8 && I->align >= 8 && I->space != HD_PRIVATE)
        return hd_lower_whole_access(b, I);
    if (I->bytes > HD_MIN(I->align, 4))
        return I->op == HD_OP_LOAD ? load_in_pieces(b, I) : store_in_pieces(b, I);
    return I->space == HD_PARAM ? load_param(b, I) : hd_none();
}
