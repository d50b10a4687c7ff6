/* The part of Python's marshal format that pstats files use. */
#ifndef FLM_CPROFILE_MARSHAL_H
#define FLM_CPROFILE_MARSHAL_H

#include "io/input.h"

typedef enum {
    MARSHAL_END, /* of a dictionary */
    MARSHAL_CONSTANT,
    MARSHAL_NUMBER,
    MARSHAL_TEXT,
    MARSHAL_TUPLE,
    MARSHAL_DICTIONARY,
} marshal_type;

/* The items of a tuple or dictionary follow it, unless it is a repeat. */
typedef struct marshal_value {
    marshal_type type;
    size_t offset;
    bool is_repeat; /* it refers to an earlier value, and is a copy of that */
    uint32_t slot;  /* in `shared`, or FLAME_NONE */
    double number;
    flame_str text;
    uint32_t length;  /* of a tuple */
    uint32_t meaning; /* as flm_marshal_remember() set it, or FLAME_NONE */
} marshal_value;

/* Set the first two fields, and free `shared` at the end. */
typedef struct marshal_reader {
    flame_input *in;
    flame_str bytes;
    size_t offset;
    VECTOR(marshal_value) shared; /* the values that later ones may refer to */
} marshal_reader;

flame_status flm_marshal_next(marshal_reader *self, marshal_value *out);

/* The same for a value that must be of one type. `what` names it for the message. */
flame_status flm_marshal_expect(marshal_reader *self, marshal_type type, const char *what,
                                marshal_value *out);

/* Fails the input because `value` is not `what`. */
flame_status flm_marshal_unexpected(const marshal_reader *self, const marshal_value *value,
                                    const char *what);

/* Notes what the caller made of a value, for its repeats. */
void flm_marshal_remember(marshal_reader *self, const marshal_value *value, uint32_t meaning);

#endif
