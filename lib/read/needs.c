#include "read/needs.h"

#include "api/error.h"
#include "primitives/arena.h"
#include "primitives/str.h"

#define KEEP_FOR "keep-for"

typedef struct needs_survey {
    const flame_context *ctx;
    const flame_args *args;
    flame_error *err;
    arena keys;
    VECTOR(const char *) stage_options;
    uint64_t needs;
    size_t stage_count;
    bool has_emitter;
} needs_survey;

/* Takes the values of the form KEY=VALUE from `*index` on. */
static flame_status take_stage_options(needs_survey *self, size_t *index)
{
    self->stage_options.count = 0;
    for (;; ++*index) {
        const char *setting = flame_args_string(self->args, KEEP_FOR, *index);
        const char *sign = setting ? strchr(setting, '=') : NULL;
        if (!sign)
            return VECTOR_PUSH(self->ctx, &self->stage_options, NULL);
        flame_str key_text = {setting, (size_t)(sign - setting)};
        const char *key = flm_arena_keep(self->ctx, &self->keys, key_text);
        if (!key)
            return FLAME_ERR_MEMORY;
        TRY(VECTOR_PUSH(self->ctx, &self->stage_options, key));
        TRY(VECTOR_PUSH(self->ctx, &self->stage_options, sign + 1));
    }
}

/* Where an emitter and a transform share a name, the options tell which is meant. */
static flame_status survey_stage(needs_survey *self, const char *name)
{
    static const uint32_t roles[] = {FLAME_EMITTER, FLAME_TRANSFORM};
    flame_status status =
        flm_error(self->err, FLAME_ERR_OPTION,
                  "`" KEEP_FOR "` takes an output format or a transform, not \"%.*s%s\"",
                  EXCERPT(flm_str(name)));
    for (size_t i = 0; i < COUNT_OF(roles) && status == FLAME_ERR_OPTION; i++) {
        const flame_plugin *stage;
        uint64_t needs = 0;
        if (flame_plugin_find(self->ctx, roles[i], name, &stage, NULL) != FLAME_OK)
            continue;
        status =
            flame_plugin_prepare(self->ctx, stage, self->stage_options.items, &needs, self->err);
        self->needs |= needs;
        self->has_emitter |= roles[i] == FLAME_EMITTER;
    }
    if (status == FLAME_OK)
        *self->err = (flame_error){0};
    return status;
}

static flame_status survey_stages(needs_survey *self)
{
    for (size_t index = 0;; self->stage_count++) {
        const char *name = flame_args_string(self->args, KEEP_FOR, index++);
        if (!name)
            return FLAME_OK;
        TRY(take_stage_options(self, &index));
        TRY(survey_stage(self, name));
    }
}

static void imply(implied_options *out, const char *key, const char *value)
{
    out->words[out->count++] = key;
    out->words[out->count++] = value;
}

static const char *samples_to_keep(uint64_t needs)
{
    if (!(needs & FLAME_NEEDS_TIMES))
        return needs & FLAME_NEEDS_LABELS ? "labels" : "none";
    return needs & FLAME_NEEDS_LABELS ? "all" : "time";
}

static void meet_needs(const needs_survey *survey, bool makes_diff, implied_options *out)
{
    bool has_budget = flm_args_given(survey->args, "max-bytes");
    /* Transforms, the pairing of a diff and a budget all depend on more than names. */
    bool only_emits = survey->stage_count == 1 && survey->has_emitter && !makes_diff && !has_budget;
    if (only_emits && (survey->needs & FLAME_NEEDS_ONLY_NAMES))
        imply(out, "names-only", "true");
    if (survey->needs & FLAME_NEEDS_ADDRESSES)
        imply(out, "keep-addresses", "true");
    if (survey->needs & FLAME_NEEDS_LINES)
        imply(out, "keep-lines", "true");
    /* Samples would take half of a budget, and those of a diff have no common clock. */
    if (!makes_diff && !has_budget)
        imply(out, "keep", samples_to_keep(survey->needs));
    if (survey->needs & FLAME_NEEDS_TIME_ORDER)
        imply(out, "order", "time");
}

flame_status flm_imply_options(const flame_context *ctx, const flame_args *args, bool makes_diff,
                               implied_options *out, flame_error *err)
{
    needs_survey survey = {.ctx = ctx, .args = args, .err = err};
    flame_status status = survey_stages(&survey);
    *out = (implied_options){0};
    if (survey.stage_count)
        meet_needs(&survey, makes_diff, out);
    VECTOR_FREE(ctx, &survey.stage_options);
    flm_arena_free(ctx, &survey.keys);
    return status;
}
