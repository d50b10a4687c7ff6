/* Writing gzip. Reading it is a layer of io/stream.h. */
#ifndef FLM_IO_GZIP_H
#define FLM_IO_GZIP_H

#include "common/macros.h"

#include <libflame/emit.h>

typedef struct deflater deflater;

flame_status flm_deflater_new(const flame_context *ctx, int level, deflater **out,
                              flame_error *err);
void flm_deflater_free(deflater *self);

/* Compresses `bytes`, passing on whatever is ready; after the last bytes, all the rest. */
flame_status flm_deflate(deflater *self, flame_str bytes, bool is_last, flame_write_fn write,
                         void *user);

#endif
