/* The opcodes that stand for a few instructions between which nothing may come. The encoder and the
 * printer both take their parts from here. */
#include "encoding.h"

enum {
    MSG_INTERRUPT = 1,
    MSG_GET_DOORBELL = 128,
    DOORBELL_MASK = 0x3ff,
    WAVE_ABORT_BIT = 10,
    FATAL_HALT = 5,
};

static hd_instr *add_n(amd_sequence *sequence, unsigned op, hd_ref dst, const hd_ref *srcs,
                       size_t count)
{
    struct amd_part *part = &sequence->parts[sequence->count++];
    part->dst = dst;
    for (size_t s = 0; s < count; s++)
        part->src[s] = srcs[s];
    part->I = (hd_instr){.op = op,
                         .dst = &part->dst,
                         .src = part->src,
                         .num_dsts = dst.kind != HD_NONE,
                         .num_srcs = count};
    return &part->I;
}

#define add(sequence, op, dst, ...) add_n(sequence, op, dst, HD_REFS(__VA_ARGS__))

/* Puts the address of the instruction after the first, plus `distance`, in a pair of SGPRs. */
static void add_address(amd_sequence *sequence, hd_ref pair, int64_t distance, bool waits)
{
    add_n(sequence, AMD_S_GETPC_B64, pair, HD_NO_REFS);
    if (waits)
        add(sequence, AMD_S_WAITCNT_DEPCTR, hd_none(), hd_imm(AMD_NO_WAITS & ~AMD_SA_SDST));
    for (unsigned word = 0; word < 2; word++) {
        const hd_ref half = hd_amd_sgpr(pair.value + word, 1);
        hd_ref literal = hd_imm((uint64_t)distance >> 32 * word);
        literal.swizzle = AMD_LITERAL;
        add(sequence, word ? AMD_S_ADDC_U32 : AMD_S_ADD_U32, half, half, literal);
    }
}

/* What the runtime's trap handler would do: tell the queue that a wave has aborted, and halt for
 * good. A wave that gets here is privileged, so the handler's registers are free for it. */
static void add_abort(const hd_func *f, amd_sequence *sequence)
{
    const hd_ref doorbell = hd_amd_sgpr(AMD_TRAP_TEMPS + 2, 1), m0 = hd_amd_sgpr(AMD_M0, 1);
    amd_wait wait = hd_amd_unpack_wait(f, AMD_NO_WAITS);
    wait.lgkm = 0;

    add(sequence, AMD_S_SENDMSG_RTN_B32, doorbell, hd_imm(MSG_GET_DOORBELL));
    add(sequence, AMD_S_WAITCNT, hd_none(), hd_imm(hd_amd_pack_wait(f, wait)));
    add(sequence, AMD_S_AND_B32, m0, doorbell, hd_imm(DOORBELL_MASK));
    add(sequence, AMD_S_BITSET1_B32, m0, hd_imm(WAVE_ABORT_BIT));
    add(sequence, AMD_S_SENDMSG, hd_none(), hd_imm(MSG_INTERRUPT));
    add(sequence, AMD_S_SETHALT, hd_none(), hd_imm(FATAL_HALT));
    add_n(sequence, AMD_S_BRANCH, hd_none(), HD_NO_REFS)->offset = -AMD_WORD_BYTES;
}

void hd_amd_spell_out(const hd_func *f, const hd_instr *I, amd_sequence *sequence)
{
    sequence->count = 0;
    if (I->op == AMD_S_SEGMENT) {
        const uint64_t segment = f->module->segments[hd_amd_mode(I, AMD_DATA)].address;
        const uint64_t next = f->address + I->position + AMD_WORD_BYTES;
        add_address(sequence, I->dst[0], (int64_t)(segment - next), hd_amd_segment_waits(f));
    } else if (I->op == AMD_S_FAR_BRANCH) {
        add_address(sequence, I->dst[0], (int64_t)I->offset - AMD_WORD_BYTES, false);
        add(sequence, AMD_S_SETPC_B64, hd_none(), I->dst[0]);
    } else {
        add_abort(f, sequence);
    }
}
