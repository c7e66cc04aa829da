/* heddle check --explain: what a rule asks, and on which chips. All comes from the hazard models.
 */
#include "command.h"

#include <stdlib.h>

/* A rule, with the chips on which it asks the same. */
typedef struct sighting {
    const char *name, *explanation, *demand, *chips;
} sighting;

typedef struct catalogue {
    hd_arena arena;
    hd_vec(sighting) all;
} catalogue;

static void note(catalogue *c, sighting new)
{
    if (!new.name)
        return;
    hd_foreach(c->all, s) {
        if (strcmp(s->name, new.name) != 0 || strcmp(s->demand, new.demand) != 0)
            continue;
        if (!strstr(s->chips, new.chips))
            s->chips = hd_format(&c->arena, "%s %s", s->chips, new.chips);
        return;
    }
    hd_push(&c->arena, c->all, new);
}

static const char *demand_of(hd_arena *arena, const hd_rule *rule, const char *condition)
{
    if (rule->find || rule->counts)
        return hd_format(arena, "a cure between the two, which 'heddle fix' shows%s", condition);
    return hd_format(arena, "%s%u wait state%s between the two, on every path%s",
                     rule->needed ? "up to " : "", rule->distance, rule->distance == 1 ? "" : "s",
                     condition);
}

static bool is_noted(const catalogue *c, const char *name, const hd_target *target)
{
    hd_foreach(c->all, s)
        if (strcmp(s->name, name) == 0 && strstr(s->chips, target->name))
            return true;
    return false;
}

/* Under a condition, only the rules that the chip does not have anyway are noted. */
static void note_target(catalogue *c, const hd_target *target, const char *condition)
{
    const hd_hazard_model *model = target->hazards;
    bool is_conditional = *condition;
    for (unsigned i = 0; i < model->num_counters && !is_conditional; i++)
        note(c, (sighting){model->counters[i].name, model->counters[i].explanation,
                           "a wait on this counter, on every path", target->name});
    for (const hd_rule *rule = model->rules; rule < model->rules + model->num_rules; rule++) {
        bool applies = !rule->chips || rule->chips >> target->chip & 1;
        if (applies && !(is_conditional && is_noted(c, rule->name, target)))
            note(c, (sighting){rule->name, rule->explanation, demand_of(&c->arena, rule, condition),
                               target->name});
    }
}

/* A reader's hazard model depends on the chip and the options, so it reads an empty file for each.
 */
static void note_reader(catalogue *c, const hd_reader *reader)
{
    static const struct {
        hd_read_options options;
        const char *condition;
    } settings[] = {
        {{0}, ""}, {{.xnack = HD_ON}, ", with XNACK"}, {{.like_llvm = true}, ", with --like-llvm"}};
    for (const char *const *chip = reader->chips; *chip; chip++) {
        for (size_t i = 0; i < HD_COUNT(settings); i++) {
            hd_read_options options = settings[i].options;
            options.chip = *chip;
            hd_module *m = hd_new_module("", NULL);
            reader->read(m, &options, (hd_bytes){0});
            note_target(c, m->target, settings[i].condition);
            hd_free_module(m);
        }
    }
}

int explain_rule(const char *name)
{
    catalogue c = {0};
    size_t count;
    const hd_target *const *targets = hd_all_targets(&count);
    for (size_t i = 0; i < count; i++) {
        const hd_reader *reader = hd_find_reader(targets[i]->name);
        if (reader)
            note_reader(&c, reader);
        else
            note_target(&c, targets[i], "");
    }

    const bool lists = strcmp(name, "all") == 0;
    hd_names shown = {0};
    hd_foreach(c.all, s) {
        if (!lists && strcmp(s->name, name) != 0)
            continue;
        if (!(*hd_name_slot(&c.arena, &shown, s->name, strlen(s->name)))++)
            printf("%s: %s\n", s->name, s->explanation);
        if (!lists)
            printf("  %s\n    needs %s\n", s->chips, s->demand);
    }
    if (!shown.count)
        fprintf(stderr, "heddle check: there is no rule '%s'; --explain all lists them\n", name);
    hd_arena_release(&c.arena);
    return shown.count ? EXIT_SUCCESS : EXIT_USAGE;
}
