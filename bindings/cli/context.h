/* The library's built-ins, with the plug-ins that the command adds to them. */
#ifndef CLI_CONTEXT_H
#define CLI_CONTEXT_H

#include "console.h"

/* Free `*out` whatever the outcome. */
exit_status make_context(console *con, flame_context **out);

#endif
