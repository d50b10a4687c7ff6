/* Saving what is on view as a page that opens at the same place. */
#include "explore/explorer.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void put_text(FILE *out, const char *key, const char *text)
{
    fprintf(out, "&%s=", key);
    for (const unsigned char *byte = (const unsigned char *)text; *byte; byte++)
        fprintf(out, isalnum(*byte) ? "%c" : "%%%02X", *byte);
}

/* The viewer knows a frame by its depth and its middle. */
static void put_row(FILE *out, const char *key, const graph *shown, uint32_t index)
{
    flame_row row = graph_row(shown, index);
    double middle = (double)row.x + (double)row.width / 2;

    if (index)
        fprintf(out, "&%s=%u_%.17g", key, row.depth, middle / (double)graph_row(shown, 0).width);
}

/* The result is the caller's to free, and NULL without memory. */
static char *fragment_of(const explorer *self)
{
    const graph *shown = &self->graphs[self->is_reversed];
    char *fragment = NULL;
    size_t len;
    FILE *out = open_memstream(&fragment, &len);

    if (!out)
        return NULL;
    fprintf(out, "root=%s", self->is_icicle ? "top" : "bottom");
    put_text(out, "search", self->scene.search);
    fputs(self->scene.matches_case ? "&case=1" : "", out);
    if (self->shows_table) {
        fputs("&view=table", out);
        put_text(out, "function", list_choice(&self->table.panes[PANE_FUNCTIONS]).name);
    } else {
        fputs(self->is_reversed ? "&reversed=1" : "", out);
        put_row(out, "zoom", shown, shown->zoomed);
        put_row(out, "at", shown, shown->selected);
    }
    fclose(out);
    return fragment;
}

/* Makes an empty file, so that no other is replaced. Returns 0 or an errno. */
static int claim_name(char *path, size_t size)
{
    for (unsigned number = 1;; number++) {
        snprintf(path, size, "flame-%u.html", number);
        int file = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
        if (file >= 0)
            return close(file) == 0 ? 0 : errno;
        if (errno != EEXIST)
            return errno;
    }
}

static const char *describe_filters(const scene *shown, words *texts)
{
    const char *all = "";

    for (size_t i = 0; i < shown->filter_count; i++) {
        const char *title = shown->filters[i].title;
        all = words_keep(texts, all, " · ", i ? strlen(" · ") : 0);
        all = words_keep(texts, all, title, strlen(title));
    }
    return all;
}

void explorer_save_page(explorer *self)
{
    const flame_tree *tree;
    char path[32];
    int obstacle = claim_name(path, sizeof path);

    if (obstacle) {
        error_printf(&self->message, FLAME_ERR_IO, "cannot write %s: %s", path,
                     ERRNO_TEXT(obstacle));
        return;
    }
    explorer_announce_work(self);
    words options = scene_options(&self->scene);
    char *fragment = fragment_of(self);
    words_add_pair(&options, "fragment", fragment ? fragment : "");
    if (self->scene.filter_count)
        words_add_pair(&options, "subtitle", describe_filters(&self->scene, &options));
    scene_tree(&self->scene, &tree, NULL);
    if (flame_emit_file(tree, NULL, options.items, path, &self->message) == FLAME_OK)
        error_printf(&self->message, FLAME_ERR_ARGUMENT, "Saved %s", path);
    else
        unlink(path);
    free(fragment);
    words_free(&options);
}
