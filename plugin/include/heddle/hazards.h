/* The engine that finds and cures hazards in final code, from a target's rules.
 *
 * A target tells what each instruction touches, in units of its own choice: registers, halves, or
 * made-up units that stand for memory or a barrier. Results that arrive and sources that are read
 * at an unknown time belong to counters, which forward data flow follows. All else is a rule about
 * what may come how soon, which the backward search tests. Counters are cured first. */
#ifndef HEDDLE_HAZARDS_H
#define HEDDLE_HAZARDS_H

#include "heddle/pass.h"
#include "heddle/search.h"

enum {
    HD_MAX_UNITS = 1024,
    HD_MAX_SPANS = 32,
    HD_MAX_EVENTS = 3,
    HD_MAX_COUNTERS = 12,
    HD_ANY_COUNTER = 0xff, /* the engine chooses one */
    HD_NO_WAIT = 0xff,
};

/* Consecutive units that an instruction reads or writes. */
typedef struct hd_span {
    uint16_t first;
    uint8_t count;
    bool writes;
    uint8_t late;    /* bit e: the access is not over until event e is */
    uint16_t roles;  /* the target's own bits: "lane select", "third source" */
    uint8_t operand; /* for the target's callbacks */
} hd_span;

/* Work that goes on after its instruction, counted by a counter. */
typedef struct hd_event {
    uint8_t counter;
    /* Events of one counter and one order other than 0 end in the order of issue, so waiting until
     * N are left ends all but the last N of them. Others end only by waiting for 0. */
    uint8_t order;
    uint8_t also_ended_by;   /* a bit for each other counter whose wait for 0 ends it too */
    uint8_t writes_in_order; /* if not 0, it may overwrite pending results of events just like it */
} hd_event;

/* For each counter, how many events may still be pending. */
typedef struct hd_waits {
    uint8_t count[HD_MAX_COUNTERS];
} hd_waits;

/* Comes to `describe` empty: no spans, no events, all HD_NO_WAIT. */
typedef struct hd_footprint {
    uint64_t classes;   /* the target's own bits: VALU, transcendental */
    bool orders_memory; /* a wait before it may be meant for memory, and so is never excess */
    hd_waits waits;     /* that the instruction does before it starts */
    hd_waits waits_after;
    uint8_t num_events, num_spans;
    hd_event events[HD_MAX_EVENTS];
    hd_span spans[HD_MAX_SPANS]; /* last: only those in use are kept */
} hd_footprint;

