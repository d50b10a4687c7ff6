/* The names of functions in DWARF. g++ gives one of internal linkage no mangled name. */
#include "symbols/dwarf_files.h"

#include <dwarf.h>
#include <inttypes.h>

enum {
    MOST_REFERENCES = 16, /* in a row, as in libdw */
    DEEPEST_SCOPE = 64,
    LONGEST_NAME = 4096,
};

/* Moves to the entry that this one is an instance or the definition of. */
static bool follow(const dwarf_files *files, Dwarf_Die *entry)
{
    Dwarf_Attribute link;
    Dwarf_Die target;
    if (!dwarf_attr(entry, DW_AT_abstract_origin, &link) &&
        !dwarf_attr(entry, DW_AT_specification, &link))
        return false;
    /* Older releases of libdw look for this in the wrong file. GNU's form is the same. */
    if (link.form == DW_FORM_ref_sup4)
        link.form = DW_FORM_GNU_ref_alt;
    if (!dwarf_formref_die(&link, &target) ||
        (target.cu != entry->cu && !flm_fetch_unit(files, &target)))
        return false;
    *entry = target;
    return true;
}

static Dwarf_Attribute *find_attribute(const dwarf_files *files, Dwarf_Die entry, unsigned name,
                                       Dwarf_Attribute *room)
{
    for (int i = 0; i < MOST_REFERENCES; i++) {
        if (dwarf_attr(&entry, name, room))
            return room;
        if (!follow(files, &entry))
            break;
    }
    return NULL;
}

const char *flm_entry_text(const dwarf_files *files, Dwarf_Die *entry, unsigned name)
{
    Dwarf_Attribute room;
    return flm_fetch_text(files, find_attribute(files, *entry, name, &room));
}

uint32_t flm_entry_number(const dwarf_files *files, Dwarf_Die *entry, unsigned name)
{
    Dwarf_Attribute room;
    Dwarf_Word value;
    if (dwarf_formudata(find_attribute(files, *entry, name, &room), &value) != 0)
        return 0;
    return (uint32_t)value;
}

/* ---- Scopes ---- */

typedef struct scope_path {
    Dwarf_Die entries[DEEPEST_SCOPE]; /* outermost first, without the entry itself */
    size_t count;
} scope_path;

/* A namespace such as std has thousands, so they are listed once. The list ends with NULL. */
static flame_status list_children(const flame_context *ctx, dwarf_files *files, Dwarf_Die *parent,
                                  uint32_t *first)
{
    *first = flm_map_get(&files->first_children, (uintptr_t)parent->addr);
    if (*first != FLAME_NONE)
        return FLAME_OK;
    *first = (uint32_t)files->children.count;
    Dwarf_Die child;
    for (int end = dwarf_child(parent, &child); !end; end = dwarf_siblingof(&child, &child))
        TRY(VECTOR_PUSH(ctx, &files->children, child.addr));
    TRY(VECTOR_PUSH(ctx, &files->children, NULL));
    return flm_map_put(ctx, &files->first_children, (uintptr_t)parent->addr, *first);
}

/* An entry has no link to its parent, but lies between that and the parent's next sibling. */
static flame_status find_path(const flame_context *ctx, dwarf_files *files, Dwarf_Die *entry,
                              scope_path *path)
{
    Dwarf_Die at;
    bool has_root = dwarf_diecu(entry, &at, NULL, NULL);
    for (path->count = 0; has_root && path->count < DEEPEST_SCOPE; path->count++) {
        uint32_t index;
        TRY(list_children(ctx, files, &at, &index));
        char **child = &files->children.items[index];
        if (!*child)
            break;
        while (child[1] && child[1] <= (char *)entry->addr)
            child++;
        if (*child == entry->addr)
            return FLAME_OK;
        at = (Dwarf_Die){.addr = *child, .cu = entry->cu};
        path->entries[path->count] = at;
    }
    path->count = 0;
    return FLAME_OK;
}

static bool is_class(int tag)
{
    return tag == DW_TAG_structure_type || tag == DW_TAG_class_type || tag == DW_TAG_union_type;
}

static bool is_unnamed_class(Dwarf_Die *entry)
{
    return is_class(dwarf_tag(entry)) && !dwarf_hasattr(entry, DW_AT_name);
}

