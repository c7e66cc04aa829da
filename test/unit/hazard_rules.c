/* Random distance rules on random straight code, against a plain reading of what a rule means. */
#include "heddle/hazards.h"

#include <setjmp.h>

#include <cmocka.h>

enum { WORK = HD_OP_TARGET, NOP };
enum { NUM_SEEDS = 400, LENGTH = 120, MOST_RULES = 80 };

static const hd_op_info ops[] = {{"work"}, {"nop"}};
static const hd_target toy = {"toy", .ops = ops, .num_ops = HD_COUNT(ops)};

static unsigned below(uint64_t *seed, unsigned n)
{
    *seed = *seed * 6364136223846793005U + 1442695040888963407U;
    return (*seed >> 33) % n;
}

/* An instruction's `mode` is its classes, its `offset` its cycles, and a swizzle is the roles. */
static hd_span span_of(hd_ref r, bool writes)
{
    return (hd_span){r.value, r.size, writes, .roles = r.swizzle};
}

static void describe(const hd_func *f, const hd_instr *I, hd_footprint *out)
{
    out->classes = I->mode;
    hd_foreach_dst(I, d)
        hd_touch(out, span_of(I->dst[d], true));
    hd_foreach_src(I, s)
        hd_touch(out, span_of(I->src[s], false));
}

static unsigned cycles(const hd_func *f, const hd_instr *I)
{
    return I->offset;
}

static void delay(hd_instr *I, unsigned count)
{
    hd_builder b = hd_before(I);
    hd_emit(&b, NOP, 0, 0)->offset = (int32_t)count;
}

/* Wide operands overflow the engine's record of recent accesses. */
static hd_ref random_operand(uint64_t *seed, unsigned widest)
{
    hd_ref r = hd_reg(HD_FILE_LANE, below(seed, 12 * widest), 1 + below(seed, widest));
    r.swizzle = 1 + below(seed, 3);
    return r;
}

static hd_func *random_code(hd_module *m, uint64_t seed)
{
    hd_func *f = hd_new_func(m, "k");
    hd_builder b = hd_at_end(hd_new_block(f, NULL));
    unsigned widest = below(&seed, 3) ? 2 : 30;
    f->stage = HD_FINAL;
    for (unsigned i = 0; i < LENGTH; i++) {
        unsigned num_srcs = below(&seed, 3);
        hd_instr *I = hd_emit(&b, WORK, below(&seed, 2), num_srcs);
        I->mode = 1 + below(&seed, 15);
        I->offset = (int32_t)below(&seed, 3);
        I->flags = below(&seed, 4) ? 0 : HD_GUARDED;
        hd_foreach_dst(I, d)
            I->dst[d] = random_operand(&seed, widest);
        hd_foreach_src(I, s)
            I->src[s] = random_operand(&seed, widest);
    }
    return f;
}

static hd_rule random_rule(uint64_t *seed)
{
    hd_rule rule = {"random"};
    rule.producers = below(seed, 16);
    rule.consumers = below(seed, 16);
    rule.dependence = below(seed, HD_ANY_OPERANDS);
    rule.producer_roles = below(seed, 4);
    rule.consumer_roles = below(seed, 4);
    rule.shadowed = below(seed, 2);
    rule.distance = 1 + below(seed, below(seed, 4) ? 8 : 40);
    return rule;
}

static bool admits(uint64_t wanted, uint64_t present)
{
    return !wanted || wanted & present;
}

static bool touches(const hd_instr *I, bool writes, unsigned roles, unsigned unit)
{
    const hd_ref *operands = writes ? I->dst : I->src;
    for (unsigned i = 0; i < (writes ? I->num_dsts : I->num_srcs); i++)
        if (admits(roles, operands[i].swizzle) && unit - operands[i].value < operands[i].size)
            return true;
    return false;
}

