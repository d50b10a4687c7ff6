/* Tidying symbols into the names of frames, in one way for every profiler. */
#ifndef FLM_NAMES_TIDY_H
#define FLM_NAMES_TIDY_H

#include "plugin/declare.h"
#include "primitives/memory.h"

#define TIDY_RUST_OPTION                                                                           \
    BOOL_OPTION("tidy-rust", "Decode Rust's $LT$ escapes and drop its ::h<hash> endings")
#define NO_MODULES_OPTION BOOL_OPTION("no-modules", "Name frames function, not module`function")

typedef struct name_tidier {
    flame_tree *tree;
    bool rust, no_modules;
    byte_buffer name;
} name_tidier;

/* What a format adds to the common rules. All of it may be zero. */
typedef struct spelling {
    flame_str qualifier; /* goes ahead of the name, with a backtick */
    flame_str suffix;    /* goes after it, untidied */
    bool jvm;            /* "Lshop/Cart;" is the class shop/Cart */
    bool unquoted;       /* quotes go */
} spelling;

name_tidier flm_tidier(const flame_args *args, flame_tree *tree);
void flm_tidier_free(name_tidier *tidier);

/* Interns `frame` with its name tidied. Of a name's parentheses, only a trailing argument list
 * goes. */
flame_status flm_tidier_intern(name_tidier *tidier, flame_frame frame, const spelling *how,
                               flame_frame_id *out);

typedef VECTOR(flame_frame_id) frame_list;

/* The same, but appends to a list that grows with `ctx`. Of "caller->callee", as JVM agents spell
 * inlining, it makes several frames, leaf first. */
flame_status flm_tidier_push(name_tidier *tidier, flame_frame frame, const spelling *how,
                             const flame_context *ctx, frame_list *out);

flame_str flm_without_arguments(flame_str name);

/* Decodes "$LT$", "$uf6$" and ".." in place. Returns the new length, which is never greater. */
size_t flm_decode_rust_escapes(char *text, size_t len);

/* Takes "+0x1f" off the end of `symbol`, and returns it. */
flame_str flm_take_offset(flame_str *symbol);

#endif
