/* The mappings of one process. */
#ifndef FLM_NATIVE_SPACE_H
#define FLM_NATIVE_SPACE_H

#include "symbols/naming.h"

typedef struct mapped_range {
    uint64_t start, end, offset;
    code_module *module;
} mapped_range;

typedef struct address_space {
    VECTOR(mapped_range) mappings; /* in order, and none overlap */
    uint32_t version;              /* for the owner, to tell that they have changed */
} address_space;

/* A mapping as the kernel describes it. */
typedef struct mapped_file {
    uint64_t start, end, offset, inode;
    flame_str path, build_id;
    int32_t pid; /* 0 if there is no process */
    bool is_code;
} mapped_file;

/* These replace what they overlap. */
flame_status flm_space_insert(const flame_context *ctx, address_space *space, mapped_range added);
flame_status flm_space_map(module_set *modules, address_space *space, const mapped_file *file);

/* Adds the running kernel, as the upper half of all addresses. */
flame_status flm_space_map_kernel(module_set *modules, address_space *space);

/* Adds the code that a live process has mapped. FLAME_ERR_IO leaves the cause in errno. */
flame_status flm_space_read(module_set *modules, address_space *space, int32_t pid);

/* Where an address is in no mapping, the module is `modules->nowhere`. */
code_place flm_space_find(module_set *modules, const address_space *space, uint64_t address);

/* The last number after `key` in a live thread's status file, or 0. */
int32_t flm_status_number(int32_t tid, const char *key);

#endif
