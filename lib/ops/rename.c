/* The transforms that edit names. */
#include "api/error.h"
#include "names/functions.h"
#include "ops/reshape.h"

typedef struct renaming {
    pattern *wanted;
    flame_str replacement;
    frame_part by;
    flame_error *err;
} renaming;

static flame_status rename_frame(void *user, flame_frame *frame, byte_buffer *scratch)
{
    const renaming *rule = user;
    flame_str *part = (flame_str *[]){&frame->name, &frame->module, &frame->file}[rule->by];
    TRY(flm_pattern_replace(rule->wanted, *part, rule->replacement, scratch, rule->err));
    *part = flm_buffer_str(scratch);
    return FLAME_OK;
}

static flame_status compile(const flame_context *ctx, const flame_args *args, flame_str source,
                            pattern **out, flame_error *err)
{
    char *terminated = flm_alloc_zeroed(ctx, source.len + 1, 1);
    if (!terminated)
        return FLAME_ERR_MEMORY;
    memcpy(terminated, source.data, source.len);
    flame_status status = flm_pattern_new(ctx, args, "rename", terminated, out, err);
    flm_free(ctx, terminated, source.len + 1, 1);
    return status;
}

static flame_status parse_rule(const flame_context *ctx, const flame_args *args, renaming *rule,
                               flame_error *err)
{
    static const char arrow[] = "=>";
    flame_str text = flm_str(flm_args_text(args, "rule"));
    size_t arrow_at = flm_str_find(text, arrow);
    if (arrow_at == NOT_FOUND)
        return flm_error(err, FLAME_ERR_OPTION,
                         "`rename` takes 'PATTERN=>TEXT', but \"%.*s%s\" has no \"=>\"",
                         EXCERPT(text));

    *rule = (renaming){.replacement = flm_str_from(text, arrow_at + strlen(arrow)),
                       .by = (frame_part)flame_args_int(args, "by"),
                       .err = err};
    return compile(ctx, args, flm_str_prefix(text, arrow_at), &rule->wanted, err);
}

static flame_status prepare(void *user, const flame_context *ctx, const flame_args *args,
                            uint64_t *needs, flame_error *err)
{
    (void)user;
    *needs |= flm_part_needs(args);
    renaming rule = {0};
    TRY(parse_rule(ctx, args, &rule, err));
    flm_pattern_free(rule.wanted);
    return FLAME_OK;
}

static flame_status rename_frames(void *user, const flame_args *args, const flame_tree *tree,
                                  flame_tree *into, flame_error *err)
{
    (void)user;
    renaming rule = {0};
    TRY(parse_rule(flm_tree_ctx(tree), args, &rule, err));
    rewriting how = {.user = &rule};
    *(rule.by == BY_NAME ? &how.rename : &how.rewrite) = rename_frame;
    flame_status status = flm_rewrite_frames(tree, into, how);
    flm_pattern_free(rule.wanted);
    return status;
}

static const flame_option options[] = {
    OPTION(STRING, "rule", NULL, NULL, FLAME_OPTION_REQUIRED,
           "PATTERN=>TEXT, where TEXT may refer to groups as $1"),
    BY_OPTION,
    PATTERN_OPTIONS,
};

const flame_plugin flm_transform_rename = {
    PLUGIN(FLAME_TRANSFORM, "rename", "Replace every match in frames' names"),
    WITH_OPTIONS(options),
    .transform = rename_frames,
    .prepare = prepare,
};

static flame_status shorten_frame(void *user, flame_frame *frame, byte_buffer *scratch)
{
    TRY(flm_shorten_name(flm_tree_ctx(user), frame->name, scratch));
    frame->name = flm_buffer_str(scratch);
    return FLAME_OK;
}

static flame_status shorten_names(void *user, const flame_args *args, const flame_tree *tree,
                                  flame_tree *into, flame_error *err)
{
    (void)user, (void)args, (void)err;
    return flm_rewrite_frames(tree, into, (rewriting){.rename = shorten_frame, .user = into});
}

const flame_plugin flm_transform_short_names = {
    PLUGIN(FLAME_TRANSFORM, "short-names", "Drop template arguments, and V8's marks such as JS:*"),
    .transform = shorten_names,
};
