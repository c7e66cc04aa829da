/* When results arrive, for the simulator's run-time checks. It is written apart from hazards.c, so
 * that each tests the other. */
#include "sim.h"

/* (ss) waits for both of the last two. */
enum { SY = 1 << 0, SS = 1 << 1, IN_ORDER = 1 << 2 };

/* Registers are named by their halves. A shared one has a name for each way to read it, since the
 * scalar ALU gets its own results at once, but only at their size. */
enum { BY_VECTOR = 0, BY_SCALAR_FULL = 64, BY_SCALAR_HALF = 128, BY_SCALAR_LATE = 192, VIEW = 64 };

/* Names in the state file for what is no register. */
enum { CONSTANTS = 32, BARRIER, PREDICATION };

typedef struct names {
    hd_ref at[16];
    unsigned count;
} names;

static void add(names *list, hd_ref name)
{
    list->at[list->count++] = name;
}

static hd_ref state_name(unsigned number)
{
    return hd_reg(HD_FILE_STATE, number, 1);
}

static hd_ref name_of(const hd_instr *I, unsigned i, unsigned issue)
{
    hd_ref r = *hd_ir3_operand(I, i);
    if (r.kind != HD_REG)
        return r.kind == HD_SLOT ? state_name(CONSTANTS) : hd_none();
    unsigned count = hd_ir3_registers_in(I, i), width = hd_ir3_is_half(r) ? 1 : 2;
    if (hd_ir3_is_alu(I) && count > 1) {
        r = hd_ir3_nth(r, issue);
        count = 1;
    }
    if (r.file > HD_FILE_UNIFORM)
        return hd_plain(r);
    return hd_reg(r.file, hd_ir3_number(r) % IR3_SHARED_BASE * width, HD_MIN(count * width, 32U));
}

static hd_ref viewed(hd_ref name, unsigned view)
{
    name.value += view;
    return name;
}

static unsigned scalar_view(hd_ref r)
{
    return hd_ir3_is_half(r) ? BY_SCALAR_HALF : BY_SCALAR_FULL;
}

/* The sources keep their places, for hd_ir3_too_soon. Returns those that are read at once. */
static uint32_t name_sources(const hd_instr *I, unsigned issue, bool is_scalar, names *list)
{
    uint32_t early = 0;
    list->count = I->num_srcs;
    hd_foreach_src(I, s) {
        bool is_now = I->op != IR3_SWZ || s == issue;
        hd_ref name = is_now ? name_of(I, I->num_dsts + s, issue) : hd_none();
        list->at[s] = name;
        if (is_scalar && name.file == HD_FILE_UNIFORM) {
            list->at[s] = viewed(name, scalar_view(I->src[s]));
            add(list, viewed(name, BY_SCALAR_LATE));
        }
        early |= (is_scalar || I->src[s].kind == HD_SLOT) << s;
    }
    return early;
}

static void name_results(const hd_instr *I, unsigned issue, bool is_scalar, names *list)
{
    if (!I->num_dsts)
        return;
    unsigned d = I->op == IR3_SWZ ? issue : 0;
    hd_ref name = name_of(I, d, issue);
    add(list, name);
    for (unsigned view = VIEW; name.file == HD_FILE_UNIFORM && view <= BY_SCALAR_LATE;
         view += VIEW) {
        if (!is_scalar || (view != scalar_view(I->dst[d]) && view != BY_SCALAR_LATE))
            add(list, viewed(name, view));
    }
}

static void choose_counters(const hd_instr *I, bool is_scalar, hd_issue *issue)
{
    switch (I->op) {
    case IR3_BRCST:
    case IR3_LDG ... IR3_LDG_A7:
    case IR3_LDP:
    case IR3_ATOMIC_G:
        issue->writes_late = SY;
        issue->reads_late = SY | SS;
        return;
    case IR3_STC: is_scalar = true; break;
    case IR3_BAR ... IR3_CCINV: issue->writes_late = SY | SS; return;
    default: break;
    }
    hd_ir3_category category = hd_ir3_category_of(I);
    if (is_scalar)
        issue->writes_late = issue->reads_late = issue->overtakes = IN_ORDER;
    else if (category == IR3_SFU || category == IR3_MEMORY ||
             (I->num_dsts && I->dst[0].file == HD_FILE_UNIFORM))
        issue->writes_late = issue->reads_late = SS;
}

