/**
 * libflame: build, read, merge, compare and draw flame graphs.
 *
 * These rules hold for every function unless it says otherwise.
 *
 * - Arguments come in the order handle, inputs, outputs, error. `ctx`, `opts` and `err` may be
 *   NULL. Any other NULL, an id or index out of range, or a bad `size` gives FLAME_ERR_ARGUMENT,
 *   which the functions do not repeat.
 * - A function that returns no status cannot fail. Given NULL, it does nothing, or returns 0, NULL
 *   or FLAME_NONE. A function without `err` has no more to say than flame_status_text() does.
 * - Inputs are copied. A handle that comes back through `out` is the caller's to free, with the
 *   `_free` function of its type. What comes back as const is borrowed.
 * - A failed call leaves handles as they were and sets handle outputs to NULL.
 * - A call never writes through a const handle, so threads may share one until it is changed.
 *   A call that takes a handle without const needs it to itself. Any thread may make any call.
 * - Nothing aborts, prints, reads the locale or starts a thread that "threads" did not ask for.
 * - A struct that opens with `size` only ever grows at its end. Set `size` to its sizeof and
 *   zero the rest: zero is always the default. One that a call fills needs its `size` too.
 * - A callback runs on the calling thread, and what it is passed is valid until it returns. It
 *   returns 0 to go on; anything else ends the call with FLAME_ERR_CALLBACK.
 * - Enumerations gain values and are never renumbered.
 */
#ifndef LIBFLAME_FLAME_H
#define LIBFLAME_FLAME_H

#include <libflame/base.h>
#include <libflame/canvas.h>
#include <libflame/emit.h>
#include <libflame/ops.h>
#include <libflame/plugin.h>
#include <libflame/read.h>
#include <libflame/recorder.h>
#include <libflame/samples.h>
#include <libflame/table.h>
#include <libflame/tree.h>
#include <libflame/view.h>

#endif
