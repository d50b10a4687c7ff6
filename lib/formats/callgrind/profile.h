/* A file of callgrind's while it is read: a header, then each function's costs and calls. */
#ifndef FLM_CALLGRIND_PROFILE_H
#define FLM_CALLGRIND_PROFILE_H

#include "names/tidy.h"
#include "reader_tools/call_graph.h"

/* "(7) text" gives a name a number, and "(7)" then stands for it. Each kind counts by itself. */
typedef enum { OBJECT_NAMES, FILE_NAMES, FUNCTION_NAMES, NAME_KINDS } name_kind;

typedef enum { BY_UNKNOWN, BY_CALLGRIND, BY_XDEBUG } profile_creator;

typedef struct function_place {
    string_id object, file, name;
} function_place;

typedef struct known_function {
    function_place place;
    uint32_t start_line;        /* or 0 */
    uint64_t records, calls_to; /* how many lines "fn=" and "calls=" it has */
} known_function;

typedef struct callgrind_profile {
    flame_input *in;
    call_graph graph; /* of the parts since the events or the thread last changed */
    name_tidier tidier;

    heap heap; /* of `strings` */
    string_pool strings;
    id_map numbered[NAME_KINDS];
    id_map function_ids;
    VECTOR(known_function) functions; /* as the graph numbers them */

    /* From the header. */
    profile_creator creator;
    string_id events, pid, thread;
    id_map event_units;                  /* from an event's name to its unit, both as strings */
    int64_t factors[MOST_GRAPH_METRICS]; /* from the costs of an event to its metric's weights */
    size_t position_count, line_position;

    /* Where the reading is. */
    function_place here;
    function_place callee; /* its object and file are FLAME_NONE if they are the caller's */
    uint32_t function;     /* or FLAME_NONE */
    uint32_t call;         /* that the next costs are of, or FLAME_NONE */
    int64_t line;
    int64_t part_cost; /* of the first event, since the last "totals:" */
    bool is_summed_up; /* the part has had the line that its creator ends it with */
} callgrind_profile;

static inline flame_str flm_callgrind_string(const callgrind_profile *self, string_id id)
{
    return (flame_str){self->strings.entries[id].data, self->strings.entries[id].len};
}

static inline flame_status flm_callgrind_intern(callgrind_profile *self, flame_str text,
                                                string_id *out)
{
    return flm_strings_intern(&self->strings, &self->heap, text, out);
}

/* ---- functions.c ---- */

/* Reads a name or its number. */
flame_status flm_callgrind_name(callgrind_profile *self, name_kind kind, flame_str text,
                                string_id *out);

flame_status flm_callgrind_function(callgrind_profile *self, function_place place, uint32_t *out);

/* Adds the graph's stacks to the tree, and starts another graph. */
flame_status flm_callgrind_flush(callgrind_profile *self);

/* ---- header.c ---- */

/* Reads a line of the form "key: value". */
flame_status flm_callgrind_header(callgrind_profile *self, flame_str key, flame_str value);

#endif
