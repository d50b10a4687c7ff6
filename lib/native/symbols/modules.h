/*
 * Modules: the binaries, kernels and JIT compilers' maps that addresses lie in.
 *
 * A recording names hundreds and has samples in a few, so each part of a module is loaded when an
 * address first needs it: the file, then its symbols, then its debug information, unit by unit.
 * An "offset" is one in the module's file, or the address itself where there is no file.
 */
#ifndef FLM_NATIVE_MODULES_H
#define FLM_NATIVE_MODULES_H

#include "primitives/arena.h"
#include "primitives/id_map.h"
#include "primitives/str.h"
#include "symbols/elf_file.h"
#include "symbols/ranges.h"

#include <elfutils/libdw.h>
#include <pthread.h>

#define KERNEL_NAME "[kernel.kallsyms]"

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

/* What tells one build from another where there is no build id. */
typedef struct file_version {
    uint64_t inode, size, modified;
} file_version;

typedef struct file_segment {
    uint64_t offset, address, size;
} file_segment;

/* Why a module's debug information, or a part of it, cannot be read. */
typedef enum {
    INFO_IS_WHOLE,
    INFO_STAYS_COMPRESSED,
    INFO_IS_IN_PACKAGE,
    INFO_LACKS_SPLIT_FILE,
    INFO_LACKS_SUPPLEMENT,
    INFO_HAS_CHANGED,
    INFO_PROBLEMS
} info_problem;

typedef struct code_module {
    module_kind kind;
    const char *path;
    char build_id[BUILD_ID_SIZE];
    bool has_left_path; /* which may lead to another file by now */
    bool is_looked_for, has_other_build;
    bool has_tried_functions, has_tried_info, has_tried_frames;
    file_version version; /* or zeros */
    struct {
        int32_t pid; /* or 0 */
        uint64_t start, end, inode;
    } holder; /* the latest process to map it */

    elf_file *image, *debug; /* either or both may be NULL */
    elf_file *mini_debug;
    VECTOR(file_segment) segments;
    symbol_table table;
    struct jit_files *jit;     /* for MODULE_JIT; or NULL */
    struct go_table *go_table; /* NULL unless Go built it */
    range_table functions;     /* by call-frame information */
    bool is_without_v8;        /* as runtimes/node has found */

    struct debug_info *info;
    info_problem info_problem;
    Dwarf_CFI *frames[2]; /* .eh_frame and .debug_frame */

    struct {
        uint64_t all, without_rule;
    } strays;         /* stacks whose unwinding was lost here */
    id_map places[2]; /* for unwind/sites.c */
    struct {
        double stacks, leaves; /* the weight of those that had an address without a symbol */
        bool has_names, is_in_stack;
        struct code_module *next_in_stack;
    } unnamed;
} code_module;

typedef struct listed_file {
    char build_id[BUILD_ID_SIZE];
    const char *path;
} listed_file;

typedef enum {
    FETCH_ANSWERED,
    FETCH_FAILED,
    FETCH_HAS_NO_SERVER,
    FETCH_HAS_NO_LIBRARY
} fetch_outcome;

enum { MOST_RESCUED_FILES = 16 };

/* Unlinked files that were opened before the turn of their mappings came. */
typedef struct rescued_files {
    pthread_mutex_t lock;
    struct rescued_file {
        elf_file *file; /* or NULL */
        int32_t pid;
        uint64_t start, inode;
    } items[MOST_RESCUED_FILES];
    size_t next;
} rescued_files;

