/* Lays out a kernel's micro-operations: blocks in order, with phis as copies on their edges. */
#include "machine.h"

#include <stdlib.h>

typedef struct layout {
    hd_translator t;
    hd_func *f;
    uint32_t *loop_ends; /* generic stage, by block: where lanes wait to go round its loop again */
    bool *placed;
    bool run_is_open;
} layout;

static void open_run(layout *p, const hd_instr *first)
{
    hd_machine *machine = p->t.machine;
    hd_uop *u = hd_add_uop(&p->t, HD_UOP_ENTER);
    u->I = first;
    u->target = machine->runs.count;
    hd_push(&machine->sim.arena, machine->runs, (hd_run){0, first});
    p->run_is_open = true;
}

static void end_instr(layout *p)
{
    hd_end_instr(&p->t);
    p->run_is_open &= !p->t.flow.count;
}

static void count_instr(layout *p, const hd_instr *I)
{
    hd_machine *machine = p->t.machine;
    uint32_t first = machine->uops.count;
    if (!p->run_is_open)
        open_run(p, I);
    hd_last(machine->runs).length++;
    hd_last(machine->runs).last = I;
    hd_push(&machine->sim.arena, machine->entries, (hd_entry){I, first, machine->runs.count - 1});
}

static void add_instr(layout *p, const hd_instr *I)
{
    const hd_sim_model *model = p->t.machine->model;
    count_instr(p, I);
    if (p->t.machine->checks_hazards && model->time) {
        hd_begin_instr(&p->t, I);
        model->time(&p->t.lifter);
    }
    hd_begin_instr(&p->t, I);
    if (hd_lift_instr(&p->t.lifter))
        end_instr(p);
    else
        hd_add_uop(&p->t, HD_UOP_FAULT)->message = "the simulator does not know this instruction";
}

static void copy_phis(layout *p, const hd_block *from, const hd_block *to, hd_graph graph)
{
    uint32_t s = hd_find_block(hd_preds(to, graph), from);
    hd_begin_instr(&p->t, from->last);
    hd_foreach_phi(to, phi)
        if (!p->f->has_wave_graph || hd_graph_of(phi->dst[0].file) == graph)
            hd_lift_copy(&p->t.lifter, phi->dst[0], phi->src[s]);
    end_instr(p);
}

static const uint32_t *label_of(const layout *p, const hd_block *to)
{
    bool goes_round = p->f->stage == HD_GENERIC && p->placed[to->index];
    return goes_round ? &p->loop_ends[to->index] : &p->t.labels[to->index];
}

static void add_jump(layout *p, const hd_instr *I, const uint32_t *label)
{
    hd_begin_instr(&p->t, I);
    hd_lift_go(&p->t.lifter, hd_bool(true), label);
    end_instr(p);
}

static void add_edge(layout *p, const hd_instr *I, const hd_block *to)
{
    if (!p->run_is_open)
        open_run(p, I);
    copy_phis(p, I->block, to, HD_WAVE_GRAPH);
    add_jump(p, I, label_of(p, to));
}

/* The lanes that take the branch come to their copies after those of the others. */
static void add_branch(layout *p, const hd_instr *I, const hd_block *taken, const hd_block *other)
{
    hd_machine *machine = p->t.machine;
    hd_lifter *l = &p->t.lifter;
    bool has_phis = taken->first && taken->first->op == HD_OP_PHI;
    uint32_t *copies = hd_new(&machine->sim.arena, uint32_t, 1);
    hd_lift_go(l, hd_lift_test(l, I->src[0]), has_phis ? copies : label_of(p, taken));
    end_instr(p);
    add_edge(p, I, other);
    *copies = machine->uops.count;
    if (has_phis)
        add_edge(p, I, taken);
}