/* Which of its function's unnamed classes this is, counted from 1 through all its blocks. */
static uint32_t ordinal_of(scope_path *path, size_t index)
{
    Dwarf_Die open[DEEPEST_SCOPE], owner, target = path->entries[index];
    while (index > 0 && dwarf_tag(&path->entries[index - 1]) == DW_TAG_lexical_block)
        index--;
    if (index > 0)
        owner = path->entries[index - 1];
    else
        dwarf_diecu(&target, &owner, NULL, NULL);
    uint32_t ordinal = 1;
    size_t depth = dwarf_child(&owner, &open[0]) == 0;
    while (depth && open[depth - 1].addr != target.addr) {
        Dwarf_Die at = open[depth - 1];
        ordinal += is_unnamed_class(&at);
        if (dwarf_siblingof(&at, &open[depth - 1]) != 0)
            depth--;
        if (dwarf_tag(&at) == DW_TAG_lexical_block && depth < DEEPEST_SCOPE)
            depth += dwarf_child(&at, &open[depth]) == 0;
    }
    return ordinal;
}

/* It is put together from its end. */
typedef struct long_name {
    char text[LONGEST_NAME];
    size_t start;
} long_name;

static void prepend(long_name *name, const char *scope)
{
    flame_str separator = name->start < LONGEST_NAME ? STR("::") : STR("");
    size_t len = strlen(scope);
    if (len + separator.len > name->start)
        return;
    name->start -= len + separator.len;
    memcpy(mempcpy(name->text + name->start, scope, len), separator.data, separator.len);
}

static void prepend_scope(const dwarf_files *files, scope_path *path, size_t index, long_name *name)
{
    Dwarf_Die *scope = &path->entries[index];
    const char *own = flm_entry_text(files, scope, DW_AT_name);
    int tag = dwarf_tag(scope);
    if (tag == DW_TAG_namespace) {
        prepend(name, own ? own : "(anonymous namespace)");
    } else if (is_class(tag) && own) {
        prepend(name, own);
    } else if (is_class(tag)) {
        char text[sizeof "{unnamed type#4294967295}"];
        flame_str member = {name->text + name->start, LONGEST_NAME - name->start};
        snprintf(text, sizeof text, "{%s#%" PRIu32 "}",
                 flm_str_starts(member, "operator()") ? "lambda" : "unnamed type",
                 ordinal_of(path, index));
        prepend(name, text);
    }
}

static Dwarf_Die declaration_of(const dwarf_files *files, Dwarf_Die entry)
{
    for (int i = 0; i < MOST_REFERENCES && follow(files, &entry); i++)
        continue;
    return entry;
}

/* Prepends a function's name and scopes. If it is local to another, it is then set to that. */
static flame_status prepend_function(const flame_context *ctx, dwarf_files *files,
                                     Dwarf_Die *function, long_name *name, bool *is_local)
{
    const char *own = flm_entry_text(files, function, DW_AT_name);
    *is_local = false;
    if (!own)
        return FLAME_OK;
    prepend(name, own);
    Dwarf_Die declaration = declaration_of(files, *function);
    scope_path path;
    TRY(find_path(ctx, files, &declaration, &path));
    for (size_t i = path.count; i-- > 0 && !*is_local;) {
        *function = path.entries[i];
        *is_local = dwarf_tag(function) == DW_TAG_subprogram;
        prepend_scope(files, &path, i, name);
    }
    return FLAME_OK;
}

flame_status flm_qualified_name(module_set *set, dwarf_files *files, Dwarf_Die *entry,
                                const char **out)
{
    uint64_t key = (uintptr_t)declaration_of(files, *entry).addr;
    if (!flm_modules_kept(set, &set->qualified, key)) {
        long_name name = {.start = LONGEST_NAME};
        Dwarf_Die function = *entry;
        bool is_local = true;
        for (int i = 0; i < DEEPEST_SCOPE && is_local; i++)
            TRY(prepend_function(set->ctx, files, &function, &name, &is_local));
        TRY(flm_modules_keep(set, &set->qualified, key,
                             (flame_str){name.text + name.start, LONGEST_NAME - name.start}));
    }
    const char *kept = flm_modules_kept(set, &set->qualified, key);
    *out = *kept ? kept : NULL;
    return FLAME_OK;
}
