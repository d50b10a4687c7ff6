#include "context.h"

#include "optional.h"
#include "perf_data.h"

exit_status make_context(console *con, flame_context **out)
{
    flame_error err;

    if (flame_context_new(NULL, NULL, out) != FLAME_OK)
        return console_fail(con, EXIT_FAILED, "out of memory");
    PROCEED(console_outcome(con, optional_register(*out, &err), &err));
    return console_outcome(con, perf_data_register(*out, &err), &err);
}
