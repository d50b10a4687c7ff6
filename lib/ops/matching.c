/* Finding the frames that the option "pattern" means: by a copied name, or else as a pattern. */
#include "ops/reshape.h"

static string_id part_of(const flame_tree *tree, flame_frame_id id, frame_part by)
{
    const tree_frame *frame = &tree->frames[id];
    const string_id parts[] = {frame->name, frame->module, frame->file};
    return parts[by];
}

/* The part of a frame that `text` spells out, with or without its mark; empty if there is none. */
static flame_str copied_name(const flame_tree *tree, flame_str text, frame_part by)
{
    for (flame_frame_id id = 0; id < tree->frame_count; id++) {
        flame_str name = flm_tree_string(tree, part_of(tree, id, by));
        if (name.len != text.len && name.len + MARK_BYTES != text.len)
            continue;
        const char mark[] = {'_', '[', (char)flm_frame_mark(tree, id), ']', '\0'};
        flame_str rest = flm_str_from(text, name.len);
        if (flm_str_equal(flm_str_prefix(text, name.len), name) &&
            (rest.len == 0 || flm_str_is(rest, mark)))
            return name;
    }
    return STR("");
}

/* Names such as "fmt.(*pp).free" and "f(char**)" are bad patterns, but their brackets pair up. */
static bool may_be_name(flame_str text)
{
    ptrdiff_t open = 0;
    for (size_t i = 0; i < text.len; i++) {
        open += text.data[i] == '(' || text.data[i] == '[';
        open -= text.data[i] == ')' || text.data[i] == ']';
    }
    return open == 0 && !flm_str_starts(text, "*");
}

flame_status flm_prepare_match(void *user, const flame_context *ctx, const flame_args *args,
                               uint64_t *needs, flame_error *err)
{
    (void)user;
    *needs |= flm_part_needs(args);
    const char *text = flm_args_text(args, "pattern");
    flame_status status = flm_pattern_check(ctx, args, args->tables[0]->name, text, err);
    /* Only the tree can tell whether a bad pattern is a name, so that error may have to wait. */
    return status == FLAME_ERR_OPTION && may_be_name(flm_str(text)) ? FLAME_OK : status;
}

typedef struct matcher {
    flame_str name;  /* as it was copied, such as "[unknown]" */
    pattern *wanted; /* if there is no such name */
    uint8_t *known;  /* 1 + the answer for each string that has been tried */
} matcher;

static flame_status match_string(const matcher *self, const flame_tree *tree, string_id id,
                                 bool *matches, flame_error *err)
{
    flame_str text = flm_tree_string(tree, id);
    if (self->known[id])
        *matches = self->known[id] > 1;
    else if (self->wanted)
        TRY(flm_pattern_matches(self->wanted, text, matches, err));
    else
        *matches = memmem(text.data, text.len, self->name.data, self->name.len) != NULL;
    self->known[id] = 1 + *matches;
    return FLAME_OK;
}

flame_status flm_match_frames(const flame_tree *tree, const flame_args *args, frame_query query,
                              bool *matches, flame_error *err)
{
    const flame_context *ctx = flm_tree_ctx(tree);
    matcher self = {.name = copied_name(tree, flm_str(query.text), query.by)};
    if (self.name.len == 0)
        TRY(flm_pattern_new(ctx, args, query.option, query.pattern, &self.wanted, err));

    self.known = flm_alloc_zeroed(ctx, tree->strings.count, 1);
    flame_status status = self.known ? FLAME_OK : FLAME_ERR_MEMORY;
    for (flame_frame_id id = 0; status == FLAME_OK && id < tree->frame_count; id++)
        status = match_string(&self, tree, part_of(tree, id, query.by), &matches[id], err);
    flm_free(ctx, self.known, tree->strings.count, 1);
    flm_pattern_free(self.wanted);
    return status;
}

flame_status flm_reshape_matches(const flame_args *args, const char *transform,
                                 const flame_tree *tree, flame_tree *into, decide_fn decide,
                                 flame_error *err)
{
    const flame_context *ctx = flm_tree_ctx(tree);
    const char *text = flm_args_text(args, "pattern");
    frame_query query = {transform, text, text, (frame_part)flame_args_int(args, "by")};
    bool *matches = flm_alloc(ctx, tree->frame_count, sizeof *matches);
    if (!matches)
        return FLAME_ERR_MEMORY;
    flame_status status = flm_match_frames(tree, args, query, matches, err);
    if (status == FLAME_OK)
        status = flm_reshape(tree, into, decide, matches);
    flm_free(ctx, matches, tree->frame_count, sizeof *matches);
    return status;
}
