/** The recorder: collecting stacks inside a signal handler. */
#ifndef LIBFLAME_RECORDER_H
#define LIBFLAME_RECORDER_H

#include <libflame/tree.h>

FLAME_BEGIN_DECLS

/** A fixed block of memory that counts raw stacks until they are drained into a tree. */
typedef struct flame_recorder flame_recorder;

FLAME_END_DECLS

#endif
