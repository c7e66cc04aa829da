/* Loads, stores and atomics with their checks. */
#include "machine.h"

#include <inttypes.h>

static uint64_t lane_address(const hd_wave_state *w, const hd_uop *u, unsigned lane)
{
    uint64_t address = hd_wide_source(w, u, lane) + u->generic->offset;
    return hd_address_size(u->generic->space) == 2 ? address : (uint32_t)address;
}

static hd_region own_region(const char *name, uint64_t base, uint32_t size, uint8_t *bytes)
{
    return (hd_region){name, base, size, bytes, .writable_to = size};
}

/* One without a name if there is none. */
static hd_region find_region(const hd_wave_state *w, hd_space space, uint64_t address)
{
    const hd_machine *machine = w->machine;
    const hd_sim *sim = &machine->sim;
    uint64_t index = address >> HD_REGION_BITS;
    hd_region region = index < machine->regions.count ? machine->regions.at[index] : (hd_region){0};
    uint64_t window = space == HD_FLAT ? region.base : 0;

    if (space == HD_LOCAL || (space == HD_FLAT && index == HD_LOCAL_REGION)) {
        region = own_region("local memory", window, sim->local_bytes, w->worker->local_memory);
    } else if (space == HD_PRIVATE || (space == HD_FLAT && index == HD_PRIVATE_REGION)) {
        region = own_region("private memory", window, sim->private_bytes, w->private_memory);
        region.lane_stride = region.size;
    } else if (space == HD_PARAM) {
        region = own_region("the parameters", 0, sim->param_bytes, sim->params);
        region.writable_to = sim->params_change ? region.size : 0;
    }
    return region;
}

unsigned hd_access_bytes(const hd_uop *u)
{
    return u->kind == HD_UOP_ATOMIC ? hd_type_bytes(u->generic->type) : u->generic->bytes;
}

/* Addresses that one region lets an access start at. */
typedef struct span {
    uint64_t first, count;
    uint8_t *bytes; /* at `first` */
    size_t lane_stride;
    size_t available; /* of the access's bytes: fewer only where a load may run past the end */
} span;

static _Noreturn void refuse(hd_wave_state *w, const hd_uop *u, unsigned lane, uint64_t address,
                             const hd_region *region, const char *problem)
{
    const char *what = u->kind == HD_UOP_LOAD    ? "load"
                       : u->kind == HD_UOP_STORE ? "store"
                                                 : "atomic";
    int who = u->scalar ? -1 : (int)lane;
    if (!region->name)
        hd_lane_fault(w, who, "a %u-byte %s at address 0x%" PRIx64 " is in no buffer",
                      hd_access_bytes(u), what, address);
    hd_lane_fault(w, who, "a %u-byte %s at offset %" PRId64 " of %s (%" PRIu64 " bytes) %s",
                  hd_access_bytes(u), what, (int64_t)(address - region->base), region->name,
                  region->size, problem);
}

static uint64_t misalignment_mask(const hd_uop *u)
{
    return (u->kind == HD_UOP_ATOMIC ? hd_access_bytes(u) : HD_MAX(u->generic->align, 1U)) - 1;
}

static span find_span(hd_wave_state *w, const hd_uop *u, unsigned lane, uint64_t address)
{
    hd_region region = find_region(w, u->generic->space, address);
    uint64_t offset = address - region.base, size = hd_access_bytes(u), from = 0, to = region.size;
    uint8_t *bytes = u->cached ? (uint8_t *)region.at_launch : region.bytes;
    if (offset >= to || (size > to - offset && !(u->overreads && u->uniform)))
        refuse(w, u, lane, address, &region, "is out of bounds");
    if (address & misalignment_mask(u))
        refuse(w, u, lane, address, &region, "is not aligned");
    if (u->kind != HD_UOP_LOAD) {
        from = region.writable_from;
        to = region.writable_to;
        if (offset < from || offset + size > to)
            refuse(w, u, lane, address, &region, "writes read-only memory");
    }
    size = HD_MIN(size, to - offset);
    return (span){region.base + from, to - from - size + 1, bytes + from, region.lane_stride, size};
}

/* A scalar access is made once, even if no lane is active, unless its guard is false. */
static uint64_t lanes_of(const hd_wave_state *w, const hd_uop *u)
{
    uint64_t active = w->masks[u->mask];
    bool once = u->scalar && (active || u->mask != HD_GUARD);
    return once ? (uint64_t)1 << hd_first_lane(active) : active;
}

uint64_t hd_locate(hd_wave_state *w, const hd_uop *u, uint8_t *places[HD_MAX_LANES])
{
    const uint32_t *low = hd_row_of(w, u->src[0]), *high = hd_row_of(w, u->src[1]);
    uint64_t wrap = hd_address_size(u->generic->space) == 2 ? UINT64_MAX : UINT32_MAX;
    uint64_t offset = (int64_t)u->generic->offset, misaligned = misalignment_mask(u);
    uint64_t lanes = lanes_of(w, u);

    /* Lanes mostly stay in the span of the one before, which saves all other checks. */
    span s = {0};
    hd_foreach_lane(lanes, lane) {
        uint64_t address = ((low[lane] | (uint64_t)high[lane] << 32) + offset) & wrap;
        if (__builtin_expect(address - s.first >= s.count || address & misaligned, 0))
            s = find_span(w, u, lane, address);
        places[lane] = s.bytes + (address - s.first) + lane * s.lane_stride;
    }
    return lanes;
}

