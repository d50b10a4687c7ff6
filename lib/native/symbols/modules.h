/*
 * Modules: the binaries, kernels and JIT compilers' maps that addresses lie in.
 *
 * A recording names hundreds and has samples in a few, so each part of a module is loaded when an
 * address first needs it: the file, then its symbols, then its debug information, unit by unit.
 * An "offset" is one in the module's file, or the address itself where there is no file.
 */
#ifndef FLM_NATIVE_MODULES_H
#define FLM_NATIVE_MODULES_H

#include "common/arena.h"
#include "common/id_map.h"
#include "common/str.h"
#include "symbols/ranges.h"

#include <elfutils/libdw.h>
#include <stdio.h>

#define KERNEL_NAME "[kernel.kallsyms]"

enum { BUILD_ID_BYTES = 20, BUILD_ID_SIZE = 2 * BUILD_ID_BYTES + 1 };

typedef enum {
    MODULE_FILE,
    MODULE_VDSO,
    MODULE_KERNEL, /* or one of its modules */
    MODULE_JIT,
    MODULE_FUNCTION, /* one function, which is named like it, as a BPF program is */
    MODULE_NO_CODE,
} module_kind;

typedef struct table_symbol {
    const char *name;
    uint8_t binding;
    bool has_size;
} table_symbol;

typedef struct symbol_table {
    VECTOR(table_symbol) symbols;
    range_table ranges;
    bool is_loaded;
} symbol_table;

typedef struct code_module {
    module_kind kind;
    const char *path;
    const char *live_path; /* where a running process has the file, or NULL */
    char build_id[BUILD_ID_SIZE];

    bool is_looked_for, has_other_build;
    Elf *image, *debug; /* either or both may be NULL */
    void *image_copy;
    size_t image_size;
    symbol_table table;
    uint64_t bytes_read; /* of a JIT compiler's map */

    struct debug_info *info;
    bool has_tried_info, has_tried_frames;
    Dwarf_CFI *frames[2]; /* .eh_frame and .debug_frame */

    id_map places[2]; /* for perf/places.c */
    struct {
        uint64_t stacks, leaves, last_stack; /* that had an address without a symbol */
        bool has_names;
    } unnamed;
} code_module;

typedef struct module_set {
    const flame_context *ctx;
    arena texts;
    const char *symfs, *kallsyms;
    VECTOR(const char *) folders;
    bool opens_files, is_live;

    VECTOR(code_module *) modules;
    id_map by_identity;
    id_map recorded_ids; /* by the hash of a path, an index of `texts_by_index` */
    id_map demangled;    /* the same, by the address of a symbol */
    VECTOR(const char *) texts_by_index;
    code_module nowhere;

    struct {
        symbol_table table;
        const char *anchor; /* a symbol, and where the recorded kernel had it */
        uint64_t anchor_address, shift;
        bool is_this_release;
    } kernel;

    uint64_t stacks; /* that were looked up */
    flame_error remark;
} module_set;

/* Takes the options of files. Free it whatever the outcome. */
flame_status flm_modules_init(module_set *set, const flame_context *ctx, const flame_args *args);
void flm_modules_free(module_set *set);

/* Notes the build id of a path, for the mappings that come without one. */
flame_status flm_modules_expect(module_set *set, flame_str path, flame_str build_id);
const char *flm_modules_expected(const module_set *set, flame_str path);

/* Finds or adds a module. `inode` tells apart the files that had one path in turn. */
flame_status flm_module(module_set *set, module_kind kind, flame_str path, flame_str build_id,
                        uint64_t inode, code_module **out);

/* Keeps a text under a key of one of the set's maps, and gets it back, or NULL. */
flame_status flm_modules_keep(module_set *set, id_map *map, uint64_t key, flame_str text);
const char *flm_modules_kept(const module_set *set, const id_map *map, uint64_t key);

/* ---- files.c ---- */

void flm_build_id_text(const void *bytes, size_t len, char text[BUILD_ID_SIZE]);

/* NULL unless `path` is a regular file that can be read. */
FILE *flm_open_regular(const char *path);

/* Looks for the module's file and debug file, once. */
flame_status flm_module_open(module_set *set, code_module *module);

/* The file of shared debug information that a debug file names, or NULL. */
Elf *flm_open_supplement(const module_set *set, const code_module *module, Dwarf *dwarf,
                         bool *is_needed);

/* A file's path in perf's cache. False if there is none. */
bool flm_cached_path(const char *build_id, const char *file, char *path, size_t size);
bool flm_is_running_kernel(const char *build_id);

Elf_Scn *flm_find_section(Elf *elf, const char *name);

/* The address that the file's own tables have for an offset. False if it is in no segment. */
bool flm_module_address(const code_module *module, uint64_t offset, uint64_t *address);

/* The offset of what is loaded `distance` bytes from the module's start. */
uint64_t flm_module_offset(const code_module *module, uint64_t distance);

/* ---- Symbols ---- */

typedef struct code_place {
    code_module *module;
    uint64_t offset;
    bool is_return; /* the instruction that matters is the call before it */
} code_place;

/* The symbol of a place, still mangled, or NULL. */
flame_status flm_place_symbol(module_set *set, code_place place, const char **name);

flame_status flm_add_symbol(module_set *set, symbol_table *table, table_symbol named,
                            uint64_t start, uint64_t end);
flame_status flm_index_symbols(module_set *set, symbol_table *table);
flame_status flm_load_elf_symbols(module_set *set, code_module *module);
flame_status flm_load_kernel_symbols(module_set *set);
flame_status flm_load_jit_symbols(module_set *set, code_module *module);

/* `symbol` must last as long as the set, and so does the result. It has no argument list. */
flame_status flm_demangle(module_set *set, const char *symbol, const char **out);

/* ---- debug_info.c ---- */

typedef struct source_call {
    const char *name;          /* mangled; NULL where the symbol says it better */
    const char *folder, *file; /* NULL if unknown; the folder is for a relative file */
    uint32_t line, start_line;
} source_call;
typedef VECTOR(source_call) call_list;

/* The inlined calls at an offset, innermost first, and last the function itself; or none. */
flame_status flm_module_calls(module_set *set, code_module *module, uint64_t offset,
                              bool wants_lines, call_list *out);

/* NULL if the module has no debug information. */
flame_status flm_module_dwarf(module_set *set, code_module *module, Dwarf **out);
void flm_debug_info_free(const flame_context *ctx, struct debug_info *info);

/* ---- unnamed.c ---- */

/* Counts an address of the current stack that had no symbol. A stack begins with `stacks++`. */
void flm_count_unnamed(module_set *set, code_module *module, bool is_leaf);

/* Which modules lacked symbols, or NULL. `counted` says what `stacks` counts. */
const char *flm_unnamed_remark(module_set *set, const char *counted);

#endif
