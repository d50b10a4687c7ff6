/* To and from the bytes behind base64 and gzip, which a fuzzer cannot mutate its way through. */
#ifndef TEST_FUZZ_PACKING_H
#define TEST_FUZZ_PACKING_H

#include <libflame/base.h>

/* Each result's `data` is to be released with free(). */
flame_str
fuzz_copy(flame_str bytes); /* with no NUL after it, which would hide a read past the end */
flame_str fuzz_inflated(flame_str bytes);
flame_str fuzz_payload_of(flame_str page);     /* still compressed */
flame_str fuzz_page_around(flame_str payload); /* the least that is detected as a page */

#endif
