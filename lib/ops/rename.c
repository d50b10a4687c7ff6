/* The transform that edits names by a pattern. */
#include "base/error.h"
#include "ops/reshape.h"

typedef struct renaming {
    pattern *wanted;
    flame_str replacement;
    flame_error *err;
} renaming;

static flame_status rename_frame(void *user, flame_frame *frame, byte_buffer *scratch)
{
    const renaming *rule = user;
    TRY(flm_pattern_replace(rule->wanted, frame->name, rule->replacement, scratch, rule->err));
    frame->name = flm_buffer_str(scratch);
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
                         "--rename takes 'PATTERN=>TEXT', but \"%.*s%s\" has no \"=>\"",
                         EXCERPT(text));

    *rule = (renaming){.replacement = flm_str_from(text, arrow_at + strlen(arrow)), .err = err};
    return compile(ctx, args, flm_str_prefix(text, arrow_at), &rule->wanted, err);
}

static flame_status prepare(void *user, const flame_context *ctx, const flame_args *args,
                            uint64_t *needs, flame_error *err)
{
    (void)user, (void)needs;
    renaming rule;
    TRY(parse_rule(ctx, args, &rule, err));
    flm_pattern_free(rule.wanted);
    return FLAME_OK;
}

static flame_status rename_frames(void *user, const flame_args *args, const flame_tree *tree,
                                  flame_tree *into, flame_error *err)
{
    (void)user;
    renaming rule;
    TRY(parse_rule(flm_tree_ctx(tree), args, &rule, err));
    flame_status status =
        flm_rewrite_frames(tree, into, (rewriting){.rename = rename_frame, .user = &rule});
    flm_pattern_free(rule.wanted);
    return status;
}

static const flame_option options[] = {
    OPTION(STRING, "rule", NULL, NULL, FLAME_OPTION_REQUIRED,
           "PATTERN=>TEXT, where TEXT may refer to groups as $1"),
    PATTERN_OPTIONS,
};

const flame_plugin flm_transform_rename = {
    PLUGIN(FLAME_TRANSFORM, "rename", "Replace every match in frames' names"),
    WITH_OPTIONS(options),
    .transform = rename_frames,
    .prepare = prepare,
};
