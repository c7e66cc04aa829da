/* The two ways to find a producer that is too close: a search, and the history that spares most. */
#ifndef HEDDLE_HAZARD_DISTANCE_H
#define HEDDLE_HAZARD_DISTANCE_H

#include "engine.h"

static inline bool admits(uint64_t wanted, uint64_t present)
{
    return !wanted || wanted & present;
}

/* ---- distance.c ---- */

/* The cycles that the rule wants between two instructions, which share these spans. */
unsigned hd_needed_distance(hd_hazard_engine *engine, const hd_rule *rule, hd_instr *producer,
                            hd_span produced, hd_instr *consumer, hd_span consumed);

/* What a rule's own `find` would do: fills in the worst producer on any path, if there is one. */
bool hd_find_too_close(hd_hazard_engine *engine, const hd_rule *rule, hd_hazard *hazard);

/* ---- history.c ---- */

/* A bit for each rule of a list. */
typedef uint64_t rule_set;
enum { MAX_RULES = 64 };

typedef struct history history;

history *hd_new_history(hd_hazard_engine *engine, const hd_rule *const *rules, unsigned count);

/* For a place with another way in, or after a change to the instructions before it. */
void hd_forget(history *h);

/* Time passes: the cycles of an instruction that can produce for these rules, or idle ones. */
void hd_remember(history *h, const description *d, rule_set produces, unsigned cycles);
void hd_idle(history *h, unsigned cycles);

typedef struct verdict {
    rule_set unknown; /* only a search can tell */
    rule_set broken;
    uint8_t lacking[MAX_RULES]; /* cycles, for the broken ones */
} verdict;

/* Judges the instruction that comes next by some of the rules. */
void hd_judge(const history *h, const description *d, rule_set rules, verdict *out);

#endif
