/* Looking for a file in several places. files.c has the order of those. */
#ifndef FLM_NATIVE_SEARCH_H
#define FLM_NATIVE_SEARCH_H

#include "symbols/modules.h"

typedef enum { WANTS_CODE, WANTS_SYMBOLS, WANTS_DWARF } search_goal;

/* Of several files, the first that is the right one. */
typedef struct search {
    module_set *set;
    search_goal goal;
    const char *build_id;        /* or empty */
    const GElf_Word *checksum;   /* of the whole file, or NULL */
    const file_version *version; /* or NULL */
    bool is_on_any_thread;       /* so what it finds joins no pool */
    elf_file *found;
    bool met_other_build;
} search;

/* ---- search.c ---- */

/* Takes a file, which may be NULL, and closes it if it is not the one. */
void flm_consider(search *self, elf_file *file);

PRINTF_LIKE(2, 3)
void flm_try_path(search *self, const char *format, ...);

/* Any file below a "debug-dir" that has the build id. */
flame_status flm_try_folders(search *self);

/* ---- mapped.c ---- */

/* The very file that a running process has mapped, whatever has become of its path. */
void flm_try_mapped_file(search *self, const code_module *module);

/* ---- loaded.c ---- */

/* What a process has loaded of a file whose start is mapped at `base`, or NULL. */
elf_file *flm_loaded_image(int32_t tid, uint64_t base);

/* ---- debuginfod.c ---- */

/* Does nothing without the option "debuginfod". */
void flm_try_servers(search *self, const code_module *module);

#endif
