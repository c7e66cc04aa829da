/* The hazard engine's entries, and its record of what each instruction touches. */
#include "engine.h"

/* Room for a footprint of any size, so that the target can write where it will stay. */
static hd_footprint *next_footprint(hd_hazard_engine *engine)
{
    enum { ROOM_BYTES = 4000 };
    if ((uintptr_t)engine->room_end - (uintptr_t)engine->room < sizeof(hd_footprint)) {
        engine->room = hd_alloc(&engine->f->scratch, ROOM_BYTES);
        engine->room_end = engine->room + ROOM_BYTES;
    }
    return (hd_footprint *)engine->room;
}

static inline void fill(hd_hazard_engine *engine, description *d)
{
    hd_footprint *fp = next_footprint(engine);
    hd_clear_footprint(fp);
    engine->model->describe(engine->f, d->I, fp);
    engine->room += hd_align_up(hd_footprint_bytes(fp), _Alignof(hd_footprint));

    d->footprint = fp;
    d->units[READ] = d->units[WRITTEN] = 0;
    hd_foreach_span(fp, span)
        d->units[span->writes] |= units_of(*span);
    engine->classes |= fp->classes;
}

description *hd_describe_new(hd_hazard_engine *engine, hd_instr *I)
{
    description *d = hd_new(&engine->f->scratch, description, 1);
    d->I = I;
    d->position = I->position;
    I->position = engine->descriptions.count;
    hd_push(&engine->f->scratch, engine->descriptions, d);
    fill(engine, d);
    return d;
}

void hd_describe_again(hd_hazard_engine *engine, hd_instr *I)
{
    if (I)
        fill(engine, hd_describe(engine, I));
}

const hd_footprint *hd_footprint_of(hd_hazard_engine *engine, hd_instr *I)
{
    const hd_footprint *fp = hd_describe(engine, I)->footprint;
    engine->classes_seen |= fp->classes;
    return fp;
}

void hd_report_hazard(hd_hazard_engine *engine, const hd_hazard *hazard)
{
    engine->num_found++;
    if (!engine->report)
        return;
    const description *consumer = hd_describe(engine, hazard->consumer);
    const description *producer =
        hazard->producer ? hd_describe(engine, hazard->producer) : consumer;
    uint32_t indices[] = {consumer->I->position, producer->I->position};
    consumer->I->position = consumer->position;
    producer->I->position = producer->position;
    engine->report(hazard, engine->report_data);
    consumer->I->position = indices[0];
    producer->I->position = indices[1];
}

void hd_run_engine(hd_hazard_engine *engine)
{
    hd_foreach_instr(engine->f, I)
        hd_describe_new(engine, I);
    if (engine->model->num_counters)
        hd_follow_counters(engine);
    hd_test_rules(engine);
    hd_foreach(engine->descriptions, d)
        (*d)->I->position = (*d)->position;
}

unsigned hd_find_hazards(hd_func *f, const hd_hazard_model *model, bool cure,
                         hd_hazard_callback *report, void *data)
{
    hd_hazard_engine engine = {f, model, cure, report, data};
    if (cure && model->prepare)
        model->prepare(f);
    hd_run_engine(&engine);
    return engine.num_found;
}

bool hd_apply_rule(hd_func *f, const hd_rule *rule)
{
    hd_hazard_model model = *f->target->hazards;
    model.num_counters = 0;
    model.prepare = NULL;
    model.rules = rule;
    model.num_rules = 1;
    const hd_tuning *tuning = hd_tuning_of(f);
    return hd_find_hazards(f, &model, true, tuning->on_hazard, tuning->on_hazard_data);
}

static bool insert_hazards(hd_func *f)
{
    const hd_tuning *tuning = hd_tuning_of(f);
    hd_find_hazards(f, f->target->hazards, true, tuning->on_hazard, tuning->on_hazard_data);
    return true;
}

HD_PASS("insert-hazards", insert_hazards, .summary = "add the waits and delays that hardware needs",
        .stages = HD_AT_FINAL, .keeps = HD_CFG);
