/* Call trees exported as CSV, one frame a row, with commas, semicolons or tabs between cells. */
#ifndef FLM_TEXT_CSV_TREE_H
#define FLM_TEXT_CSV_TREE_H

#include <libflame/plugin.h>

#include <stdbool.h>

/* A column that may hold a row's own weight. */
typedef struct csv_weight {
    const char *heading;
    const char *metric, *unit;
} csv_weight;

/* The headings by which a profiler's columns are found, in either case. */
typedef struct csv_tree_format {
    const char *name;  /* of several words */
    const char *level; /* NULL where the name's indentation tells the depth */
    const char *module;
    const csv_weight *weights; /* the first that is there counts */
    size_t weight_count;
    bool groups_digits; /* numbers have thousands separators */
    bool qualifies;     /* names are module`function */
} csv_tree_format;

/* The hooks of a plug-in whose `user` points at its csv_tree_format. */
int32_t flm_probe_csv_tree(void *user, const void *head, size_t len);
flame_status flm_read_csv_tree(void *user, const flame_args *args, flame_input *in,
                               flame_tree *into, flame_error *err);

#endif
