/* The screen as a whole, and exploring a profile that is finished. */
#include "explore/explorer.h"

#include "explore/explore.h"

#include <stdlib.h>
#include <string.h>

enum { LINES_ABOVE = 1, LINES_BELOW = 3, LINE_SIZE = 2048 };

explorer explorer_new(const flame_tree *tree, const output *page, const arguments *args)
{
    return (explorer){.scene = {.source = tree, .page = page},
                      .table.panes[PANE_FUNCTIONS].subject = FLAME_NONE,
                      .is_icicle = arguments_enabled(args, "inverted")};
}

void explorer_free(explorer *self)
{
    graph_free(&self->graphs[0]);
    graph_free(&self->graphs[1]);
    table_free(&self->table);
    picker_close(&self->picker);
    free(self->text.text);
    scene_free(&self->scene);
}

void explorer_detach(explorer *self)
{
    graph_detach(&self->graphs[0]);
    graph_detach(&self->graphs[1]);
    table_detach(&self->table);
}

area explorer_body(void)
{
    area screen = terminal_area();
    int height = screen.height - LINES_ABOVE - LINES_BELOW;

    return (area){LINES_ABOVE, 0, height > 0 ? height : 1, screen.width};
}

void explorer_announce_work(const explorer *self)
{
    enum { QUICK_NODES = 200000 };
    area screen = terminal_area();

    if (self->live_state || flame_tree_stat(self->scene.source, FLAME_STAT_NODES) < QUICK_NODES)
        return;
    terminal_put(screen.height - 1, 0, screen.width, "Working…", (pen){.traits = PEN_BOLD});
    terminal_show();
}

bool explorer_prepare(explorer *self)
{
    bool is_reversed = self->is_reversed && !self->shows_table;
    graph *shown = &self->graphs[is_reversed];
    flame_canvas *canvas;

    if (!self->scene.source)
        return false;
    bool may_lack_table = self->shows_table && !self->table.panes[PANE_FUNCTIONS].canvas;
    if (!self->scene.canvases[is_reversed] || (may_lack_table && !self->is_typing))
        explorer_announce_work(self);
    if (scene_canvas(&self->scene, is_reversed, &canvas, &self->message) != FLAME_OK)
        return false;
    shown->bounds = explorer_body();
    shown->is_icicle = self->is_icicle;
    graph_attach(shown, canvas);
    if (self->shows_table)
        table_attach(&self->table, canvas, explorer_body());
    return true;
}

/* ---- Drawing ---- */

static void append(char line[LINE_SIZE], const char *separator, const char *part)
{
    size_t len = strlen(line);

    if (*part)
        snprintf(line + len, LINE_SIZE - len, "%s%s", len ? separator : "", part);
}

/* The figures matter more than the title, which gets the room that they leave. */
static void draw_heading(const graph *shown)
{
    flame_box root = graph_box(shown, 0, 0);
    int width = terminal_area().width;
    int room = width - (int)strlen(root.figures) - 2;
    int used = terminal_put(0, 0, room, root.name, (pen){.traits = PEN_BOLD});

    used += used ? 2 : 0;
    terminal_put(0, used, width - used, root.figures, (pen){0});
}

static void draw_details(flame_box box)
{
    area screen = terminal_area();

    terminal_put(screen.height - 3, 0, screen.width, box.name, (pen){.traits = PEN_BOLD});
    terminal_put(screen.height - 2, 0, screen.width, box.figures, (pen){0});
}

static void draw_view(explorer *self)
{
    graph *shown = &self->graphs[self->is_reversed && !self->shows_table];

    draw_heading(shown);
    if (self->text.text || self->picker.values)
        return;
    if (self->shows_table) {
        table_draw(&self->table);
        draw_details(list_choice(&self->table.panes[self->table.active]));
        return;
    }
    graph_draw(shown);
    if (shown->selected)
        draw_details(graph_box(shown, shown->selected, 0));
}

static void describe_state(const explorer *self, char line[LINE_SIZE])
{
    const scene *shown = &self->scene;
    const char *dot = " · ";
    char search[SEARCH_SIZE + 1];

    snprintf(search, sizeof search, "/%s", shown->search);
    append(line, dot, self->live_state && !self->is_typing ? self->live_state : "");
    append(line, dot, *shown->search || self->is_typing ? search : "");
    append(line, "", self->is_typing ? "▏" : "");
    append(line, dot, *shown->search && shown->matches_case ? "case" : "");
    if (*shown->search && shown->search_failure.status != FLAME_OK) {
        const char *reason = strrchr(shown->search_failure.message, ':');
        append(line, dot, reason ? reason + 2 : shown->search_failure.message);
    }
    append(line, dot, self->is_reversed && !self->shows_table ? "reversed" : "");
    for (size_t i = 0; i < shown->filter_count; i++)
        append(line, dot, shown->filters[i].title);
}

static const char *hint(const explorer *self)
{
    if (self->picker.values)
        return "←→ key  Enter keep  g group  Esc back";
    if (self->text.text)
        return "Esc back";
    return self->is_typing ? "Enter done  Esc cancel" : "? keys  q quit";
}

static void draw_status(const explorer *self)
{
    area screen = terminal_area();
    int bottom = screen.height - 1;
    char state[LINE_SIZE] = "";
    flame_error safe = self->message;

    describe_state(self, state);
    if (!*safe.message && *state)
        flame_error_set(&safe, FLAME_ERR_ARGUMENT, state);
    int used = terminal_put(bottom, 0, screen.width, safe.message, (pen){0});
    int start = screen.width - (int)mbstowcs(NULL, hint(self), 0);
    if (start > used + 1)
        terminal_put(bottom, start, screen.width - start, hint(self), (pen){.traits = PEN_DIM});
}

void explorer_draw(explorer *self)
{
    bool is_ready = explorer_prepare(self);
    area body = explorer_body();

    terminal_erase();
    if (is_ready)
        draw_view(self);
    body.height += LINES_BELOW - 1;
    if (self->text.text)
        text_draw(&self->text, body);
    else if (self->picker.values)
        picker_draw(&self->picker, body);
    draw_status(self);
    terminal_show();
}

/* ---- A finished profile ---- */

exit_status explore_check(console *con)
{
    return terminal_check(con);
}

exit_status explore(const flame_tree *tree, const plan *work, console *con)
{
    explorer self = explorer_new(tree, &work->outputs.explored, work->args);
    flame_canvas *canvas;
    flame_error err;

    /* What is wrong with the options is said as ever, and not on a screen that vanishes. */
    exit_status status =
        console_outcome(con, scene_canvas(&self.scene, false, &canvas, &err), &err);
    if (status == EXIT_DONE) {
        list_choice(
            &(list_pane){canvas, .subject = FLAME_NONE}); /* so that the table opens at once */
        status = terminal_open(con);
    }
    if (status == EXIT_DONE) {
        do
            explorer_draw(&self);
        while (explorer_press(&self, terminal_wait()));
        terminal_close();
    }
    explorer_free(&self);
    return status;
}
