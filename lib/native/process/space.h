/* The mappings of one process. */
#ifndef FLM_NATIVE_SPACE_H
#define FLM_NATIVE_SPACE_H

#include "process/maps.h"
#include "symbols/naming.h"

typedef struct mapped_range {
    uint64_t start, end, offset;
    code_module *module;
} mapped_range;

typedef struct address_space {
    VECTOR(mapped_range) mappings; /* in order, and none overlap */
    const code_module *program;    /* the first file to be mapped, or NULL */
    code_module *jit;              /* for its own code that has no file, or NULL */
    uint32_t version;              /* for the owner, to tell that they have changed */
} address_space;

/* These replace what they overlap. */
flame_status flm_space_insert(const flame_context *ctx, address_space *space, mapped_range added);
flame_status flm_space_map(module_set *modules, address_space *space, const mapped_file *file);

/* Adds the running kernel, as the upper half of all addresses. */
flame_status flm_space_map_kernel(module_set *modules, address_space *space);

/* Adds the code that a live process has mapped. FLAME_ERR_IO leaves the cause in errno. */
flame_status flm_space_read(module_set *modules, address_space *space, int32_t pid);

/* Where an address is in no mapping, the module is `modules->nowhere`. */
code_place flm_space_find(module_set *modules, const address_space *space, uint64_t address);

#endif