static uint32_t read_narrow(const hd_instr *G, const uint8_t *place, unsigned bytes)
{
    uint32_t word = 0;
    for (unsigned i = 0; i < bytes; i++)
        word |= (uint32_t)place[i] << (8 * i);
    return G->flags & HD_SIGNED ? (uint32_t)hd_sign_extend(word, 8 * bytes) : word;
}

static void load_once(hd_wave_state *w, const hd_uop *u, unsigned lane)
{
    uint64_t address = lane_address(w, u, lane);
    span s = find_span(w, u, lane, address);
    uint32_t words[HD_MAX_SIZE];
    for (unsigned d = 0; d < u->num_dsts; d++)
        words[d] = w->machine->poison;
    memcpy(words, s.bytes + (address - s.first), s.available);
    if (u->generic->bytes < 4)
        words[0] = read_narrow(u->generic, (uint8_t *)words, u->generic->bytes);
    for (unsigned d = 0; d < u->num_dsts; d++)
        hd_fill_row(w, u->dst[d], words[d]);
}

void hd_run_load(hd_wave_state *w, const hd_uop *u)
{
    uint64_t lanes = lanes_of(w, u);
    if (u->uniform && lanes) {
        load_once(w, u, hd_first_lane(lanes));
        return;
    }

    uint8_t *places[HD_MAX_LANES];
    hd_locate(w, u, places);
    for (size_t d = 0; d < u->num_dsts; d++) {
        uint32_t *row = hd_row_of(w, u->dst[d]);
        size_t left = u->generic->bytes - 4 * d;
        if (left >= 4)
            hd_foreach_lane(lanes, lane)
                memcpy(&row[lane], places[lane] + 4 * d, 4);
        else
            hd_foreach_lane(lanes, lane)
                row[lane] = read_narrow(u->generic, places[lane] + 4 * d, left);
    }
}

void hd_run_store(hd_wave_state *w, const hd_uop *u)
{
    uint8_t *places[HD_MAX_LANES];
    uint64_t lanes = hd_locate(w, u, places);
    for (size_t i = 0; i + 2 < u->num_srcs; i++) {
        const uint32_t *row = hd_row_of(w, u->src[2 + i]);
        size_t left = u->generic->bytes - 4 * i;
        if (left >= 4)
            hd_foreach_lane(lanes, lane)
                memcpy(places[lane] + 4 * i, &row[lane], 4);
        else
            hd_foreach_lane(lanes, lane)
                for (size_t k = 0; k < left; k++)
                    places[lane][4 * i + k] = row[lane] >> (8 * k);
    }
}

/* What an atomic leaves in memory. */
static uint64_t combine(const hd_func *f, const hd_instr *G, uint64_t old, const uint64_t *data)
{
    if (G->op == HD_OP_CMPXCHG)
        return old == data[0] ? data[1] : old;
    if (G->atomic == HD_ATOMIC_INC)
        return old >= data[0] ? 0 : old + 1;
    if (G->atomic == HD_ATOMIC_DEC)
        return old == 0 || old > data[0] ? data[0] : old - 1;
    if (G->atomic == HD_ATOMIC_XCHG)
        return data[0];

    uint64_t result = 0;
    hd_instr operation = {.op = hd_atomic_opcode(G), .type = G->type};
    hd_evaluate(f, &operation, (uint64_t[]){old, data[0]}, &result);
    return result;
}

/* Other threads run other work-groups, so the host must do it atomically too. */
#define UPDATE(T, place, old, new_value)                                                           \
    do {                                                                                           \
        T seen = __atomic_load_n((T *)(place), __ATOMIC_RELAXED);                                  \
        do                                                                                         \
            (old) = seen;                                                                          \
        while (!__atomic_compare_exchange_n((T *)(place), &seen, new_value, true,                  \
                                            __ATOMIC_SEQ_CST, __ATOMIC_RELAXED));                  \
    } while (0)

void hd_run_atomic(hd_wave_state *w, const hd_uop *u)
{
    const hd_func *f = w->machine->sim.f;
    unsigned size = hd_type_size(u->generic->type);
    uint8_t *places[HD_MAX_LANES];
    hd_foreach_lane(hd_locate(w, u, places), lane) {
        uint64_t data[2] = {0}, old;
        for (unsigned i = 0; i + 2 < u->num_srcs; i++)
            data[i / size] |= (uint64_t)hd_row_of(w, u->src[2 + i])[lane] << (i % size * 32);
        if (u->generic->type == HD_F16)
            UPDATE(uint16_t, places[lane], old, combine(f, u->generic, old, data));
        else if (size == 1)
            UPDATE(uint32_t, places[lane], old, combine(f, u->generic, old, data));
        else
            UPDATE(uint64_t, places[lane], old, combine(f, u->generic, old, data));
        for (unsigned d = 0; d < u->num_dsts; d++)
            hd_row_of(w, u->dst[d])[lane] = old >> (32 * d);
    }
}
