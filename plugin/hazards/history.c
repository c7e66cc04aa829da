/* The recent accesses to each unit, since the last place that has another way in.
 *
 * Along such a stretch there is one path, so a clock gives the distance to every producer that a
 * search would meet, and a consumer looks only at the units that it touches. */
#include "distance.h"

enum {
    LONGEST = 32, /* cycles; a rule that looks further back is left to the search */
    RING = 256,
};

typedef struct link {
    uint32_t time; /* from which the distance counts */
    uint32_t place;
} link;

typedef struct access {
    link earlier; /* of the same kind and unit */
    rule_set produces;
    hd_instr *I;
    hd_span span;
} access;

struct history {
    hd_hazard_engine *engine;
    const hd_rule *const *rules;
    rule_set judged, shadowed;
    rule_set by_relation[HD_ANY_OPERANDS];
    rule_set reaching[LONGEST + 1]; /* by age: those that look further back */

    uint32_t now, start;
    uint32_t count;             /* of all accesses so far */
    link last[2][HD_MAX_UNITS]; /* read and written */
    access ring[RING];
    uint32_t times[RING];
};

static bool can_judge(const hd_rule *rule)
{
    if (rule->find || rule->counts || rule->dependence == HD_ANY_OPERANDS ||
        rule->distance > LONGEST)
        return false;
    /* Remembering every read would cost more than the searches. */
    return rule->dependence != HD_WRITE_AFTER_READ || (rule->producers && !rule->shadowed);
}

history *hd_new_history(hd_hazard_engine *engine, const hd_rule *const *rules, unsigned count)
{
    history *h = hd_new(&engine->f->scratch, history, 1);
    h->engine = engine;
    h->rules = rules;
    for (unsigned r = 0; r < count; r++) {
        if (!can_judge(rules[r]))
            continue;
        rule_set bit = (rule_set)1 << r;
        h->judged |= bit;
        h->shadowed |= rules[r]->shadowed ? bit : 0;
        h->by_relation[rules[r]->dependence] |= bit;
        for (unsigned age = 0; age < rules[r]->distance; age++)
            h->reaching[age] |= bit;
    }
    return h;
}

void hd_forget(history *h)
{
    h->start = h->now;
}

void hd_idle(history *h, unsigned cycles)
{
    h->now += cycles;
}

static rule_set reaching(const history *h, uint32_t time)
{
    return h->reaching[HD_MIN(h->now - time, LONGEST)];
}

void hd_remember(history *h, const description *d, rule_set produces, unsigned cycles)
{
    rule_set after_read = h->by_relation[HD_WRITE_AFTER_READ];
    rule_set after_write = h->judged & ~after_read;
    uint32_t time = h->now + (cycles > 0);
    h->now += cycles;

    /* A write that produces nothing may still hide one that does. */
    const bool matters[2] = {produces & after_read, (produces | h->shadowed) & after_write};
    hd_foreach_span(d->footprint, span) {
        for (unsigned i = 0; matters[span->writes] && i < span->count; i++) {
            link *last = &h->last[span->writes][span->first + i];
            uint32_t place = h->count++ % RING;
            h->start = HD_MAX(h->start, h->times[place]); /* that one is lost */
            h->times[place] = time;
            h->ring[place] = (access){*last, produces, d->I, *span};
            *last = (link){time, place};
        }
    }
}

static void weigh(const history *h, const access *a, unsigned found, hd_instr *consumer,
                  hd_span consumed, rule_set rules, verdict *out)
{
    for (; rules; rules &= rules - 1) {
        unsigned r = __builtin_ctzll(rules);
        const hd_rule *rule = h->rules[r];
        if (!admits(rule->producer_roles, a->span.roles) ||
            !admits(rule->consumer_roles, consumed.roles))
            continue;
        unsigned needed = hd_needed_distance(h->engine, rule, a->I, a->span, consumer, consumed);
        if (needed > found + (out->broken >> r & 1 ? out->lacking[r] : 0)) {
            out->broken |= (rule_set)1 << r;
            out->lacking[r] = needed - found;
        }
    }
}

static inline void look_back(const history *h, hd_instr *consumer, hd_span consumed, bool at_writes,
                             rule_set rules, verdict *out)
{
    for (unsigned i = 0; i < consumed.count; i++) {
        link l = h->last[at_writes][consumed.first + i];
        for (rule_set open = rules; (open &= reaching(h, l.time));) {
            const access *a = &h->ring[l.place];
            weigh(h, a, h->now - l.time, consumer, consumed, open & a->produces, out);
            if (open & h->shadowed && !(a->I->flags & HD_GUARDED))
                open &= ~h->shadowed;
            l = a->earlier;
        }
    }
}

void hd_judge(const history *h, const description *d, rule_set rules, verdict *out)
{
    out->unknown = rules & (~h->judged | reaching(h, h->start));
    out->broken = 0;
    rules &= ~out->unknown;
    if (!rules)
        return;

    const rule_set after_write[2] = {rules & h->by_relation[HD_READ_AFTER_WRITE],
                                     rules & h->by_relation[HD_WRITE_AFTER_WRITE]};
    rule_set after_read = rules & h->by_relation[HD_WRITE_AFTER_READ];
    hd_foreach_span(d->footprint, span) {
        look_back(h, d->I, *span, true, after_write[span->writes], out);
        if (after_read && span->writes)
            look_back(h, d->I, *span, false, after_read, out);
    }
}
