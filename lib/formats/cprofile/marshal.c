#include "formats/cprofile/marshal.h"

#include <math.h>

enum { SHARED_FLAG = 0x80, LONG_DIGIT_BITS = 15 };

static flame_status take(marshal_reader *self, size_t len, flame_str *out)
{
    *out = STR("");
    if (len > self->bytes.len - self->offset)
        return flm_input_fail_at(self->in, (input_place){.offset = self->bytes.len},
                                 FLAME_ERR_FORMAT,
                                 "this is no whole file of cProfile's: it is cut short");
    *out = (flame_str){self->bytes.data + self->offset, len};
    self->offset += len;
    return FLAME_OK;
}

static flame_status take_integer(marshal_reader *self, size_t len, uint64_t *out)
{
    flame_str bytes;
    *out = 0;
    TRY(take(self, len, &bytes));
    while (bytes.len)
        *out = *out << 8 | (uint8_t)bytes.data[--bytes.len];
    return FLAME_OK;
}

static flame_status take_long(marshal_reader *self, double *out)
{
    uint64_t size;
    TRY(take_integer(self, sizeof(int32_t), &size));
    double unit = (int32_t)size < 0 ? -1 : 1;
    for (uint64_t left = flm_magnitude((int32_t)size); left > 0; left--) {
        uint64_t digit;
        TRY(take_integer(self, sizeof(uint16_t), &digit));
        *out += unit * (double)digit;
        unit = ldexp(unit, LONG_DIGIT_BITS);
    }
    return FLAME_OK;
}

static flame_status take_repeat(marshal_reader *self, marshal_value *out)
{
    uint64_t slot;
    TRY(take_integer(self, sizeof(int32_t), &slot));
    if (slot >= self->shared.count)
        return flm_marshal_unexpected(self, out, "a reference to an earlier value");
    size_t offset = out->offset;
    *out = self->shared.items[slot];
    out->offset = offset;
    out->is_repeat = true;
    return FLAME_OK;
}

static flame_status take_content(marshal_reader *self, char code, marshal_value *out)
{
    uint64_t bits;
    bool is_short = code == 'z' || code == 'Z' || code == ')';
    size_t length_bytes = is_short ? 1 : sizeof(int32_t);
    switch (code) {
    case '0':
        out->type = MARSHAL_END;
        return FLAME_OK;
    case 'N':
    case 'T':
    case 'F':
        out->type = MARSHAL_CONSTANT;
        return FLAME_OK;
    case '{':
        out->type = MARSHAL_DICTIONARY;
        return FLAME_OK;
    case 'i':
        out->type = MARSHAL_NUMBER;
        TRY(take_integer(self, sizeof(int32_t), &bits));
        out->number = (int32_t)bits;
        return FLAME_OK;
    case 'l':
        out->type = MARSHAL_NUMBER;
        return take_long(self, &out->number);
    case 'g':
        out->type = MARSHAL_NUMBER;
        TRY(take_integer(self, sizeof bits, &bits));
        memcpy(&out->number, &bits, sizeof bits);
        return FLAME_OK;
    case '(':
    case ')':
        out->type = MARSHAL_TUPLE;
        TRY(take_integer(self, length_bytes, &bits));
        out->length = (uint32_t)bits;
        return FLAME_OK;
    case 'a':
    case 'A':
    case 's':
    case 't':
    case 'u':
    case 'z':
    case 'Z':
        out->type = MARSHAL_TEXT;
        TRY(take_integer(self, length_bytes, &bits));
        return take(self, (size_t)bits, &out->text);
    case 'r':
        return take_repeat(self, out);
    case 'c': /* a code object, which that module uses as a name */
        return flm_input_fail_at(self->in, (input_place){.offset = out->offset + 1},
                                 FLAME_ERR_FORMAT,
                                 "this file is of \"python -m profile\", which keeps no times by "
                                 "caller; record with \"python -m cProfile\"");
    default:
        return flm_marshal_unexpected(self, out, "a number, string, tuple or dictionary");
    }
}

flame_status flm_marshal_next(marshal_reader *self, marshal_value *out)
{
    *out = (marshal_value){.offset = self->offset, .slot = FLAME_NONE, .meaning = FLAME_NONE};
    uint64_t code;
    TRY(flm_input_work(self->in, 1));
    TRY(take_integer(self, 1, &code));
    TRY(take_content(self, (char)(code % SHARED_FLAG), out));
    if (code < SHARED_FLAG || out->is_repeat)
        return FLAME_OK;
    out->slot = (uint32_t)self->shared.count;
    return VECTOR_PUSH(self->in->ctx, &self->shared, *out);
}

flame_status flm_marshal_expect(marshal_reader *self, marshal_type type, const char *what,
                                marshal_value *out)
{
    TRY(flm_marshal_next(self, out));
    return out->type == type ? FLAME_OK : flm_marshal_unexpected(self, out, what);
}

flame_status flm_marshal_unexpected(const marshal_reader *self, const marshal_value *value,
                                    const char *what)
{
    flm_input_fail_at(self->in, (input_place){.offset = value->offset + 1}, FLAME_ERR_FORMAT,
                      "this is no whole file of cProfile's: expected %s", what);
    return FLAME_ERR_FORMAT;
}

void flm_marshal_remember(marshal_reader *self, const marshal_value *value, uint32_t meaning)
{
    if (value->slot != FLAME_NONE)
        self->shared.items[value->slot].meaning = meaning;
}
