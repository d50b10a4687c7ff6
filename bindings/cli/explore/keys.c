/* What each key does. They are those of the HTML viewer, as far as a terminal can follow it. */
#include "explore/explorer.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>

#define HELP                                                                                       \
    " Arrows, wheel   Move; a click selects, and a second one zooms\n"                             \
    " Enter  Backsp.  Zoom to the selection; out by one frame\n"                                   \
    " + -  a d        Zoom in and out; pan\n"                                                      \
    " Esc             Reset the zoom, then the search\n"                                           \
    " /  x            Search for a name or a pattern; match case\n"                                \
    " n N  *          Next and previous match; search for the selection\n"                         \
    " t  b            Graph or table; the selection's callers and callees\n"                       \
    " In the table    Left and Right go to the callers and callees; Enter follows\n"               \
    " f  h  u         Focus on the selection; hide it; undo all filters\n"                         \
    " o               Show its lines\n"                                                            \
    " L               Choose a thread or another label\n"                                          \
    " s  i  r  m      Order; flame or icicle; reversed; metric\n"                                  \
    " p               Save what is shown as a page\n"                                              \
    " Ctrl-L  ?  q    Draw again; this list; quit\n"

#define LIVE_HELP                                                                                  \
    "\n"                                                                                           \
    " Space           Pause the picture; the recording goes on\n"                                  \
    " w               The last few seconds, or all\n"                                              \
    " O               Show what the program has printed\n"                                         \
    " q               End the recording, and write it\n"

static graph *graph_of(explorer *self)
{
    return &self->graphs[self->is_reversed && !self->shows_table];
}

static void say(explorer *self, const char *message)
{
    flame_error_set(&self->message, FLAME_ERR_ARGUMENT, message);
}

/* ---- The selection ---- */

typedef struct selection {
    const char *title; /* as it is shown */
    flame_str name;    /* as it is stored */
} selection;

/* The title lasts as long as the scene. */
static bool find_selection(explorer *self, selection *out)
{
    const flame_tree *tree;
    flame_frame frame = {.size = sizeof frame};
    flame_box box = self->shows_table ? list_choice(&self->table.panes[self->table.active])
                                      : graph_box(graph_of(self), graph_of(self)->selected, 0);

    scene_tree(&self->scene, &tree, NULL);
    if (graph_of(self) == &self->graphs[1])
        tree = self->scene.reversed;
    if (flame_tree_frame(tree, box.function, &frame) != FLAME_OK) {
        say(self, "Select a function first.");
        return false;
    }
    *out = (selection){words_keep(&self->scene.texts, "", box.name, strlen(box.name)), frame.name};
    return true;
}

static void filter_by_selection(explorer *self, const char *transform, const char *word)
{
    scene *shown = &self->scene;
    selection chosen;

    if (!find_selection(self, &chosen))
        return;
    filter added = {transform, "pattern", exact_pattern(&shown->texts, chosen.name),
                    words_keep(&shown->texts, word, chosen.name.data, chosen.name.len)};
    explorer_detach(self);
    scene_add_filter(shown, added);
    if (!explorer_prepare(self))
        scene_remove_filter(shown, shown->filter_count - 1);
}

static void undo_filters(explorer *self)
{
    explorer_detach(self);
    while (self->scene.filter_count)
        scene_remove_filter(&self->scene, self->scene.filter_count - 1);
}

static void show_calls(explorer *self)
{
    selection chosen;

    if (!find_selection(self, &chosen))
        return;
    table_choose(&self->table, chosen.title);
    self->shows_table = true;
}

static void show_lines(explorer *self)
{
    const flame_tree *tree;
    selection chosen;
    char *listing;

    if (!find_selection(self, &chosen))
        return;
    explorer_announce_work(self);
    words options = scene_options(&self->scene);
    flame_str title = {chosen.title, strlen(chosen.title)};
    const char *patterns[] = {exact_pattern(&options, title), exact_pattern(&options, chosen.name)};
    const char *first = words_keep(&options, patterns[0], "|", 1);
    words_add_pair(&options, "function",
                   words_keep(&options, first, patterns[1], strlen(patterns[1])));
    scene_tree(&self->scene, &tree, NULL);
    if (flame_emit_buffer(tree, "source", options.items, &listing, NULL, &self->message) ==
        FLAME_OK)
        self->text = (text_pane){.text = strdup(listing)};
    flame_buffer_free(listing);
    words_free(&options);
}

/* ---- Searching ---- */

static void set_search(explorer *self, const char *text)
{
    table_detach(&self->table);
    snprintf(self->scene.search, sizeof self->scene.search, "%s", text);
    scene_search_changed(&self->scene);
}

static void visit_match(explorer *self, uint32_t from, int direction)
{
    if (self->shows_table || !explorer_prepare(self))
        return;
    uint32_t match = flame_canvas_next_match(graph_of(self)->canvas, from, direction);
    if (match != FLAME_NONE)
        graph_visit(graph_of(self), match);
    else
        say(self, *self->scene.search ? "Nothing matches." : "Search first, with /.");
}

static bool search_for_selection(explorer *self)
{
    selection chosen;

    if (!find_selection(self, &chosen))
        return false;
    set_search(self, exact_pattern(&self->scene.texts, chosen.name));
    return true;
}

