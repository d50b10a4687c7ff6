/* The field numbers of pprof's profile.proto, and of what we add to it (see docs/pprof.md). */
#ifndef FLM_PPROF_SCHEMA_H
#define FLM_PPROF_SCHEMA_H

#include "primitives/macros.h"

enum {
    PROFILE_SAMPLE_TYPE = 1,
    PROFILE_SAMPLE = 2,
    PROFILE_MAPPING = 3,
    PROFILE_LOCATION = 4,
    PROFILE_FUNCTION = 5,
    PROFILE_STRING = 6,
    PROFILE_DROP_FRAMES = 7,
    PROFILE_KEEP_FRAMES = 8,
    PROFILE_TIME = 9,
    PROFILE_DURATION = 10,
    PROFILE_PERIOD_TYPE = 11,
    PROFILE_PERIOD = 12,
    PROFILE_COMMENT = 13,
    PROFILE_DEFAULT_TYPE = 14,
    PROFILE_DOC_URL = 15,
    PROFILE_FIELDS,
};
enum { VALUE_TYPE_NAME = 1, VALUE_TYPE_UNIT = 2, VALUE_TYPE_FIELDS };
enum { SAMPLE_LOCATION = 1, SAMPLE_VALUE = 2, SAMPLE_LABEL = 3 };
enum { LABEL_KEY = 1, LABEL_TEXT = 2, LABEL_NUMBER = 3, LABEL_UNIT = 4, LABEL_FIELDS };

/* Mappings, locations and functions all have this field. */
enum { ENTRY_ID = 1 };
enum {
    MAPPING_START = 2,
    MAPPING_LIMIT = 3,
    MAPPING_OFFSET = 4,
    MAPPING_FILE = 5,
    MAPPING_BUILD_ID = 6,
    MAPPING_HAS_FUNCTIONS = 7,
    MAPPING_FIELDS,
};
enum { LOCATION_MAPPING = 2, LOCATION_ADDRESS = 3, LOCATION_LINE = 4 };
enum { LINE_FUNCTION = 1, LINE_NUMBER = 2, LINE_COLUMN = 3, LINE_FIELDS };
enum {
    FUNCTION_NAME = 2,
    FUNCTION_SYSTEM_NAME = 3,
    FUNCTION_FILE = 4,
    FUNCTION_START_LINE = 5,
    FUNCTION_FIELDS,
};

/* Our own fields, which other programs pass over. */
enum {
    PROFILE_EXTRAS = 2017,
    SAMPLE_NEW_CALLS = 2017,
    SAMPLE_TIME = 2018, /* with its sign bit flipped, so that 0 is none */
    SAMPLE_DURATION = 2019,
    LOCATION_KIND = 2017,
    LOCATION_FLAGS = 2018,
};
enum {
    EXTRAS_VERSION = 1,
    EXTRAS_METRIC = 2,
    EXTRAS_FACT = 3,
    EXTRAS_TIME_ORDERED = 4,
    EXTRAS_SAMPLE_TIMES = 5,
    EXTRAS_DEFAULT_TYPE = 6,
};
enum {
    EXTRA_METRIC_NAME = 1,
    EXTRA_METRIC_UNIT = 2,
    EXTRA_METRIC_DECIMALS = 3,
    EXTRA_METRIC_FLAGS = 4,
    EXTRA_METRIC_RUN = 5,
    EXTRA_METRIC_SCALE = 6,
    EXTRA_METRIC_FIELDS,
};
enum { FACT_KEY = 1, FACT_VALUE = 2, FACT_FIELDS };

/* Metadata: the place that the default metric had among the sample types, if not the first. */
#define DEFAULT_PLACE_KEY "default-sample-index"

/* The place of a metric among the sample types. */
static inline size_t flm_pprof_place_of(size_t metric, size_t default_place)
{
    return metric == 0 ? default_place : metric - (metric <= default_place);
}

/* Rises only with a change that an older reader would misread. */
enum { CURRENT_EXTRAS_VERSION = 1 };

#endif
