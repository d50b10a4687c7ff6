/* Decoding the symbols of C++, Rust, D and OCaml. */
#include "names/tidy.h"
#include "primitives/words.h"
#include "symbols/modules.h"

#define HAVE_DECL_BASENAME 1 /* or libiberty declares its own */
#include <libiberty/demangle.h>
#include <setjmp.h>
#include <stdlib.h>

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

typedef enum { NOT_MANGLED, CPP_OR_RUST, DLANG, OCAML } scheme;

static scheme scheme_of(const char *symbol)
{
    if (strncmp(symbol, "caml", 4) == 0)
        return symbol[4] >= 'A' && symbol[4] <= 'Z' ? OCAML : NOT_MANGLED;
    if (symbol[0] != '_')
        return NOT_MANGLED;
    if (symbol[1] == 'D' && (flm_is_digit(symbol[2]) || strcmp(symbol, "_Dmain") == 0))
        return DLANG;
    return symbol[1] == 'Z' || symbol[1] == 'R' ? CPP_OR_RUST : NOT_MANGLED;
}

/* macOS puts another underscore before each. */
static const char *without_prefix(const char *symbol)
{
    return symbol + (strncmp(symbol, "__", 2) == 0);
}

bool flm_is_mangled(const char *symbol)
{
    return scheme_of(without_prefix(symbol)) != NOT_MANGLED;
}

static bool decode_cpp_or_rust(const char *symbol, decoding *self)
{
    /* Rust's first scheme is also valid C++, so it is tried first. */
    if (rust_demangle_callback(symbol, DMGL_NO_OPTS, append, self)) {
        /* libiberty stops decoding at a letter outside ASCII. */
        if (flm_str_contains((flame_str){self->text, self->len}, "$u"))
            self->len = flm_decode_rust_escapes(self->text, self->len);
        return true;
    }
    self->len = 0;
    return cplus_demangle_v3_callback(symbol, DMGL_NO_OPTS, append, self);
}

/* This decoder cannot be stopped, and each back-reference, a "Q", can multiply its work. */
static bool decode_dlang(const char *symbol, decoding *self)
{
    enum { MOST_REFERENCES = 28, LONGEST_SYMBOL = 2048 };
    size_t references = 0, len = 0;
    for (; symbol[len]; len++)
        references += symbol[len] == 'Q';
    if (references > MOST_REFERENCES || len > LONGEST_SYMBOL)
        return false;
    char *decoded = dlang_demangle(symbol, DMGL_DLANG);
    flame_str name = flm_without_arguments(flm_str(decoded));
    self->len = name.len <= LONGEST_NAME ? name.len : 0;
    memcpy(self->text, name.data, self->len);
    free(decoded);
    return self->len > 0;
}

/* "camlKiln__bake$27_87" is "Kiln.bake'_87". */
static bool decode_ocaml(const char *symbol, decoding *self)
{
    for (const char *at = symbol + strlen("caml"); *at; at++) {
        char character = *at;
        if (at[0] == '_' && at[1] == '_') {
            character = '.';
            at++;
        } else if (at[0] == '$' && at[1] >= '2' && flm_is_hex(at[1]) && flm_is_hex(at[2])) {
            character = (char)flm_hex_value((flame_str){at + 1, 2});
            at += 2;
        }
        append(&character, 1, self);
    }
    return true;
}

static bool decode(const char *symbol, decoding *self)
{
    if (setjmp(self->too_long))
        return false;
    self->len = 0;
    switch (scheme_of(symbol)) {
    case DLANG:
        return decode_dlang(symbol, self);
    case OCAML:
        return decode_ocaml(symbol, self);
    default:
        return decode_cpp_or_rust(symbol, self);
    }
}

flame_status flm_demangle(module_set *set, const char *symbol, const char **out)
{
    *out = symbol;
    if (!flm_is_mangled(symbol))
        return FLAME_OK;
    const char *mangled = without_prefix(symbol);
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
