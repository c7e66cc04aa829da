/* Selection of operations across the 16 lanes of a warp. */
#include "heddle/sim.h"
#include "select.h"

enum { MAX_EVALUATED = 16 }; /* instructions behind a lane number */

static void select_ballot(mali_selector *sel, const hd_instr *I)
{
    if (I->type == HD_I32) {
        emit_to(sel, I->dst[0], MALI_WMASK, 0, I->src[0]);
        return;
    }
    hd_ref mask = emit(sel, MALI_WMASK, 0, I->src[0]);
    hd_build(&sel->base.b, HD_OP_COLLECT, I->dst, 1, HD_REFS(mask, hd_imm(0)));
}

static void select_read_first(mali_selector *sel, const hd_instr *I)
{
    hd_ref active = emit(sel, MALI_WMASK, 0, hd_imm(UINT32_MAX));
    hd_ref first = emit(sel, MALI_CLZ_U32, 0, emit(sel, MALI_BITREV_I32, 0, active));
    emit_to(sel, I->dst[0], MALI_CLPER_I32, 0, I->src[0], as_count(first));
}

static bool is_uniform(const mali_selector *sel, hd_ref r)
{
    return !hd_is_divergent_in(sel->base.uniformity, r, sel->base.b.block);
}

static hd_ref lane_number(mali_selector *sel, hd_ref r)
{
    if (r.kind == HD_IMM)
        return hd_imm(r.value % MALI_LANES);
    if (hd_greatest(hd_known_of(sel->known, r)) < MALI_LANES)
        return r;
    return emit(sel, MALI_LSHIFT_AND_I32, 0, r, as_count(hd_imm(0)), hd_imm(MALI_LANES - 1));
}

/* A lane number as a function of the reader's own, if it is made of the lane id and constants. */
static bool evaluate_in_lane(const mali_selector *sel, hd_ref r, unsigned lane,
                             unsigned *steps_left, uint64_t *value)
{
    const hd_instr *def = hd_def(sel->f, r);
    uint64_t sources[3];

    *value = r.kind == HD_IMM ? r.value : lane;
    if (r.kind == HD_IMM || hd_is_sysval(sel->f, r, HD_LANE_ID))
        return true;
    if (!def || def->op < HD_OP_ADD || def->op > HD_OP_SELECT || !(*steps_left)--)
        return false;
    hd_foreach_src(def, s) {
        if (!evaluate_in_lane(sel, def->src[s], lane, steps_left, &sources[s]))
            return false;
    }
    return hd_evaluate(sel->f, def, sources, value);
}

/* The uniform number that each lane XORs into its own id to get `r`, or HD_NONE. */
static hd_ref match_partner(const mali_selector *sel, hd_ref r)
{
    hd_ref flipped;
    if (hd_match_butterfly(sel->f, r, &flipped) && is_uniform(sel, flipped))
        return flipped;

    uint64_t first = 0, other;
    for (unsigned lane = 0; lane < MALI_LANES; lane++) {
        unsigned steps_left = MAX_EVALUATED;
        if (!evaluate_in_lane(sel, r, lane, &steps_left, &other))
            return hd_none();
        first = lane ? first : other;
        if ((first ^ lane ^ other) % MALI_LANES)
            return hd_none();
    }
    return hd_imm(first);
}

/* CLPER takes one lane number for the whole warp, or XORs one into each lane's own. Any other
 * shuffle asks each lane in turn. */
static void select_shuffle(mali_selector *sel, const hd_instr *I)
{
    hd_ref dst = I->dst[0], value = I->src[0], lane = I->src[1], partner = match_partner(sel, lane);

    if (partner.kind != HD_NONE) {
        emit_to(sel, dst, MALI_CLPER_I32, (uint64_t)MALI_LANE_XOR << MALI_LANE_OP_AT, value,
                as_count(lane_number(sel, partner)));
        return;
    }
    if (is_uniform(sel, lane)) {
        emit_to(sel, dst, MALI_CLPER_I32, 0, value, as_count(lane_number(sel, lane)));
        return;
    }

    lane = lane_number(sel, lane);
    hd_ref result = emit(sel, MALI_CLPER_I32, 0, value, as_count(hd_imm(0)));
    for (unsigned i = 1; i < MALI_LANES; i++) {
        hd_ref its = emit(sel, MALI_CLPER_I32, 0, value, as_count(hd_imm(i)));
        result = emit_to(sel, i + 1 < MALI_LANES ? hd_none() : dst, MALI_CSEL_U32, MALI_EQ, lane,
                         hd_imm(i), its, result);
    }
}

void hd_mali_select_across_lanes(mali_selector *sel, const hd_instr *I)
{
    switch (I->op) {
    case HD_OP_BALLOT: select_ballot(sel, I); break;
    case HD_OP_READ_FIRST: select_read_first(sel, I); break;
    default: select_shuffle(sel, I); break;
    }
}
