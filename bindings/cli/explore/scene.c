#include "explore/scene.h"

#include <stdlib.h>
#include <string.h>

void scene_lay_out_anew(scene *self)
{
    for (size_t i = 0; i < COUNT_OF(self->canvases); i++) {
        flame_canvas_free(self->canvases[i]);
        self->canvases[i] = NULL;
    }
    scene_search_changed(self);
}

static void drop_reversed(scene *self)
{
    scene_lay_out_anew(self);
    flame_tree_free(self->reversed);
    self->reversed = NULL;
}

void scene_set_source(scene *self, const flame_tree *source)
{
    drop_reversed(self);
    flame_tree_free(self->filtered);
    self->filtered = NULL;
    self->applied = 0;
    self->source = source;
}

void scene_free(scene *self)
{
    scene_set_source(self, NULL);
    free(self->filters);
    words_free(&self->texts);
}

void scene_add_filter(scene *self, filter added)
{
    drop_reversed(self);
    self->filters = must_resize(self->filters, self->filter_count + 1, sizeof added);
    self->filters[self->filter_count++] = added;
}

void scene_remove_filter(scene *self, size_t index)
{
    filter *gone = &self->filters[index];

    scene_set_source(self, self->source);
    memmove(gone, gone + 1, (--self->filter_count - index) * sizeof *gone);
}

void scene_search_changed(scene *self)
{
    memset(self->is_searched, 0, sizeof self->is_searched);
}

flame_status transform_in_place(flame_tree **tree, const flame_tree *start, filter step,
                                flame_error *err)
{
    flame_tree *result = NULL;
    flame_status status = flame_tree_transform(*tree ? *tree : start, step.transform,
                                               FLAME_OPTS(step.key, step.value), &result, err);

    flame_tree_free(*tree);
    *tree = result;
    return status;
}

flame_status scene_tree(scene *self, const flame_tree **out, flame_error *err)
{
    for (; self->applied < self->filter_count; self->applied++) {
        flame_status status =
            transform_in_place(&self->filtered, self->source, self->filters[self->applied], err);
        if (status != FLAME_OK) {
            self->applied = 0;
            return status;
        }
    }
    *out = self->filtered ? self->filtered : self->source;
    return FLAME_OK;
}

words scene_options(const scene *self)
{
    const words *given = &self->page->options;
    words options = {0};

    for (size_t i = 0; i < given->count; i += 2) {
        const char *key = given->items[i] + (given->items[i][0] == '?');
        words_add_pair(&options, words_keep(&options, "?", key, strlen(key)), given->items[i + 1]);
    }
    if (self->metric)
        words_add_pair(&options, "metric", self->metric);
    if (self->sort)
        words_add_pair(&options, "?sort", self->sort);
    return options;
}

static flame_status make_canvas(scene *self, bool is_reversed, flame_error *err)
{
    const flame_tree *tree;
    flame_status status = scene_tree(self, &tree, err);

    if (status == FLAME_OK && is_reversed && !self->reversed)
        status = flame_tree_transform(tree, "reverse", NULL, &self->reversed, err);
    if (status != FLAME_OK)
        return status;
    words options = scene_options(self);
    status = flame_canvas_new(is_reversed ? self->reversed : tree, options.items,
                              &self->canvases[is_reversed], err);
    words_free(&options);
    return status;
}

flame_status scene_canvas(scene *self, bool is_reversed, flame_canvas **out, flame_error *err)
{
    flame_status status =
        self->canvases[is_reversed] ? FLAME_OK : make_canvas(self, is_reversed, err);

    *out = self->canvases[is_reversed];
    if (*out && !self->is_searched[is_reversed]) {
        self->search_failure.status =
            flame_canvas_search(*out, self->search, self->matches_case, &self->search_failure);
        self->is_searched[is_reversed] = true;
    }
    return status;
}

const char *exact_pattern(words *texts, flame_str name)
{
    enum { LONGEST_ESCAPE = 4 };
    char *pattern = must_resize(NULL, name.len + 1, LONGEST_ESCAPE);
    char *end = pattern;

    for (size_t i = 0; i < name.len; i++) {
        unsigned char byte = (unsigned char)name.data[i];
        if (byte < ' ')
            end += sprintf(end, "\\x%02x", byte);
        else
            end += sprintf(end, strchr("\\^$.[]|()?*+{}", byte) ? "\\%c" : "%c", byte);
    }
    *end++ = '$';
    const char *kept = words_keep(texts, "^", pattern, (size_t)(end - pattern));
    free(pattern);
    return kept;
}