static void type(explorer *self, int key)
{
    char text[SEARCH_SIZE + MB_LEN_MAX] = "";
    size_t len = strlen(self->scene.search);

    memcpy(text, self->scene.search, len);
    if (key == PRESS_BACKSPACE) {
        while (len && (text[--len] & 0xC0) == 0x80) /* the rest of a character in UTF-8 */
            continue;
        text[len] = '\0';
    } else if (key >= ' ' && key < PRESS_UP && len + MB_LEN_MAX < SEARCH_SIZE) {
        /* NOLINTNEXTLINE(concurrency-mt-unsafe): the state is its own */
        wcrtomb(text + len, (wchar_t)key, &(mbstate_t){0});
    }
    self->is_typing = key != PRESS_ENTER && key != PRESS_ESCAPE;
    if (key != PRESS_ENTER)
        set_search(self, key == PRESS_ESCAPE ? "" : text);
    else if (len)
        visit_match(self, 0, 1);
}

/* ---- How it is shown ---- */

static void next_metric(explorer *self)
{
    scene *shown = &self->scene;
    uint32_t count = (uint32_t)flame_tree_stat(shown->source, FLAME_STAT_METRICS);
    uint32_t present = flame_view_metric(flame_canvas_view(graph_of(self)->canvas));
    flame_metric metric = {.size = sizeof metric};

    for (uint32_t step = 1; step < count; step++) {
        flame_tree_metric(shown->source, (present + step) % count, &metric);
        if (metric.flags || metric.run)
            continue;
        explorer_detach(self);
        shown->metric = words_keep(&shown->texts, "", metric.name, strlen(metric.name));
        scene_lay_out_anew(shown);
        return;
    }
    say(self, "This profile has only one metric.");
}

static void next_order(explorer *self)
{
    scene *shown = &self->scene;
    list_pane *functions = &self->table.panes[PANE_FUNCTIONS];

    if (self->shows_table) {
        table_detach(&self->table);
        functions->list =
            functions->list == FLAME_LIST_BY_SELF ? FLAME_LIST_BY_TOTAL : FLAME_LIST_BY_SELF;
        return;
    }
    explorer_detach(self);
    shown->sort = shown->sort && strcmp(shown->sort, "weight") == 0 ? "auto" : "weight";
    scene_lay_out_anew(shown);
}

static void reverse(explorer *self)
{
    self->is_reversed = !self->is_reversed || self->shows_table;
    self->shows_table = false;
    if (!explorer_prepare(self))
        self->is_reversed = false;
}

static void reset(explorer *self)
{
    if (!self->shows_table && graph_is_zoomed(graph_of(self)))
        graph_zoom(graph_of(self), 0);
    else if (*self->scene.search)
        set_search(self, "");
    else
        self->shows_table = false;
}

/* ---- Handing keys out ---- */

static void press_in_picker(explorer *self, press pressed)
{
    label_picker *picker = &self->picker;

    if (list_press(&picker->pane, pressed) || pressed.key == PRESS_CLICK)
        return;
    if (pressed.key == PRESS_LEFT || pressed.key == PRESS_RIGHT) {
        picker_turn(picker, &self->scene, pressed.key == PRESS_LEFT ? -1 : 1, &self->message);
        return;
    }
    explorer_detach(self);
    if (pressed.key == PRESS_ENTER)
        picker_filter(picker, &self->scene);
    else if (pressed.key == 'g')
        picker_group(picker, &self->scene);
    picker_close(picker);
}

static void press_in_text(explorer *self, press pressed)
{
    if (text_press(&self->text, pressed, explorer_body()))
        return;
    free(self->text.text);
    self->text.text = NULL;
}

/* These need something on view. */
static void press_on_profile(explorer *self, press pressed)
{
    if (self->shows_table ? table_press(&self->table, pressed)
                          : graph_press(graph_of(self), pressed))
        return;
    switch (pressed.key) {
    case PRESS_ENTER: /* on a function of the table */
        self->shows_table = !search_for_selection(self);
        visit_match(self, 0, 1);
        break;
    case PRESS_ESCAPE:
        reset(self);
        break;
    case 'n':
    case 'N':
        visit_match(self, graph_of(self)->selected, pressed.key == 'n' ? 1 : -1);
        break;
    case '*':
        search_for_selection(self);
        break;
    case 'b':
        show_calls(self);
        break;
    case 'f':
        filter_by_selection(self, "focus", "focus ");
        break;
    case 'h':
        filter_by_selection(self, "hide", "hide ");
        break;
    case 'o':
        show_lines(self);
        break;
    case 'L':
        picker_open(&self->picker, &self->scene, &self->message);
        break;
    case 's':
        next_order(self);
        break;
    case 'r':
        reverse(self);
        break;
    case 'm':
        next_metric(self);
        break;
    case 'p':
        explorer_save_page(self);
        break;
    default:
        break;
    }
}

static void press_anywhere(explorer *self, press pressed)
{
    switch (pressed.key) {
    case '?':
        self->text = (text_pane){.text = strdup(self->live_state ? HELP LIVE_HELP : HELP)};
        break;
    case '/':
        self->is_typing = true;
        set_search(self, "");
        break;
    case 'x':
        self->scene.matches_case = !self->scene.matches_case;
        table_detach(&self->table);
        scene_search_changed(&self->scene);
        break;
    case 'u':
        undo_filters(self);
        break;
    case 't':
        self->shows_table = !self->shows_table;
        break;
    case 'i':
        self->is_icicle = !self->is_icicle;
        break;
    default:
        if (explorer_prepare(self))
            press_on_profile(self, pressed);
    }
}

bool explorer_press(explorer *self, press pressed)
{
    if (pressed.key == PRESS_NOTHING || pressed.key == PRESS_HANGUP)
        return pressed.key == PRESS_NOTHING;
    self->message = (flame_error){0};
    if (self->is_typing)
        type(self, pressed.key);
    else if (self->text.text)
        press_in_text(self, pressed);
    else if (self->picker.values)
        press_in_picker(self, pressed);
    else if (pressed.key == 'q')
        return false;
    else
        press_anywhere(self, pressed);
    return true;
}