static unsigned lacking_on_unit(const hd_rule *rule, const hd_instr *consumer, unsigned unit)
{
    unsigned between = 0;
    for (const hd_instr *I = consumer->prev; I; between += I->offset, I = I->prev) {
        unsigned found = between + HD_MAX(I->offset, 1) - 1;
        if (admits(rule->producers, I->mode) &&
            touches(I, rule->dependence != HD_WRITE_AFTER_READ, rule->producer_roles, unit))
            return found < rule->distance ? rule->distance - found : 0;
        if (rule->shadowed && !(I->flags & HD_GUARDED) && touches(I, true, 0, unit))
            break;
    }
    return 0;
}

static unsigned lacking(const hd_rule *rule, const hd_instr *I)
{
    bool writes = rule->dependence != HD_READ_AFTER_WRITE;
    const hd_ref *operands = writes ? I->dst : I->src;
    unsigned most = 0;
    for (unsigned i = 0; i < (writes ? I->num_dsts : I->num_srcs); i++) {
        if (!admits(rule->consumers, I->mode) || !admits(rule->consumer_roles, operands[i].swizzle))
            continue;
        for (unsigned unit = operands[i].value; unit < operands[i].value + operands[i].size;
             unit++) {
            unsigned here = lacking_on_unit(rule, I, unit);
            most = HD_MAX(most, here);
        }
    }
    return most;
}

/* Counts the pairs of a rule and an instruction that breaks it. */
static unsigned count_plainly(hd_func *f, const hd_hazard_model *model, bool cure)
{
    unsigned count = 0;
    hd_foreach_instr(f, I) {
        for (unsigned r = 0; r < model->num_rules; r++) {
            unsigned missing = lacking(&model->rules[r], I);
            count += missing > 0;
            if (missing && cure)
                delay(I, missing);
        }
    }
    return count;
}

static unsigned total_cycles(const hd_func *f)
{
    unsigned total = 0;
    hd_foreach_instr(f, I)
        total += I->offset;
    return total;
}

static void finds_and_cures_what_a_plain_reading_does(void **state)
{
    unsigned all_found = 0;
    for (uint64_t number = 0; number < NUM_SEEDS; number++) {
        uint64_t seed = number;
        hd_rule rules[MOST_RULES];
        bool is_long_list = number % 50 == 0;
        hd_hazard_model model = {describe, cycles, .rules = rules, .delay = delay,
                                 .num_rules = is_long_list ? MOST_RULES : 1 + below(&seed, 5)};
        for (unsigned r = 0; r < model.num_rules; r++)
            rules[r] = random_rule(&seed);

        hd_module *m = hd_new_module("test", &toy);
        hd_func *ours = random_code(m, seed), *plain = random_code(m, seed);
        unsigned found = hd_find_hazards(ours, &model, false, NULL, NULL);
        assert_int_equal(found, count_plainly(plain, &model, false));
        all_found += found;

        hd_find_hazards(ours, &model, true, NULL, NULL);
        assert_int_equal(count_plainly(ours, &model, false), 0);
        count_plainly(plain, &model, true);
        if (!is_long_list) /* that takes two sweeps, which may delay more */
            assert_int_equal(total_cycles(ours), total_cycles(plain));
        hd_free_module(m);
    }
    assert_true(all_found > NUM_SEEDS);
}

static unsigned needs_nine(const hd_func *f, const hd_instr *producer, hd_span produced,
                           const hd_instr *consumer, hd_span consumed)
{
    return 9;
}

static void find_with_short_sight(hd_module *m, void *unused)
{
    static const hd_rule rule = {"short-sighted", .distance = 4, .needed = needs_nine};
    static const hd_hazard_model model = {describe, cycles, .rules = &rule, .num_rules = 1};
    hd_find_hazards(random_code(m, 1), &model, false, NULL, NULL);
}

static void refuses_a_rule_that_needs_more_than_it_looks_back(void **state)
{
    hd_module *m = hd_new_module("test", &toy);
    assert_false(hd_try(m, find_with_short_sight, NULL));
    assert_non_null(strstr(m->error, "rule short-sighted needs 9 cycles, but looks back 4"));
    hd_free_module(m);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(finds_and_cures_what_a_plain_reading_does),
        cmocka_unit_test(refuses_a_rule_that_needs_more_than_it_looks_back),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
