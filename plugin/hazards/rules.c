/* Tests each instruction against the rules of known duration, and cures what breaks them.
 *
 * Instructions are taken in layout order, so a test sees the cures before it. Over a back edge it
 * sees code that is not cured yet, which is safe: a cure only adds distance. */
#include "distance.h"

/* The rules that instructions of some classes take part in. */
typedef struct parts {
    uint64_t classes;
    rule_set produces, consumes;
    bool is_known;
} parts;

enum { CACHE_BITS = 6 };

typedef struct tester {
    hd_hazard_engine *engine;
    const hd_rule *rules[MAX_RULES];
    unsigned num_rules;
    history *history;
    rule_set resting; /* rules that fade and have seen no producer since their last search */
    parts cache[1 << CACHE_BITS];
} tester;

static const parts *parts_of(tester *t, uint64_t classes)
{
    parts *p = &t->cache[classes * 0x9e3779b97f4a7c15 >> (64 - CACHE_BITS)];
    if (p->classes == classes && p->is_known)
        return p;
    *p = (parts){classes, .is_known = true};
    for (unsigned r = 0; r < t->num_rules; r++) {
        p->produces |= (rule_set)admits(t->rules[r]->producers, classes) << r;
        p->consumes |= (rule_set)admits(t->rules[r]->consumers, classes) << r;
    }
    return p;
}

/* A delay changes nothing that a footprint holds. */
static void delay(tester *t, hd_instr *I, unsigned cycles)
{
    t->engine->model->delay(I, cycles);
    hd_idle(t->history, cycles);
}

/* Returns whether it changed the code. */
static bool search_and_cure(tester *t, unsigned r, hd_instr *I)
{
    hd_hazard_engine *engine = t->engine;
    const hd_rule *rule = t->rules[r];
    hd_hazard hazard = {rule->name, rule->explanation, .consumer = I, .is_delay = !rule->cure};

    engine->classes_seen = 0;
    bool found =
        rule->find ? rule->find(engine, &hazard) : hd_find_too_close(engine, rule, &hazard);
    if (rule->fades && !(engine->classes_seen & rule->producers))
        t->resting |= (rule_set)1 << r;
    if (found)
        hd_report_hazard(engine, &hazard);
    if (!found || !engine->cure)
        return false;

    if (hazard.is_delay) {
        delay(t, I, hazard.needed - hazard.found);
    } else {
        hd_instr *before = I->prev;
        rule->cure(&hazard);
        hd_describe_again(engine, before);
        hd_describe_again(engine, I);
        hd_forget(t->history);
    }
    return true;
}

static void test_instr(tester *t, hd_instr *I)
{
    hd_hazard_engine *engine = t->engine;
    const description *d = hd_describe(engine, I);
    const parts *p = parts_of(t, d->footprint->classes);
    verdict v;
    hd_judge(t->history, d, p->consumes & ~t->resting, &v);

    /* The verdict is enough for a delay. A report needs the producer and the path too. */
    bool trusts_verdict = engine->cure && !engine->report;
    unsigned delayed = 0;
    for (rule_set rest = v.unknown | v.broken; rest; rest &= rest - 1) {
        unsigned r = __builtin_ctzll(rest);
        if (!trusts_verdict || v.unknown >> r & 1 || t->rules[r]->cure) {
            trusts_verdict &= !search_and_cure(t, r, I);
        } else if (v.lacking[r] > delayed) {
            engine->num_found++;
            delay(t, I, v.lacking[r] - delayed);
            delayed = v.lacking[r];
        }
    }
    t->resting &= ~p->produces;
    hd_remember(t->history, d, p->produces, engine->model->cycles(engine->f, I));
}

static void sweep(tester *t)
{
    t->history = hd_new_history(t->engine, t->rules, t->num_rules);
    hd_foreach_block(t->engine->f, B) {
        const hd_blocks *preds = hd_preds(B, HD_WAVE_GRAPH);
        if (preds->count != 1 || preds->at[0]->index + 1 != B->index) {
            t->resting = 0;
            hd_forget(t->history);
        }
        hd_foreach_in_block(B, I)
            test_instr(t, I);
    }
}

static bool may_apply(const hd_hazard_engine *engine, const hd_rule *rule)
{
    return (!rule->chips || rule->chips >> engine->f->target->chip & 1) &&
           admits(rule->producers, engine->classes);
}

void hd_test_rules(hd_hazard_engine *engine)
{
    const hd_rule *rule = engine->model->rules, *end = rule + engine->model->num_rules;
    while (rule != end) {
        tester t = {engine};
        for (; rule != end && t.num_rules < MAX_RULES; rule++)
            if (may_apply(engine, rule))
                t.rules[t.num_rules++] = rule;
        if (t.num_rules)
            sweep(&t);
    }
}
