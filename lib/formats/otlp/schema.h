/* The field numbers of OpenTelemetry's profiles, as they are from release 1.10 on. */
#ifndef FLM_OTLP_SCHEMA_H
#define FLM_OTLP_SCHEMA_H

enum { DATA_RESOURCES = 1, DATA_DICTIONARY = 2 };
enum { RESOURCES_RESOURCE = 1, RESOURCES_SCOPES = 2 };
enum { RESOURCE_ATTRIBUTES = 1 };
enum { SCOPES_SCOPE = 1, SCOPES_PROFILES = 2 };
enum { SCOPE_NAME = 1, SCOPE_ATTRIBUTES = 3 };

/* The dictionary's tables. Entry 0 of each stands for none. */
enum { MAPPINGS = 1, LOCATIONS, FUNCTIONS, LINKS, STRINGS, ATTRIBUTES, STACKS, TABLES };

enum {
    PROFILE_TYPE = 1,
    PROFILE_SAMPLES = 2,
    PROFILE_START = 3,
    PROFILE_DURATION = 4,
    PROFILE_PERIOD_TYPE = 5,
    PROFILE_PERIOD = 6,
    PROFILE_ATTRIBUTES = 11,
};
enum { TYPE_NAME = 1, TYPE_UNIT, TYPE_FIELDS };
enum {
    SAMPLE_STACK = 1,
    SAMPLE_ATTRIBUTES,
    SAMPLE_LINK,
    SAMPLE_VALUES,
    SAMPLE_TIMES,
    SAMPLE_FIELDS
};
enum { OLD_SAMPLE_VALUES = 2, OLD_SAMPLE_ATTRIBUTES, OLD_SAMPLE_LINK }; /* in 1.8 and 1.9 */
enum { STACK_LOCATIONS = 1 };
enum { LOCATION_MAPPING = 1, LOCATION_ADDRESS, LOCATION_LINES, LOCATION_ATTRIBUTES };
enum { LINE_FUNCTION = 1, LINE_NUMBER, LINE_COLUMN, LINE_FIELDS };
enum {
    FUNCTION_NAME = 1,
    FUNCTION_SYSTEM_NAME,
    FUNCTION_FILE,
    FUNCTION_START_LINE,
    FUNCTION_FIELDS
};
enum { MAPPING_START = 1, MAPPING_LIMIT, MAPPING_OFFSET, MAPPING_FILE, MAPPING_ATTRIBUTES };
enum { LINK_TRACE = 1, LINK_SPAN };

/* A resource's attribute has its key as text in field 1, or as an index in field 3. */
enum { ATTRIBUTE_KEY = 1, ATTRIBUTE_VALUE, ATTRIBUTE_UNIT, PAIR_KEY_INDEX = 3 };
enum { VALUE_TEXT = 1, VALUE_BOOL, VALUE_INTEGER, VALUE_REAL, VALUE_ARRAY, VALUE_STRING_INDEX = 8 };
enum { ARRAY_VALUES = 1 };

#define FRAME_TYPE_KEY "profile.frame.type"
#define BUILD_ID_KEY "process.executable.build_id.gnu"

#define OWN_SCOPE "libflame"

/* Attributes of our own, for what the schema has no field for. These are integers. */
#define OWN_PREFIX "libflame."
#define KIND_KEY OWN_PREFIX "kind"         /* of a location */
#define FLAGS_KEY OWN_PREFIX "flags"       /* of a location, or of a profile's metric */
#define DECIMALS_KEY OWN_PREFIX "decimals" /* of a profile */
#define RUN_KEY OWN_PREFIX "run"
#define DURATION_KEY OWN_PREFIX "duration" /* of a sample that is a span, in nanoseconds */

/* Of a profile whose samples count time from another start than 1970, such as the machine's. */
#define TIME_SHIFT_KEY OWN_PREFIX "time_shift" /* what was added to make them Unix times */
#define TIMES_KEY                                                                                  \
    OWN_PREFIX "times" /* if that is unknown: text, with the step to each value's time */

/* Of the scope, ahead of a key of the tree's metadata. */
#define META_PREFIX OWN_PREFIX "meta."

#define TRACE_KEY "trace_id"
#define SPAN_KEY "span_id"
enum { TRACE_BYTES = 16, SPAN_BYTES = 8 };

#endif
