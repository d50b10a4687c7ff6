/**
 * libflame: build, read, merge, compare and draw flame graphs.
 *
 * These rules hold for every function unless it says otherwise.
 *
 * - Arguments come in the order handle, inputs, outputs, error. `ctx`, `opts` and `err` may be
 *   NULL; any other NULL gives FLAME_ERR_ARGUMENT. Freeing NULL does nothing.
 * - Inputs are copied. A handle that comes back through `out` is the caller's to free.
 * - A failed call leaves handles as they were and sets handle outputs to NULL.
 * - A call never writes through a const handle, so threads may share one until it is changed.
 *   A call that takes a handle without const needs it to itself.
 * - Nothing aborts, prints, reads the locale or starts a thread that "threads" did not ask for.
 * - A struct that opens with `size` only ever grows at its end. Set `size` to its sizeof and
 *   zero the rest: zero is always the default.
 * - A callback returns 0 to go on. Anything else ends the call with FLAME_ERR_CALLBACK.
 * - Enumerations gain values and are never renumbered.
 */
#ifndef LIBFLAME_FLAME_H
#define LIBFLAME_FLAME_H

#include <libflame/base.h>
#include <libflame/emit.h>
#include <libflame/ops.h>
#include <libflame/plugin.h>
#include <libflame/read.h>
#include <libflame/recorder.h>
#include <libflame/table.h>
#include <libflame/tree.h>
#include <libflame/view.h>

#endif
