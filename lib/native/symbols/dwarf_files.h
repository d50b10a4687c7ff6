/* A module's DWARF. Its large sections are fetched a unit or a text at a time. */
#ifndef FLM_NATIVE_DWARF_FILES_H
#define FLM_NATIVE_DWARF_FILES_H

#include "symbols/modules.h"

typedef struct dwarf_files {
    Dwarf *dwarf, *supplement;
    elf_file *file, *supplement_file;
    bool has_package;
    int package;             /* the descriptor of a copy of the .dwp file */
    VECTOR(char *) children; /* of the scopes that were searched */
    id_map first_children;   /* by the address of a scope, an index of those */
} dwarf_files;

/* ---- dwarf_files.c ---- */

/* `out->dwarf` is NULL if there is none to read. Close it whatever the outcome. */
flame_status flm_dwarf_open(module_set *set, code_module *module, dwarf_files *out);
void flm_dwarf_close(const flame_context *ctx, dwarf_files *files);

/* These must come before a look into an entry's unit, or at the lines of a unit's root. */
bool flm_fetch_unit(const dwarf_files *files, Dwarf_Die *entry);
bool flm_fetch_lines(const dwarf_files *files, Dwarf_Die *root);

/* NULL for a missing attribute, or an empty text. */
const char *flm_fetch_text(const dwarf_files *files, Dwarf_Attribute *attribute);

/* ---- dwarf_split.c ---- */

/* The root that has a unit's entries: its own, or one in a .dwo file. False if that is missing. */
bool flm_full_unit(module_set *set, code_module *module, dwarf_files *files, Dwarf_Die *root,
                   Dwarf_Die *out);

/* ---- dwarf_names.c ---- */

/* An attribute of the entry, or of the declaration that it completes. */
const char *flm_entry_text(const dwarf_files *files, Dwarf_Die *entry, unsigned name);
uint32_t flm_entry_number(const dwarf_files *files, Dwarf_Die *entry, unsigned name);

/* A function's name with the namespaces, classes and functions around it, or NULL. */
flame_status flm_qualified_name(module_set *set, dwarf_files *files, Dwarf_Die *entry,
                                const char **out);

#endif