typedef struct module_set {
    const flame_context *ctx;
    arena texts;
    const char *symfs, *kallsyms;
    VECTOR(const char *) folders;
    VECTOR(listed_file) listed_files; /* below those folders */
    bool has_listed_folders;
    bool opens_files, is_live, fetches;
    fetch_outcome last_fetch;
    open_files open_files;
    rescued_files rescued;
    size_t open_packages; /* of split DWARF */

    VECTOR(code_module *) modules;
    id_map by_identity;
    id_map recorded_ids; /* by the hash of a path, an index of `texts_by_index` */
    id_map demangled;    /* the same, by the address of a symbol */
    id_map qualified;    /* the same, by the address of a declaration in DWARF */
    VECTOR(const char *) texts_by_index;
    code_module nowhere;

    struct {
        symbol_table table;
        const char *anchor; /* a symbol, and where the recorded kernel had it */
        uint64_t anchor_address, shift;
        bool is_this_release;
    } kernel;

    struct {
        code_module *in_stack, *at_leaf; /* of the stack that has not been weighed yet */
        double total;                    /* the weight of all stacks */
    } unnamed;
    flame_error remark;
    flame_error jit_remark; /* on a JIT compiler's file that was not read whole; or empty */
    uint64_t made_at;       /* in nanoseconds since 1970 */
} module_set;

/* Takes the options of files. Free it whatever the outcome. */
flame_status flm_modules_init(module_set *set, const flame_context *ctx, const flame_args *args);
void flm_modules_free(module_set *set);

/* Notes the build id of a path, for the mappings that come without one. */
flame_status flm_modules_expect(module_set *set, flame_str path, flame_str build_id);
const char *flm_modules_expected(const module_set *set, flame_str path);

/* Finds or adds a module. `identity` tells apart the files that had one path in turn. */
flame_status flm_module(module_set *set, module_kind kind, flame_str path, flame_str build_id,
                        uint64_t identity, code_module **out);

/* Keeps a text under a key of one of the set's maps, and gets it back, or NULL. */
flame_status flm_modules_keep(module_set *set, id_map *map, uint64_t key, flame_str text);
const char *flm_modules_kept(const module_set *set, const id_map *map, uint64_t key);

/* ---- files.c ---- */

/* Looks for the module's file and debug file, once. */
flame_status flm_module_open(module_set *set, code_module *module);

/* Takes hold of a file that a running process has, before that ends. */
void flm_module_secure(module_set *set, code_module *module);

/* The file that holds a module's DWARF, if any does. */
static inline elf_file *flm_dwarf_file(const code_module *module)
{
    return flm_has_dwarf(module->debug) ? module->debug : module->image;
}

/* The debug information that a module shares with others. The id may be empty. */
flame_status flm_find_supplement(module_set *set, const code_module *module, const char *link,
                                 const char *build_id, elf_file **out);

/* The `nth` place where a .dwo or .dwp file may be, or "". False past the last. */
bool flm_split_file_path(const module_set *set, const code_module *module, const char *folder,
                         const char *name, size_t nth, char path[PATH_MAX]);

/* A file's path in perf's cache. False if there is none. */
bool flm_cached_path(const char *build_id, const char *file, char *path, size_t size);
bool flm_is_running_kernel(const char *build_id);

/* ---- mapped.c ---- */

/* Opens a mapping's file if it has lost its path, as its process may end while other symbols are
 * being read. This alone may be called from any thread. */
struct mapped_file;
void flm_rescue_file(module_set *set, const struct mapped_file *mapping);

/* ---- segments.c ---- */

flame_status flm_load_segments(module_set *set, code_module *module);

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

/* The symbols that Fedora and its like leave in a stripped file, or NULL. */
elf_file *flm_open_mini_debug(elf_file *image);

/* Where the function of a place starts, as an address of its file; or 0 if nothing tells. */
flame_status flm_function_start(module_set *set, code_place place, uint64_t *start);

/* Whether it begins as the symbols of C++, Rust, D or OCaml do. */
bool flm_is_mangled(const char *symbol);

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

/* Notes an address of the current stack that had no symbol. */
void flm_count_unnamed(module_set *set, code_module *module, bool is_leaf);

/* Ends the current stack. */
void flm_weigh_unnamed(module_set *set, int64_t weight);

/* Which modules lacked symbols or inlined calls, or NULL. `counted` says what the weights are. */
const char *flm_unnamed_remark(module_set *set, const char *counted);

#endif
