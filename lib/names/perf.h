/* How perf's frames, roots and events are named, be they read from text or from a recording. */
#ifndef FLM_NAMES_PERF_H
#define FLM_NAMES_PERF_H

#include "names/tidy.h"

#include <libflame/samples.h>

#define EVENT_FILTER_OPTION                                                                        \
    STRING_OPTION("event-filter", NULL, "Read the samples of this event, not of the first")

#define KEEP_ADDRESSES_OPTION                                                                      \
    BOOL_OPTION("keep-addresses", "Keep each frame's address, for the formats that store one")

#define PERF_NAMING_OPTIONS                                                                        \
    BOOL_OPTION("pid", "Keep processes apart, by their ids"),                                      \
        BOOL_OPTION("tid", "Keep threads apart, by their ids"),                                    \
        BOOL_OPTION("kernel", "Mark kernel frames with _[k]"),                                     \
        BOOL_OPTION("jit", "Mark JIT-compiled frames with _[j]"),                                  \
        BOOL_OPTION("all", "Mark both kernel and JIT-compiled frames"),                            \
        BOOL_OPTION("addrs", "Name frames that have no symbol by their addresses"),                \
        KEEP_ADDRESSES_OPTION,                                                                     \
        BOOL_OPTION("srcline",                                                                     \
                    "Add each frame's file and line to its name; perf script needs -F +srcline")

#define PERF_OPTIONS                                                                               \
    PERF_NAMING_OPTIONS, EVENT_FILTER_OPTION,                                                      \
        LIST_OPTION("skip-after", "Drop the callers of the function of this name"),                \
        TIDY_RUST_OPTION

typedef struct perf_naming {
    const flame_args *args;
    flame_tree *tree;
    bool pid, tid, mark_kernel, mark_jit, names_addresses, keeps_addresses, source_lines;
    bool skips_callers;
    byte_buffer scratch;
} perf_naming;

perf_naming flm_perf_naming(const flame_args *args, flame_tree *tree);
void flm_perf_naming_free(perf_naming *naming);

/* ---- Frames ---- */

/* As perf script prints it: "address symbol+0xoffset (module)". */
typedef struct perf_frame {
    flame_str address, symbol, module;
    bool has_symbol; /* which may still be empty */
    bool is_inlined;
} perf_frame;

/* Gives the frame and how to spell it. `*is_symbol` tells whether its name is yet to be tidied.
 * They last until the next call. */
flame_status flm_perf_describe(perf_naming *naming, const perf_frame *printed, flame_frame *frame,
                               spelling *how, bool *is_symbol);

/* For "srcline": turns a frame into "function:place". */
flame_status flm_perf_add_place(perf_naming *naming, flame_str place, flame_frame_id *frame);

/* For "skip-after": cuts a stack, leaf first, at the innermost such function. False if it has none.
 */
bool flm_perf_skip_callers(const perf_naming *naming, frame_list *stack);

/* ---- Threads ---- */

/* What is absent is empty. */
typedef struct perf_thread {
    flame_str comm, pid, tid, cpu;
} perf_thread;

/* The root is "comm", "comm-pid", "comm-pid/tid", or FLAME_NONE. */
flame_status flm_perf_intern_root(perf_naming *naming, const perf_thread *thread,
                                  flame_frame_id *out);

flame_status flm_perf_intern_labels(flame_tree *tree, const perf_thread *thread, flame_str process,
                                    flame_labels_id *out);

/* Whether a leading L in its symbols opens the name of a class. */
bool flm_perf_is_jvm(const perf_thread *thread);

/* ---- Events ---- */

/* Whether a unit of counters, such as "cpu_atom", is that of one kind of core. */
bool flm_perf_is_kind_of_core(flame_str unit);

/* Whether two events are equal, or the parts of one on the kinds of core of a hybrid processor. */
bool flm_perf_same_event(flame_str a, flame_str b);

/* Whether "event-filter" asks for an event. */
bool flm_perf_event_passes(flame_str event, flame_str filter);

enum { MAX_EVENT_BYTES = 256 };

/* The metric for an event's periods, whose name is put in `name`. */
flame_metric flm_perf_metric(flame_str event, char name[MAX_EVENT_BYTES]);

#endif
