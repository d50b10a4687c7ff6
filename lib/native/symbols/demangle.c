/* Decoding the symbols of C++ and Rust. */
#include "symbols/modules.h"

#define HAVE_DECL_BASENAME 1 /* or libiberty declares its own */
#include <libiberty/demangle.h>
#include <setjmp.h>

/* Back-references let a short symbol stand for a text of any length. */
enum { LONGEST_NAME = 16 * 1024 };

typedef struct decoding {
    char text[LONGEST_NAME];
    size_t len;
    jmp_buf too_long; /* these decoders have no other way to stop, and hold nothing to free */
} decoding;

static void append(const char *piece, size_t len, void *user)
{
    decoding *self = user;
    if (len > LONGEST_NAME - self->len)
        longjmp(self->too_long, 1);
    memcpy(self->text + self->len, piece, len);
    self->len += len;
}

static bool decode(const char *symbol, decoding *self)
{
    if (setjmp(self->too_long))
        return false;
    /* Rust's first scheme is also valid C++, so it is tried first. */
    self->len = 0;
    if (rust_demangle_callback(symbol, DMGL_NO_OPTS, append, self))
        return true;
    self->len = 0;
    return cplus_demangle_v3_callback(symbol, DMGL_NO_OPTS, append, self);
}

flame_status flm_demangle(module_set *set, const char *symbol, const char **out)
{
    *out = symbol;
    const char *mangled = symbol + (strncmp(symbol, "__", 2) == 0); /* as macOS has them */
    if (mangled[0] != '_' || (mangled[1] != 'Z' && mangled[1] != 'R'))
        return FLAME_OK;
    if (!flm_modules_kept(set, &set->demangled, (uintptr_t)symbol)) {
        decoding *result = flm_alloc(set->ctx, 1, sizeof *result);
        if (!result)
            return FLAME_ERR_MEMORY;
        flame_status status = flm_modules_keep(
            set, &set->demangled, (uintptr_t)symbol,
            decode(mangled, result) ? (flame_str){result->text, result->len} : flm_str(symbol));
        flm_free(set->ctx, result, 1, sizeof *result);
        TRY(status);
    }
    *out = flm_modules_kept(set, &set->demangled, (uintptr_t)symbol);
    return FLAME_OK;
}
