#include "names/java.h"

#include "primitives/words.h"

void flm_tidy_java_class(byte_buffer *text, size_t start)
{
    static const char *const addresses[] = {"+0x", "/0x", ".0x"};
    static const char *const numbered[] = {"Accessor", "$Proxy"};
    flame_str name = flm_str_from(flm_buffer_str(text), start), rest;
    size_t lambda = flm_str_find(name, "$$Lambda");
    name.len = lambda == NOT_FOUND ? name.len : lambda + strlen("$$Lambda");
    for (size_t i = 0; i < COUNT_OF(addresses); i++)
        name.len = flm_min_size(name.len, flm_str_find(name, addresses[i]));
    flm_take_digits(&name, "/");
    for (size_t i = 0; i < COUNT_OF(numbered); i++) {
        rest = name;
        if (flm_take_digits(&rest, numbered[i]).len && (i || flm_str_contains(rest, "/Generated")))
            name.len = rest.len + strlen(numbered[i]);
    }
    text->count = start + name.len;
    for (size_t at = start; at < text->count; at++)
        text->items[at] = (char)(text->items[at] == '/' ? '.' : text->items[at]);
}
