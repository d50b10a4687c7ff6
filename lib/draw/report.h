/* What the text reports share: their heading, cells and names, as plain text or Markdown. */
#ifndef FLM_DRAW_REPORT_H
#define FLM_DRAW_REPORT_H

#include "check/check.h"
#include "draw/human.h"
#include "io/output.h"
#include "view/places.h"

/* For a report that lists functions, and takes no other options of a view's. */
#define REPORT_OPTIONS                                                                             \
    METRIC_OPTION, NORMALIZE_OPTION, RUN_TEST_OPTIONS,                                             \
        INT_OPTION("rows", "25", "0..", "Most functions to list; 0 lists them all")

#define COLUMNS_OPTION                                                                             \
    INT_OPTION("columns", "0", "0..65535",                                                         \
               "Width to fit, in characters; 0 keeps all names whole (default: only long "         \
               "templates are shortened)")

#define FUNCTION_OPTION                                                                            \
    STRING_OPTION("function", NULL, "List the functions that match this regular expression")

/* The `prepare` hook of a report that has FUNCTION_OPTION. */
flame_status flm_prepare_function(void *user, const flame_context *ctx, const flame_args *args,
                                  uint64_t *needs, flame_error *err);

enum { SHARE_COLUMNS = 7 };

/* What changes while a report is written. */
typedef struct report_text {
    size_t column;
    bool owes_blank;     /* in prose; it may become a line break */
    size_t longest_name; /* or 0 */
    place_names places;
    id_map shown; /* from a cut name to the frame that has it */
    uint32_t numbered;
    byte_buffer qualified, elided, cut;
} report_text;

typedef struct report {
    flame_output *out;
    bool markdown;
    size_t columns;       /* or 0 */
    bool keeps_templates; /* however long they make a name */
    bool is_narrow;       /* so only the main figures are given */
    report_text *text;
    flame_view *view;
    flame_table *table; /* NULL if it is not needed */
    const flame_tree *tree;
    const tree_metric *metric;
    bool is_diff, tested;
    bool by_share;            /* "before" is scaled to the total of "after" */
    double runs, base_runs;   /* at least 1 */
    double whole;             /* the weight that is 100% */
    double scale, base_scale; /* from stored weights to comparable ones, of one run */
    size_t weight_columns;
} report;

/* Both kinds of report are written by such a function, which these two call. */
typedef flame_status (*report_fn)(const report *page, const flame_args *args, flame_error *err);

/* A report on functions: its view leaves nothing out, and it has a table. */
flame_status flm_report_functions(report page, const flame_args *args, report_fn write,
                                  flame_error *err);

/* A report on the rows of a view. It has a table if the view is of a diff. */
flame_status flm_report_rows(report page, const flame_args *args, view_request request,
                             report_fn write, flame_error *err);

/* As that, for a report that stays open. Set `tree` and `text`, which is all zero, and close it
 * even if this fails. */
flame_status flm_report_open(report *page, const flame_args *args, view_request request,
                             flame_error *err);
void flm_report_close(report *page);

/* Sets the width of lines; 0 for no limit. */
void flm_report_fit(report *page, size_t columns);

/* The value of "rows". */
size_t flm_report_limit(const flame_args *args);

/* Writes the title, if there is one, whether the stacks are inferred, and the totals. */
void flm_report_heading(const report *page);
void flm_report_totals(const report *page); /* without the end of the line */

/* Writes a line if flm_report_weight() will scale the "before" side. */
void flm_report_scaling_note(const report *page);

/* Writes one right-aligned cell. */
void flm_report_cell(const report *page, const char *text, size_t columns);

/* Writes a weight that is already scaled, unless the report is narrow. */
void flm_report_weight_cell(const report *page, double weight);

/* Writes the cells of a weight: it and its share, or for a diff both sides and the change. */
void flm_report_weight(const report *page, int64_t weight, int64_t base_weight, bool with_change);
void flm_report_weight_titles(const report *page, const char *what);

/* The cells of a function's self and total weight. */
void flm_report_function_titles(const report *page);
void flm_report_function_cells(const report *page, const flame_function *function);

/* Whether to show how a frame changed: always, unless runs were tested and it is not significant.
 */
bool flm_report_shows_change(const report *page, flame_frame_id frame);

/* The two sides of a diff's weight, as flm_human_growth() words them. */
number_text flm_report_growth(const report *page, int64_t weight, int64_t base_weight);

/* Says how many of `count` functions a limit left out, if any. */
void flm_report_rest(const report *page, size_t count, size_t limit);

/* ---- report_text.c ---- */

/* Writes the report's own text: as it is, or as prose that wraps at its blanks. */
void flm_report_put(const report *page, const char *text);
PRINTF_LIKE(2, 3)
void flm_report_say(const report *page, const char *format, ...);

/* Writes any text so that it stays text, and fits the line. */
void flm_report_text(const report *page, flame_str text);

/* Writes a frame's name and mark, cut to fit the line; "all" for the root. */
void flm_report_name(const report *page, flame_frame_id frame);

/* `name` without templates and the like, if it has any and is wider than `room`. It lasts until the
 * next name is written. */
flame_str flm_report_without_templates(const report *page, flame_str name, size_t room);

/* With the place of an anonymous function. It lasts until the next name is asked for or written. */
flame_str flm_report_full_name(const report *page, flame_frame_id id);

void flm_report_text_free(report_text *text);

/* ---- findings.c: the outcome of the regression check, in words ---- */

/* The first line of the Markdown. */
void flm_report_verdict(const report *page);

/* A line on the total of a run, if that changed significantly. */
void flm_report_total(const report *page);

/* What goes under the table: where the weight went, what only moved, and what could not be seen. */
void flm_report_findings(const report *page, size_t limit);

/* How what was tested of a function changed, as flm_human_growth() words it. */
number_text flm_finding_growth(const report *page, const finding *found);

#endif
