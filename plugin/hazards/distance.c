/* Tests one rule of known distance for one consumer, by a backward search along every path. */
#include "distance.h"

typedef struct rule_search {
    hd_hazard_engine *engine;
    const hd_rule *rule;
    hd_span consumed[HD_MAX_SPANS];
    unsigned num_consumed;
    uint64_t units; /* of those, modulo 64 */
    hd_hazard *worst;
} rule_search;

typedef struct path_state {
    uint64_t distance;
    uint64_t hidden; /* a bit for each of the first 64 consumed units that a later write hides */
} path_state;

/* The units of `operand` that `other` covers, as bits that start at `base`. */
static uint64_t overlap_bits(hd_span operand, unsigned base, hd_span other)
{
    int from = HD_MAX(other.first - operand.first, 0);
    int to = HD_MIN(other.first + other.count - operand.first, operand.count);
    return from < to ? hd_low_mask(base + to) & ~hd_low_mask(base + from) : 0;
}

static unsigned cycles_of(const rule_search *rs, const description *d)
{
    const hd_func *f = rs->engine->f;
    return rs->rule->counts ? rs->rule->counts(f, d->I, d->footprint)
                            : rs->engine->model->cycles(f, d->I);
}

/* Rules may share out one `needed` by class, to keep their searches short. One of them must then
 * look far enough for this pair, or hazards would go unseen. */
static bool is_looked_for(hd_hazard_engine *engine, const hd_rule *like, hd_instr *producer,
                          hd_instr *consumer, hd_span consumed, unsigned needed)
{
    const hd_hazard_model *model = engine->model;
    uint64_t from = hd_describe(engine, producer)->footprint->classes;
    uint64_t by = hd_describe(engine, consumer)->footprint->classes;
    for (const hd_rule *rule = model->rules; rule < model->rules + model->num_rules; rule++)
        if (rule->needed == like->needed && rule->dependence == like->dependence &&
            rule->distance >= needed && admits(rule->producers, from) &&
            admits(rule->consumers, by) && admits(rule->consumer_roles, consumed.roles))
            return true;
    return false;
}

unsigned hd_needed_distance(hd_hazard_engine *engine, const hd_rule *rule, hd_instr *producer,
                            hd_span produced, hd_instr *consumer, hd_span consumed)
{
    if (!rule->needed)
        return rule->distance;
    unsigned needed = rule->needed(engine->f, producer, produced, consumer, consumed);
    if (needed > rule->distance &&
        !is_looked_for(engine, rule, producer, consumer, consumed, needed))
        hd_fail_at(engine->f, consumer,
                   "internal error: rule %s needs %u cycles, but looks back %u", rule->name, needed,
                   rule->distance);
    return needed;
}

static void weigh(hd_search *search, const path_state *path, hd_instr *producer, hd_span produced,
                  hd_span consumed)
{
    const rule_search *rs = search->data;
    const hd_rule *rule = rs->rule;
    hd_func *f = rs->engine->f;
    hd_hazard *worst = rs->worst;
    unsigned own = rule->counts ? 0 : rs->engine->model->cycles(f, producer);
    unsigned found = path->distance + (own ? own - 1 : 0);
    unsigned needed =
        hd_needed_distance(rs->engine, rule, producer, produced, worst->consumer, consumed);
    if (needed <= found || needed - found <= worst->needed - worst->found)
        return;
    worst->producer = producer;
    worst->found = found;
    worst->needed = needed;
    if (rs->engine->report)
        worst->path = hd_search_path(search, &f->scratch);
}

/* Weighs each pair of spans that makes the dependence, and notes the units that I hides. */
static void match_spans(hd_search *search, path_state *path, const description *d, bool produces)
{
    const rule_search *rs = search->data;
    const hd_rule *rule = rs->rule;
    const hd_footprint *fp = d->footprint;
    uint64_t written = 0;
    hd_foreach_span(fp, span) {
        bool counts = produces && span->writes == (rule->dependence != HD_WRITE_AFTER_READ) &&
                      admits(rule->producer_roles, span->roles);
        for (unsigned i = 0, base = 0; i < rs->num_consumed; base += rs->consumed[i++].count) {
            if (!hd_spans_overlap(*span, rs->consumed[i]))
                continue;
            uint64_t bits = overlap_bits(rs->consumed[i], base, *span);
            if (counts && (bits & ~path->hidden || base + rs->consumed[i].count > 64))
                weigh(search, path, d->I, *span, rs->consumed[i]);
            written |= span->writes ? bits : 0;
        }
    }
    if (rule->shadowed && !(d->I->flags & HD_GUARDED))
        path->hidden |= written;
}

static inline bool visit(hd_search *search, void *state, hd_instr *I)
{
    const rule_search *rs = search->data;
    const hd_rule *rule = rs->rule;
    path_state *path = state;
    const description *d = hd_describe(rs->engine, I);
    bool produces = admits(rule->producers, d->footprint->classes);
    if (rule->dependence == HD_ANY_OPERANDS) {
        if (produces)
            weigh(search, path, I, (hd_span){0}, (hd_span){0});
    } else if ((produces || rule->shadowed) &&
               rs->units &
                   (d->units[WRITTEN] | d->units[rule->dependence != HD_WRITE_AFTER_READ])) {
        match_spans(search, path, d, produces);
    }
    path->distance += cycles_of(rs, d);
    return path->distance + (rs->worst->needed - rs->worst->found) < rule->distance;
}

bool hd_find_too_close(hd_hazard_engine *engine, const hd_rule *rule, hd_hazard *hazard)
{
    const description *d = hd_describe(engine, hazard->consumer);
    const hd_footprint *fp = d->footprint;
    bool writes = rule->dependence != HD_READ_AFTER_WRITE;
    rule_search rs;
    rs.engine = engine;
    rs.rule = rule;
    rs.units = d->units[writes];
    rs.worst = hazard;
    rs.num_consumed = 0;
    hd_foreach_span(fp, span)
        if (span->writes == writes && admits(rule->consumer_roles, span->roles))
            rs.consumed[rs.num_consumed++] = *span;
    if (!rs.num_consumed && rule->dependence != HD_ANY_OPERANDS)
        return false;

    hd_search search = {HD_WAVE_GRAPH, sizeof(path_state), visit, .data = &rs};

    /* Most searches end within the block, and then a loop will do unless a path is wanted. */
    hd_instr *I = engine->report ? NULL : hazard->consumer->prev;
    for (path_state path = {0}; I && visit(&search, &path, I);)
        I = I->prev;
    if (!I)
        hd_search_backwards(&search, hazard->consumer, &(path_state){0});
    return hazard->producer;
}