static void name_effects(const hd_lifter *l, hd_issue *issue, names *srcs, names *dsts)
{
    const launch_state *state = l->sim->state;
    unsigned op = l->I->op, first = srcs->count;
    if (op >= IR3_STC && op <= IR3_STSC)
        add(dsts, state_name(CONSTANTS));
    if (hd_ir3_synchronises(l->I))
        add(dsts, state_name(BARRIER));
    if (hd_ir3_predicates(l->I) && hd_ir3_is_a7xx(l->f))
        add(dsts, state_name(PREDICATION));
    if (op != IR3_NOP && state->synchronises)
        add(srcs, state_name(BARRIER));
    if (op != IR3_NOP && state->predicates)
        add(srcs, state_name(PREDICATION));
    issue->early_srcs |= ~0U << first;
}

static unsigned own_cycles(const hd_instr *I, bool is_scalar)
{
    switch (I->op) {
    case IR3_NOP: return 1 + hd_ir3_repeats(I);
    case IR3_JUMP ... IR3_BRAA: return 0;
    default: return hd_ir3_category_of(I) <= IR3_ALU3 && !is_scalar;
    }
}

void hd_ir3_time(hd_lifter *l)
{
    const hd_instr *I = l->I;
    bool is_scalar = hd_ir3_is_scalar(l->f, I), is_alu = hd_ir3_is_alu(I);
    unsigned issues = I->op == IR3_SWZ ? 2 : is_alu ? 1 + hd_ir3_repeats(I) : 1;
    for (unsigned n = 0; n < issues; n++) {
        names srcs = {0}, dsts = {0};
        hd_issue issue = {.srcs = srcs.at, .dsts = dsts.at};
        if (n == 0)
            issue.waits =
                (I->control & IR3_SY ? SY : 0) | (I->control & IR3_SS ? SS | IN_ORDER : 0);
        issue.early_srcs = name_sources(I, n, is_scalar, &srcs);
        name_results(I, n, is_scalar, &dsts);
        name_effects(l, &issue, &srcs, &dsts);
        choose_counters(I, is_scalar, &issue);
        issue.num_srcs = srcs.count;
        issue.num_dsts = dsts.count;
        issue.ticks[0] = own_cycles(I, is_scalar) + hd_get_bits(I->control, IR3_NOPS);
        hd_lift_issue(l, &issue);
    }
}

const char *hd_ir3_too_soon(const hd_func *f, const hd_access *earlier, const hd_access *now,
                            const uint32_t elapsed[HD_SIM_CLOCKS])
{
    const hd_instr *writer = earlier->I, *reader = now->I;
    unsigned idle = elapsed[0] - 1, longest = hd_ir3_is_a7xx(f) ? 5 : 6;
    if (hd_ir3_predicates(writer))
        return idle < hd_ir3_idle_after(writer) ? "predication-delay" : NULL;
    if (!hd_ir3_is_alu(writer) || now->reg.file == HD_FILE_UNIFORM ||
        (writer == reader && reader->op == IR3_SWZ))
        return NULL;
    if (now->reg.file != HD_FILE_LANE)
        return idle < longest ? "steering-delay" : NULL;
    if (!hd_ir3_is_alu(reader))
        return idle < longest ? "unit-delay" : NULL;
    bool reads_half = hd_ir3_is_half(reader->src[now->operand]);
    if (hd_ir3_is_half(writer->dst[0]) != reads_half)
        return idle >= longest ? NULL : reads_half ? "full-to-half" : "half-to-full";

    bool reads_last = now->operand == 2 && (hd_ir3_is_a7xx(f) || reader->op <= IR3_MAD_F32);
    return idle < (reads_last ? 1 : longest - 3) ? "alu-delay" : NULL;
}
