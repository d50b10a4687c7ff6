#include "units/units.h"

#include "primitives/str.h"

static const struct {
    unit_info unit;
    const char *other_spellings;
} known_units[] = {
    {{"nanoseconds", DIMENSION_TIME, 1}, "ns nsec nsecs nanosecond"},
    {{"microseconds", DIMENSION_TIME, 1000}, "us usec usecs microsecond \xC2\xB5s \xCE\xBCs"},
    {{"milliseconds", DIMENSION_TIME, 1000000}, "ms msec msecs millisecond"},
    {{"seconds", DIMENSION_TIME, 1000000000}, "s sec secs second"},
    {{"minutes", DIMENSION_TIME, 60000000000}, "min minute"},
    {{"hours", DIMENSION_TIME, 3600000000000}, "hour"},
    {{"bytes", DIMENSION_BYTES, 1}, "B byte"},
    /* As in pprof, a kilobyte is 1,024 bytes. */
    {{"kilobytes", DIMENSION_BYTES, 1 << 10}, "kB KB kb KiB kilobyte"},
    {{"megabytes", DIMENSION_BYTES, 1 << 20}, "MB mb MiB megabyte"},
    {{"gigabytes", DIMENSION_BYTES, 1 << 30}, "GB gb GiB gigabyte"},
    {{"count", DIMENSION_OTHER, 1}, "samples none"},
};

unit_info flm_unit(const char *spelling)
{
    for (size_t i = 0; i < COUNT_OF(known_units); i++) {
        bool matches = strcmp(spelling, known_units[i].unit.name) == 0;
        flame_str rest = flm_str(known_units[i].other_spellings);
        for (flame_str other; !matches && flm_str_split(&rest, ' ', &other);)
            matches = flm_str_is(other, spelling);
        if (matches)
            return known_units[i].unit;
    }
    return (unit_info){spelling, DIMENSION_OTHER, 1};
}

const char *flm_unit_common(const char *a, const char *b)
{
    if (strcmp(a, b) == 0)
        return a;
    unit_info first = flm_unit(a);
    unit_info second = flm_unit(b);
    if (first.dimension != second.dimension)
        return NULL;
    if (first.dimension == DIMENSION_OTHER)
        return strcmp(first.name, second.name) == 0 ? first.name : NULL;
    return first.factor < second.factor ? first.name : second.name;
}
