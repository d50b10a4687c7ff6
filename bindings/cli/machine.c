#include "machine.h"

#include "console.h"

#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

long machine_cores(void)
{
#ifdef CPU_COUNT
    cpu_set_t allowed;

    if (sched_getaffinity(0, sizeof allowed, &allowed) == 0)
        return CPU_COUNT(&allowed);
#endif
    return sysconf(_SC_NPROCESSORS_ONLN);
}

long machine_columns(int descriptor)
{
    const char *wanted = environment("COLUMNS");
    long columns = wanted ? strtol(wanted, NULL, 10) : 0;
    struct winsize size;

    if (columns > 0)
        return columns;
    return ioctl(descriptor, TIOCGWINSZ, &size) == 0 ? size.ws_col : 0;
}

bool machine_allows_colour(void)
{
    const char *terminal = environment("TERM");

    return !environment("NO_COLOR") && !(terminal && strcmp(terminal, "dumb") == 0);
}
