#include "explore/labels.h"

#include "explore/graph.h"

#include <string.h>

enum { MOST_LABELS = 64, MOST_KEYS = 256 };

typedef struct label_walk {
    const flame_tree *tree;
    flame_labels_id set;
    size_t index, count;
    flame_label labels[MOST_LABELS];
} label_walk;

/* Every label of every set. Start with {.tree = ...}. */
static const flame_label *next_label(label_walk *walk)
{
    while (walk->index >= walk->count || walk->index == MOST_LABELS) {
        if (++walk->set >= flame_tree_stat(walk->tree, FLAME_STAT_LABEL_SETS))
            return NULL;
        walk->index = 0;
        walk->labels[0].size = sizeof walk->labels[0];
        flame_tree_labels(walk->tree, walk->set, walk->labels, MOST_LABELS, &walk->count);
    }
    return &walk->labels[walk->index++];
}

static bool is_text(flame_str text, const char *other)
{
    return strlen(other) == text.len && memcmp(text.data, other, text.len) == 0;
}

static void list_keys(label_picker *self, const flame_tree *tree)
{
    words *keys = &self->keys;
    const flame_label *label;

    for (label_walk walk = {.tree = tree};
         keys->count < MOST_KEYS && (label = next_label(&walk));) {
        size_t known = 0;
        while (known < keys->count && !is_text(label->key, keys->items[known]))
            known++;
        if (known < keys->count)
            continue;
        if (is_text(label->key, "thread"))
            self->key = known;
        words_add(keys, words_keep(keys, "", label->key.data, label->key.len));
    }
}

static bool tests_key(const filter *each, const char *key)
{
    size_t len = strlen(key);

    return strcmp(each->transform, "label") == 0 && strncmp(each->value, key, len) == 0 &&
           strchr("=!", each->value[len]);
}

static void drop_values(label_picker *self)
{
    flame_canvas_free(self->pane.canvas);
    flame_tree_free(self->values);
    self->values = NULL;
    self->pane = (list_pane){.subject = FLAME_NONE};
}

/* Under all filters but the key's own, so that another value can be chosen. */
static flame_status weigh_values(label_picker *self, const scene *shown, flame_error *err)
{
    const char *key = self->keys.items[self->key];
    const filter outermost = {"limit-depth", "depth", "1", NULL};
    const filter steps[] = {outermost, {"group-by", "group-by", key, NULL}, outermost};
    flame_status status = FLAME_OK;

    drop_values(self);
    for (size_t i = 0; status == FLAME_OK && i < shown->filter_count; i++)
        if (!tests_key(&shown->filters[i], key))
            status = transform_in_place(&self->values, shown->source, shown->filters[i], err);
    for (size_t i = 0; status == FLAME_OK && i < COUNT_OF(steps); i++)
        status = transform_in_place(&self->values, shown->source, steps[i], err);
    words options = scene_options(shown);
    if (status == FLAME_OK)
        status = flame_canvas_new(self->values, options.items, &self->pane.canvas, err);
    words_free(&options);
    if (status != FLAME_OK)
        picker_close(self);
    return status;
}

flame_status picker_open(label_picker *self, scene *shown, flame_error *err)
{
    list_keys(self, shown->source);
    if (!self->keys.count)
        return flame_error_set(err, FLAME_ERR_MISMATCH, "This profile has no labels.");
    return weigh_values(self, shown, err);
}

void picker_close(label_picker *self)
{
    drop_values(self);
    words_free(&self->keys);
    self->key = 0;
}

flame_status picker_turn(label_picker *self, scene *shown, int direction, flame_error *err)
{
    self->key = (self->key + (direction < 0 ? self->keys.count - 1 : 1)) % self->keys.count;
    return weigh_values(self, shown, err);
}

void picker_draw(label_picker *self, area bounds)
{
    enum { KEYS_BEFORE = 3 };
    size_t first = self->key > KEYS_BEFORE ? self->key - KEYS_BEFORE : 0;
    flame_error safe;
    int column = 0;

    for (size_t i = first; i < self->keys.count; i++) {
        bool is_chosen = i == self->key;
        error_printf(&safe, FLAME_ERR_ARGUMENT, is_chosen ? "[%s]" : " %s ", self->keys.items[i]);
        column += terminal_put(bounds.top, column, bounds.width - column, safe.message,
                               (pen){.traits = is_chosen ? PEN_BOLD : 0});
    }
    self->pane.bounds = (area){bounds.top + 1, 0, bounds.height - 1, bounds.width};
    list_draw(&self->pane, true);
}

/* A group's name starts with a value, which a unit or further values may follow. */
static flame_str value_behind(const flame_tree *tree, const char *key, flame_str group)
{
    flame_str longest = {0};
    const flame_label *label;

    for (label_walk walk = {.tree = tree}; (label = next_label(&walk));) {
        flame_str value = label->value;
        if (is_text(label->key, key) && value.len <= group.len && value.len >= longest.len &&
            memcmp(value.data, group.data, value.len) == 0)
            longest = value;
    }
    return longest;
}

void picker_filter(const label_picker *self, scene *shown)
{
    const char *key = self->keys.items[self->key];
    flame_box choice = list_choice(&self->pane);
    flame_frame group = {.size = sizeof group};
    words *texts = &shown->texts;

    if (flame_tree_frame(self->values, choice.function, &group) != FLAME_OK)
        return;
    flame_str value = value_behind(shown->source, key, group.name);
    const char *start = words_keep(texts, key, "=", 1);
    const char *test = value.data ? words_keep(texts, start, value.data, value.len)
                                  : words_keep(texts, key, "!~.?", strlen("!~.?"));
    for (size_t i = shown->filter_count; i-- > 0;)
        if (tests_key(&shown->filters[i], key))
            scene_remove_filter(shown, i);
    const char *title = words_keep(texts, start, choice.name, strlen(choice.name));
    scene_add_filter(shown, (filter){"label", "label", test, title});
}

void picker_group(const label_picker *self, scene *shown)
{
    const char *key = self->keys.items[self->key];
    words *texts = &shown->texts;

    for (size_t i = 0; i < shown->filter_count; i++) {
        const filter *each = &shown->filters[i];
        if (strcmp(each->transform, "group-by") == 0 && strcmp(each->value, key) == 0) {
            scene_remove_filter(shown, i);
            return;
        }
    }
    scene_add_filter(shown,
                     (filter){"group-by", "group-by", words_keep(texts, "", key, strlen(key)),
                              words_keep(texts, "by ", key, strlen(key))});
}
