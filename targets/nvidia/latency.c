/* How many cycles must lie between the issue of two instructions that share a register. Each figure
 * is at least the distance that ptxas keeps and the one in Mesa's tables; `gpu-check` measures
 * them. */
#include "nvidia.h"

enum { ALU, FMA, WIDE, F16, F64, CS2R, SLOW, MEMORY, NUM_KINDS };

static unsigned kind_of(const hd_func *f, const hd_instr *I)
{
    static const uint8_t kinds[NV_NUM_UNITS] = {
        [NV_UNIT_ALU] = ALU,        [NV_UNIT_FMA] = FMA,       [NV_UNIT_WIDE] = WIDE,
        [NV_UNIT_F16] = F16,        [NV_UNIT_F64] = F64,       [NV_UNIT_CS2R] = CS2R,
        [NV_UNIT_UNIFORM] = MEMORY, [NV_UNIT_BRANCH] = MEMORY, [NV_UNIT_FENCE] = MEMORY,
        [NV_UNIT_SLOW] = SLOW,      [NV_UNIT_CONSTANT] = SLOW, [NV_UNIT_SHARED] = MEMORY,
        [NV_UNIT_GLOBAL] = MEMORY,  [NV_UNIT_BMOV] = MEMORY,
    };
    return kinds[hd_info(f, I)->unit];
}

static unsigned word_latency(const hd_func *f, unsigned writer, unsigned reader)
{
    /* clang-format off */
    static const uint8_t latencies[2][CS2R + 1][NUM_KINDS] = {
        /* read by   ALU FMA WIDE F16 F64 -  SLOW MEMORY */
        {[ALU]  = {   4,  5,  5,   6,  6, 0,  6,  8},   /* sm_75 */
         [FMA]  = {   5,  4,  4,   6,  6, 0,  6,  8},
         [WIDE] = {   5,  5,  6,   6,  6, 0,  6,  8},
         [F16]  = {   8,  8,  8,   6,  8, 0,  8,  8},
         [F64]  = {  10, 10, 10,  10, 10, 0, 10, 10},
         [CS2R] = {   8,  8,  8,   8,  8, 0,  8,  8}},
        {[ALU]  = {   4,  5,  5,   5,  6, 0,  4,  5},   /* from sm_80 */
         [FMA]  = {   5,  4,  4,   5,  6, 0,  4,  5},
         [WIDE] = {   5,  4,  6,   5,  6, 0,  4,  5},
         [F16]  = {   5,  5,  5,   5,  6, 0,  5,  5},
         [F64]  = {  10, 10, 10,  10,  8, 0, 10,  7},
         [CS2R] = {   7,  7,  7,   7,  7, 0,  7,  7}},
    };
    /* clang-format on */
    return latencies[hd_nv_sm(f) >= 80][writer][reader];
}

bool hd_nv_reads_at_issue(const hd_func *f, const hd_instr *I, unsigned s)
{
    return (I->flags & HD_GUARDED && s == I->num_srcs - 1) || I->op == NV_VOTE ||
           kind_of(f, I) > WIDE;
}

unsigned hd_nv_read_latency(const hd_func *f, const hd_instr *writer, const hd_instr *reader,
                            unsigned s)
{
    unsigned from = kind_of(f, writer), to = kind_of(f, reader);
    switch (reader->src[s].file) {
    case HD_FILE_LANE: return from <= CS2R ? word_latency(f, from, to) : 0;
    case HD_FILE_PRED:
        if (hd_nv_reads_at_issue(f, reader, s))
            return NV_GUARD_LATENCY + (from != ALU);
        return from == ALU ? 4 + (to != ALU) : 8;
    case HD_FILE_UNIFORM: return writer->op != NV_ULDC ? 12 : to <= FMA ? 2 : 6;
    default: return 5;
    }
}

unsigned hd_nv_overwrite_latency(const hd_func *f, const hd_instr *earlier, bool wrote,
                                 const hd_instr *writer, hd_file file)
{
    unsigned first = kind_of(f, earlier), second = kind_of(f, writer);
    bool is_late = hd_nv_is_late(f, writer), is_turing = hd_nv_sm(f) == 75;
    if (first > CS2R || (file != HD_FILE_LANE && file != HD_FILE_PRED))
        return 0;
    if (!wrote)
        return is_late ? 2 : 1;
    if (file == HD_FILE_PRED && second >= F16)
        return 14;
    if (first >= F16)
        return first == F64 ? 10 : 8;
    if (is_late)
        return is_turing ? 8 : 6;
    return is_turing ? 4 : first == WIDE || second == WIDE ? 3 : 1;
}
