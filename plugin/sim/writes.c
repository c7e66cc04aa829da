/* The end of a translated instruction: its writes, and then its changes of flow.
 *
 * Writes wait until now, so that an instruction reads all before it writes. Each is a move from a
 * temporary, unless the operation that makes the value can write it in place. */
#include "machine.h"

static void add_move(hd_translator *t, hd_write write)
{
    hd_uop *u = hd_add_compute(t, hd_find_arithmetic(HD_OP_MOV, HD_I32, HD_UNTYPED), 1);
    u->dst[0] = write.to;
    u->src[0] = write.from;
    u->num_srcs = 1;
    u->mask = write.mask;
}

/* A row that will still hold what `row` does now, once the instruction's writes are done. */
static uint32_t kept(hd_translator *t, uint32_t row)
{
    if (hd_row_info(t, row)->written_by != t->number)
        return row;
    uint32_t copy = hd_temporary_row(t, hd_row_info(t, row)->uniform);
    add_move(t, (hd_write){copy, row, HD_ALL_LANES});
    return copy;
}

static bool lists(const uint32_t *rows, unsigned count, uint32_t row)
{
    for (unsigned i = 0; i < count; i++)
        if (rows[i] == row)
            return true;
    return false;
}

static void rename_row(uint32_t *rows, unsigned count, const hd_write *write)
{
    for (unsigned i = 0; i < count; i++)
        rows[i] = rows[i] == write->from ? write->to : rows[i];
}

/* Whether u can write the very lanes that the move would. Arithmetic takes any mask row, but has
 * one for both results; a load writes its active lanes; the others fill a row that lanes share. */
static bool can_write(const hd_translator *t, const hd_uop *u, const hd_write *write)
{
    bool uniform = hd_row_info(t, write->from)->uniform;
    uint32_t mask = write->mask;
    if (u->kind == HD_UOP_COMPUTE && u->mask == HD_ALL_LANES)
        return mask == HD_ALL_LANES ||
               (mask < HD_NUM_MASKS && !u->in_place && (!uniform || t->writes.count == 1));
    if (u->kind == HD_UOP_COMPUTE || (u->kind == HD_UOP_LOAD && !uniform))
        return mask == u->mask;
    return mask == HD_ALL_LANES && uniform && u->kind != HD_UOP_SHUFFLE;
}

/* Saves a move by having the micro-operation that makes a value write it. Later ones may then find
 * rubbish in inactive lanes, so they must be of a kind that does not look at those. */
static void write_in_place(hd_translator *t, hd_write *write)
{
    hd_foreach(t->writes, other)
        if (other != write && (other->from == write->to || other->to == write->to ||
                               other->from == write->from || other->mask == write->from))
            return;

    /* Look back for the maker; nothing after it may still read what the write replaces. */
    hd_uop *first = t->machine->uops.at + t->first_uop, *last = &hd_last(t->machine->uops);
    hd_uop *u = last;
    for (; u >= first && !lists(u->dst, u->num_dsts, write->from); u--)
        if ((u->kind != HD_UOP_COMPUTE && u->kind != HD_UOP_BALLOT) ||
            lists(u->src, u->num_srcs, write->to))
            return;
    if (u < first || !can_write(t, u, write))
        return;

    rename_row(u->dst, u->num_dsts, write);
    u->mask = u->kind == HD_UOP_COMPUTE ? write->mask : u->mask;
    u->in_place = true;
    while (++u <= last)
        rename_row(u->src, u->num_srcs, write);
    write->from = write->to;
}

static hd_uop_kind flow_kind(unsigned op)
{
    switch (op) {
    case HD_OP_GO: return HD_UOP_BRANCH;
    case HD_OP_GO_TO: return HD_UOP_JUMP_TO;
    case HD_OP_EXIT: return HD_UOP_EXIT;
    case HD_OP_GATHER: return HD_UOP_GATHER;
    default: return HD_UOP_BARRIER;
    }
}

static void add_flow(hd_translator *t, const hd_instr *G, uint32_t *sources)
{
    hd_uop *u = hd_add_uop(t, flow_kind(G->op));
    u->src = sources;
    u->num_srcs = G->num_srcs ? 2 : 0;
    u->uniform = hd_row_info(t, sources[0])->uniform;
    u->target = t->first_uop;
    memcpy((void *)&u->label, &G->mode, sizeof u->label);
    t->machine->has_indirect_jumps |= G->op == HD_OP_GO_TO;
}

/* A write of EXEC changes which lanes run. */
static void follow_exec(hd_translator *t)
{
    const hd_machine *machine = t->machine;
    if (machine->model->flow != HD_FLOW_EXEC)
        return;
    hd_ref exec =
        hd_reg(machine->model->exec.file, machine->model->exec.value, machine->lanes / 32);
    uint32_t low = hd_operand_row(t, exec, 0), high = hd_operand_row(t, exec, 1);
    if (hd_row_info(t, low)->written_by == t->number ||
        hd_row_info(t, high)->written_by == t->number) {
        hd_uop *u = hd_add_uop(t, HD_UOP_EXEC);
        u->src = hd_copy(&t->machine->sim.arena, (uint32_t[]){low, high}, 2 * sizeof low);
    }
}

void hd_commit_instr(hd_translator *t)
{
    hd_foreach(t->writes, write) {
        if (write->from != write->to || hd_row_info(t, write->to)->written_by == t->number)
            write->from = kept(t, write->from);
        hd_row_info(t, write->to)->written_by = t->number;
    }
    uint32_t *flow_sources = hd_new_row_list(t, 2 * t->flow.count);
    for (unsigned i = 0; i < 2 * t->flow.count; i++) {
        const hd_instr *G = t->flow.at[i / 2];
        flow_sources[i] = kept(t, hd_operand_row(t, G->num_srcs ? G->src[0] : hd_none(), i % 2));
    }

    if (!t->flow.count && t->writes.count <= HD_MAX_SIZE)
        hd_foreach(t->writes, write)
            write_in_place(t, write);
    hd_foreach(t->writes, write)
        if (write->from != write->to)
            add_move(t, *write);
    follow_exec(t);
    for (unsigned i = 0; i < t->flow.count; i++)
        add_flow(t, t->flow.at[i], flow_sources + (size_t)2 * i);
}
