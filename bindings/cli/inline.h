/* --inline, which runs other programs and so is a transform of the command, not of the library. */
#ifndef CLI_INLINE_H
#define CLI_INLINE_H

#include <libflame/flame.h>

extern const flame_plugin inline_transform;

#endif