#define hd_foreach_span(fp, span)                                                                  \
    for (const hd_span *span = (fp)->spans, *span##_end = span + (fp)->num_spans;                  \
         span < span##_end; span++)

/* The bytes of a footprint that are in use. */
static inline size_t hd_footprint_bytes(const hd_footprint *fp)
{
    return offsetof(hd_footprint, spans) + fp->num_spans * sizeof(hd_span);
}

static inline hd_waits hd_no_waits(void)
{
    hd_waits waits;
    memset(&waits, HD_NO_WAIT, sizeof waits);
    return waits;
}

static inline void hd_clear_footprint(hd_footprint *fp)
{
    memset(fp, 0, offsetof(hd_footprint, spans));
    fp->waits = fp->waits_after = hd_no_waits();
}

static inline void hd_touch(hd_footprint *fp, hd_span span)
{
    fp->spans[fp->num_spans++] = span;
}

/* Returns the event's bit, for `late`. */
static inline uint8_t hd_add_event(hd_footprint *fp, hd_event event)
{
    fp->events[fp->num_events] = event;
    return 1 << fp->num_events++;
}

static inline bool hd_spans_overlap(hd_span a, hd_span b)
{
    return a.first < b.first + b.count && b.first < a.first + a.count;
}

typedef struct hd_hazard {
    const char *rule;
    const char *explanation;
    hd_instr *producer, *consumer;
    bool on_counter; /* then `needed` is the count to wait for, and `found` means nothing */
    bool is_delay;   /* idle cycles cure it */
    unsigned found, needed;
    hd_blocks path; /* from the producer's block to the consumer's */
} hd_hazard;

typedef struct hd_hazard_engine hd_hazard_engine;

/* For a rule's callbacks. */
const hd_footprint *hd_footprint_of(hd_hazard_engine *engine, hd_instr *I);

typedef enum hd_relation {
    HD_READ_AFTER_WRITE,
    HD_WRITE_AFTER_READ,
    HD_WRITE_AFTER_WRITE,
    HD_ANY_OPERANDS, /* the two instructions need share nothing */
} hd_relation;

/* On every path, enough cycles must lie strictly between a producer and a consumer. */
typedef struct hd_rule {
    const char *name, *explanation;
    uint32_t chips;                /* a bit for each hd_target.chip; 0 is all */
    uint64_t producers, consumers; /* any of these classes; 0 is every instruction */
    hd_relation dependence;
    uint16_t producer_roles, consumer_roles; /* any of these; 0 is every span */
    bool shadowed;     /* an unguarded write hides earlier producers of a unit */
    unsigned distance; /* with `needed`, the most that it returns */

    /* Optional: the distance for one pair. The spans are empty for HD_ANY_OPERANDS. */
    unsigned (*needed)(const hd_func *f, const hd_instr *producer, hd_span produced,
                       const hd_instr *consumer, hd_span consumed);

    /* Optional: what an instruction between them counts, in place of the model's `cycles`. One that
     * cures the hazard counts the whole distance. */
    unsigned (*counts)(const hd_func *f, const hd_instr *I, const hd_footprint *fp);

    /* Optional: a search of its own, in place of all the above but the classes. `hazard` has the
     * rule and the consumer; it fills in the rest and returns true if there is one. */
    bool (*find)(hd_hazard_engine *engine, hd_hazard *hazard);

    /* Optional: in place of the model's `delay`. */
    void (*cure)(const hd_hazard *hazard);

    /* A promise that `find` reaches no further back from a later consumer than from an earlier one.
     * Once it meets no producer, it then rests until the next. One rule for a class may say so. */
    bool fades;
} hd_rule;

typedef struct hd_counter {
    const char *name, *explanation;
    uint8_t max; /* the highest count that a wait can name, short of "no wait" */
    bool stalls; /* issue waits while it is full, so an event with `max` + 1 after it is over */
} hd_counter;

typedef struct hd_hazard_model {
    void (*describe)(const hd_func *f, const hd_instr *I, hd_footprint *out);

    /* Cycles or wait states from I's start to the next instruction's. Where a producer's own idle
     * cycles follow it, all but its first count towards the distance. */
    unsigned (*cycles)(const hd_func *f, const hd_instr *I);

    const hd_counter *counters;
    unsigned num_counters;
    const hd_rule *rules;
    unsigned num_rules;

    /* The cures. They may change I and the instruction before it, and insert between the two. */
    void (*wait)(hd_instr *I, hd_waits waits);
    void (*delay)(hd_instr *I, unsigned cycles);

    /* Optional: puts one of the target's own cures before I, for its rules to call. */
    void (*insert)(hd_instr *I, unsigned cure);

    /* Records the counter chosen for an HD_ANY_COUNTER event, which `describe` gives from then on.
     */
    void (*assign)(hd_instr *I, unsigned event, unsigned counter);

    /* Optional: whether I is there only for its cycles. */
    bool (*is_no_op)(const hd_func *f, const hd_instr *I);

    /* Optional: runs first in `insert-hazards`. */
    void (*prepare)(hd_func *f);
} hd_hazard_model;

typedef void hd_hazard_callback(const hd_hazard *hazard, void *data);

/* Reports each hazard of a final function and changes nothing; returns how many. With `cure` it
 * cures each after the report. `report` may be null, and sees `position` as it was. */
unsigned hd_find_hazards(hd_func *f, const hd_hazard_model *model, bool cure,
                         hd_hazard_callback *report, void *data);

/* A wait or no-op that could do less. Waits that may order memory are not judged. */
typedef struct hd_excess {
    hd_instr *I;
    const char *counter; /* null for a no-op */
    unsigned enough;     /* the count, which may be HD_NO_WAIT, or the cycles */
} hd_excess;

typedef hd_vec(hd_excess) hd_excesses;

hd_excesses hd_find_excess(hd_func *f); /* in the scratch arena */

/* For a pass that adds a rule of its own to the target's: finds and cures just that one. */
bool hd_apply_rule(hd_func *f, const hd_rule *rule);

#endif