static void add_terminator(layout *p, const hd_instr *I)
{
    const hd_blocks *succs = hd_succs(I->block, HD_WAVE_GRAPH);
    count_instr(p, I);
    if (p->f->has_wave_graph)
        hd_foreach_succ(I->block, HD_LANE_GRAPH, S)
            copy_phis(p, I->block, S, HD_LANE_GRAPH);

    hd_begin_instr(&p->t, I);
    if (I->op == HD_OP_RET) {
        hd_lift_exit(&p->t.lifter, hd_bool(true));
        end_instr(p);
    } else if (I->op == HD_OP_JUMP || succs->count == 1) {
        add_edge(p, I, succs->at[0]);
    } else {
        add_branch(p, I, succs->at[0], succs->at[1]);
    }
}

static void add_block(layout *p, const hd_block *B)
{
    uint32_t here = p->t.machine->uops.count;
    p->run_is_open = false;
    if (p->placed[B->index]) { /* a head again, after its loop */
        p->loop_ends[B->index] = here;
        open_run(p, B->first);
        add_jump(p, B->first, &p->t.labels[B->index]);
        return;
    }

    p->placed[B->index] = true;
    p->t.labels[B->index] = here;
    hd_foreach_in_block(B, I) {
        if (I->op == HD_OP_JUMP || I->op == HD_OP_BRANCH || I->op == HD_OP_RET)
            add_terminator(p, I);
        else if (I->op != HD_OP_PHI)
            add_instr(p, I);
    }
}

static void add_func(layout *p, hd_func *f)
{
    hd_machine *machine = p->t.machine;
    hd_arena *arena = &machine->sim.arena;
    p->f = f;
    p->t.labels = hd_new(arena, uint32_t, f->blocks.count);
    p->loop_ends = hd_new(arena, uint32_t, f->blocks.count);
    p->placed = hd_new(arena, bool, f->blocks.count);

    hd_blocks order = f->stage == HD_GENERIC ? hd_order_blocks(f, arena) : f->blocks;
    hd_foreach_in_list(&order, B)
        add_block(p, B);
    open_run(p, p->t.lifter.I);
    hd_add_uop(&p->t, HD_UOP_FAULT)->message = "the wave runs past the end of the code";
}

static void add_prologue(layout *p)
{
    const hd_machine *machine = p->t.machine;
    const hd_sim_model *model = machine->model;
    hd_lifter *l = &p->t.lifter;
    hd_begin_instr(&p->t, NULL);
    open_run(p, NULL);
    l->all_lanes = true;
    if (model->flow == HD_FLOW_EXEC)
        hd_lift_write(l, hd_reg(model->exec.file, model->exec.value, machine->lanes / 32),
                      hd_bool(true));
    if (model->start)
        model->start(l);
    end_instr(p);
}

static int by_address(const void *x, const void *y)
{
    uint64_t a = hd_address_of(((const hd_entry *)x)->I);
    uint64_t b = hd_address_of(((const hd_entry *)y)->I);
    return (a > b) - (a < b);
}

void hd_build_program(hd_machine *machine)
{
    hd_func *kernel = machine->sim.f;
    layout p = {.f = kernel};
    hd_start_translating(&p.t, machine);
    add_prologue(&p);
    add_func(&p, kernel);
    hd_foreach(kernel->module->funcs, f)
        if (machine->has_indirect_jumps && *f != kernel && (*f)->stage == HD_FINAL)
            add_func(&p, *f);
    if (machine->has_indirect_jumps)
        qsort(machine->entries.at, machine->entries.count, sizeof(hd_entry), by_address);

    hd_foreach(machine->uops, u)
        if (u->kind == HD_UOP_BRANCH)
            u->target = *u->label;

    /* C code may index registers that no operand names. */
    for (unsigned file = 0; machine->has_calls && file < HD_NUM_FILES; file++) {
        uint32_t count = HD_MIN(kernel->kernel.registers[file], HD_MAX_REGISTER);
        for (uint32_t n = HD_MAX(count, machine->register_rows[file].count); n--;)
            hd_register_row(machine, file, n);
    }
}
