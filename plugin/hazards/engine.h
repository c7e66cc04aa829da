/* What the files of the hazard engine share. */
#ifndef HEDDLE_HAZARD_ENGINE_H
#define HEDDLE_HAZARD_ENGINE_H

#include "heddle/hazards.h"

/* The index of pairs that are kept by a span's `writes`. */
enum { READ, WRITTEN };

/* What is kept of an instruction, found through its `position`. */
typedef struct description {
    hd_instr *I;
    const hd_footprint *footprint;
    uint64_t units[2]; /* read and written, modulo 64: most pairs share none */
    uint32_t position; /* as it was */
} description;

/* A bit for each of its units, modulo 64. */
static inline uint64_t units_of(hd_span span)
{
    uint64_t run = hd_low_mask(span.count);
    return run << span.first % 64 | run >> -(unsigned)span.first % 64;
}

struct hd_hazard_engine {
    hd_func *f;
    const hd_hazard_model *model;
    bool cure;
    hd_hazard_callback *report;
    void *report_data;
    hd_excesses *excess; /* if set, waits are judged too */
    unsigned num_found;
    hd_vec(description *) descriptions;
    char *room, *room_end; /* for footprints */
    uint64_t classes;      /* of all instructions */
    uint64_t classes_seen; /* by the rules' own searches */
};

description *hd_describe_new(hd_hazard_engine *engine, hd_instr *I);

static inline description *hd_describe(hd_hazard_engine *engine, hd_instr *I)
{
    if (I->position < engine->descriptions.count && engine->descriptions.at[I->position]->I == I)
        return engine->descriptions.at[I->position];
    return hd_describe_new(engine, I);
}

/* For after a change to I, which may be null. */
void hd_describe_again(hd_hazard_engine *engine, hd_instr *I);

void hd_run_engine(hd_hazard_engine *engine);
void hd_report_hazard(hd_hazard_engine *engine, const hd_hazard *hazard);
void hd_follow_counters(hd_hazard_engine *engine);
void hd_test_rules(hd_hazard_engine *engine);

#endif
