/* Remove instructions whose results nothing needs, cycles of phis included.
 *
 *    loop: %i = phi 0, %n          loop: ...
 *          %n = add %i, 1    =>
 *          ...
 *
 * Needs SSA. One backward sweep; only uses that it meets after their definition, as over a back
 * edge, take the work list. */
#include "heddle/pass.h"

typedef enum state { UNSEEN, DOUBTFUL, NEEDED } state;

typedef struct sweep {
    hd_func *f;
    uint8_t *states; /* by value, and a spare */
    hd_vec(hd_instr *) doubtful, revived;
} sweep;

static void set_results(sweep *w, const hd_instr *I, state to)
{
    hd_foreach_ssa_dst(I, d)
        w->states[I->dst[d].value] = to;
}

static bool is_read(const sweep *w, const hd_instr *I)
{
    hd_foreach_ssa_dst(I, d)
        if (w->states[I->dst[d].value] == NEEDED)
            return true;
    return false;
}

static inline void need_sources(sweep *w, const hd_instr *I)
{
    hd_foreach_src(I, s) {
        uint8_t *state = &w->states[hd_value_or(I->src[s], w->f->defs.count)];
        if (*state == DOUBTFUL) {
            hd_instr *def = hd_def(w->f, I->src[s]);
            set_results(w, def, NEEDED);
            hd_push(&w->f->scratch, w->revived, def);
        }
        *state = NEEDED;
    }
}

static bool dce(hd_func *f)
{
    sweep w = {f, hd_new(&f->scratch, uint8_t, f->defs.count + 1)};

    hd_foreach_block_reverse(f, B) {
        hd_foreach_in_block_reverse(B, I) {
            if (is_read(&w, I) || hd_has_effects(f, I)) {
                need_sources(&w, I);
            } else {
                set_results(&w, I, DOUBTFUL);
                hd_push(&f->scratch, w.doubtful, I);
            }
        }
    }
    while (w.revived.count)
        need_sources(&w, hd_pop(w.revived));

    bool changed = false;
    hd_foreach(w.doubtful, I) {
        if (!is_read(&w, *I)) {
            hd_remove(*I);
            changed = true;
        }
    }
    return changed;
}

HD_PASS("dce", dce, .summary = "remove instructions whose results nothing needs",
        .stages = HD_AT_SSA, .keeps = HD_CFG | HD_KNOWN_BITS);
