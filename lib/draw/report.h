/* What the text reports share: their heading, cells and names, as plain text or Markdown. */
#ifndef FLM_DRAW_REPORT_H
#define FLM_DRAW_REPORT_H

#include "draw/human.h"
#include "io/output.h"
#include "view/table.h"

/* For a report that lists functions, and takes no other options of a view's. */
#define REPORT_OPTIONS                                                                             \
    METRIC_OPTION, NORMALIZE_OPTION, RUN_TEST_OPTIONS,                                             \
        INT_OPTION("rows", "25", "0..", "Most functions to list; 0 lists them all")

enum { SHARE_COLUMNS = 7 };

typedef struct report {
    flame_output *out;
    bool markdown;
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

/* The value of "rows". */
size_t flm_report_limit(const flame_args *args);

/* Writes the title, if there is one, and the totals. */
void flm_report_heading(const report *page);

/* Writes a line if flm_report_weight() will scale the "before" side. */
void flm_report_scaling_note(const report *page);

/* Writes one right-aligned cell. */
void flm_report_cell(const report *page, const char *text, size_t columns);

/* Writes the cells of a weight: it and its share, or for a diff both sides and the change. */
void flm_report_weight(const report *page, int64_t weight, int64_t base_weight, bool with_change);
void flm_report_weight_titles(const report *page, const char *what);

/* Whether to show how a frame changed: always, unless runs were tested and it is not significant.
 */
bool flm_report_shows_change(const report *page, flame_frame_id frame);

/* The two sides of a diff's weight, as flm_human_growth() words them. */
number_text flm_report_growth(const report *page, int64_t weight, int64_t base_weight);

/* Writes a frame's name and mark; "all" for the root. */
void flm_report_name(const report *page, flame_frame_id frame);

/* Says how many of `count` functions a limit left out, if any. */
void flm_report_rest(const report *page, size_t count, size_t limit);

#endif
