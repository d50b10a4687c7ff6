/* Driving libxml2's SAX parser. */
#include "document.h"
#include "prolog.h"

#include <libxml/entities.h>
#include <libxml/globals.h>
#include <libxml/parser.h>

#if LIBXML_VERSION >= 21200
typedef const xmlError parser_error;
#else
typedef xmlError parser_error;
#endif

enum {
    MAX_EXPANSION_BYTES = 1024 * 1024,
    MAX_CHARACTER_BYTES = 4,
    /* The pointers that libxml2 gives for each attribute. */
    ATTRIBUTE_NAME = 0,
    ATTRIBUTE_PREFIX = 1,
    ATTRIBUTE_VALUE = 3,
    ATTRIBUTE_END = 4,
    ATTRIBUTE_STRIDE = 5,
};

typedef struct parser {
    const xml_document *doc;
    const xml_handler *handler;
    void *user;
    xmlParserCtxt *libxml;
    xml_prolog prolog;
    flame_status status;
    bool stopped, drained, root_closed, warned_of_controls;
    size_t depth;

    uint64_t max_token; /* "max-line" stands for it, as one line may hold a whole document */
    uint64_t token_bytes;

    xml_array text;
    size_t text_depth; /* 1 + the depth of the element whose text is wanted, or 0 */

    xmlDoc *entities;
    size_t expanded_bytes;
} parser;

/* Records an outcome. After a failure the input runs dry and events are ignored. */
static void settle(parser *p, flame_status status)
{
    if (status != FLAME_OK && !p->stopped) {
        p->status = status;
        p->stopped = true;
    }
}

/* Begins an event, and tells whether to handle it. */
static bool arrive(parser *p)
{
    if (p->stopped)
        return false;
    p->token_bytes = 0;
    if (p->libxml && p->libxml->input && p->libxml->input->line > 0)
        flame_input_set_line(p->doc->in, (uint64_t)p->libxml->input->line + p->prolog.banner_lines);
    return true;
}

/* The length of the character that XML allows at the start of `text`, or 0. */
static size_t character_length(flame_str text)
{
    unsigned char first = (unsigned char)text.data[0];
    if (first < 0x80)
        return first >= ' ' || flm_text_is_space(text.data[0]);
    int len = text.len < MAX_CHARACTER_BYTES ? (int)text.len : MAX_CHARACTER_BYTES;
    bool may_lead = first >= 0xC2 && first <= 0xF4;
    return may_lead && xmlGetUTF8Char((const xmlChar *)text.data, &len) >= 0x80 ? (size_t)len : 0;
}

/*
 * Other programs copy names into their SVG byte for byte, which need not give XML. Copies the
 * characters that start in the first `limit` bytes, taking a byte that is not UTF-8 as Latin-1.
 */
static size_t copy_repaired(parser *p, flame_str *rest, size_t limit, char *buffer, size_t capacity)
{
    const char *stop = rest->data + limit;
    size_t used = 0;
    while (rest->data < stop && capacity - used >= MAX_CHARACTER_BYTES) {
        unsigned char byte = (unsigned char)rest->data[0];
        size_t len = character_length(*rest);
        for (size_t i = 0; i < len; i++)
            buffer[used++] = rest->data[i];
        if (len == 0 && byte >= 0x80) {
            buffer[used++] = (char)(0xC0 | byte >> 6);
            buffer[used++] = (char)(0x80 | (byte & 0x3F));
        } else if (len == 0) {
            buffer[used++] = ' ';
            if (!p->warned_of_controls)
                settle(p, flm_warnf(p->doc->in, "control characters, which XML does not allow, "
                                                "were read as blanks"));
            p->warned_of_controls = true;
        }
        flm_text_skip(rest, len ? len : 1);
    }
    return used;
}

static int on_read(void *user, char *buffer, int room)
{
    parser *p = user;
    size_t capacity = (size_t)room;
    flame_str ahead = {0};
    if (p->token_bytes > p->max_token && !p->stopped)
        settle(p, flm_failf(p->doc->in, FLAME_ERR_LIMIT,
                            "a tag or text of more than %llu bytes; raise `max-line`",
                            (unsigned long long)p->max_token));
    if (!p->stopped)
        settle(p, flame_input_peek(p->doc->in, capacity + MAX_CHARACTER_BYTES, &ahead));
    p->drained = ahead.len == 0;
    if (p->stopped || p->drained)
        return 0;

    size_t len = ahead.len < capacity ? ahead.len : capacity;
    size_t taken = len;
    if (p->prolog.is_unicode && capacity >= MAX_CHARACTER_BYTES) {
        flame_str rest = ahead;
        len = copy_repaired(p, &rest, len, buffer, capacity);
        taken = ahead.len - rest.len;
    } else {
        memcpy(buffer, ahead.data, len);
    }
    flame_input_skip(p->doc->in, taken);
    p->token_bytes += taken;
    return (int)len;
}

static flame_status start_element(parser *p, const xml_element *element)
{
    if (element->depth == 0 && strcmp(element->name, p->handler->root) != 0)
        return flm_failf(p->doc->in, FLAME_ERR_FORMAT,
                         "expected the root element <%s>, not <%.60s>", p->handler->root,
                         element->name);
    enum { USUAL_NESTING = 64 };
    if (element->depth > USUAL_NESTING)
        TRY(flm_xml_check_depth(p->doc, element->depth, "nested elements"));

    bool wants_text = false;
    TRY(p->handler->start(p->user, element, &wants_text));
    if (wants_text) {
        p->text.count = 0;
        p->text_depth = element->depth + 1;
    }
    return FLAME_OK;
}

static void on_start(void *user, const xmlChar *name, const xmlChar *prefix, const xmlChar *uri,
                     int namespace_count, const xmlChar **namespaces, int attribute_count,
                     int defaulted_count, const xmlChar **attributes)
{
    (void)prefix, (void)uri, (void)namespace_count, (void)namespaces, (void)defaulted_count;
    parser *p = user;
    xml_element element = {(const char *)name, p->depth++, (size_t)attribute_count, attributes};
    if (arrive(p))
        settle(p, start_element(p, &element));
}

static void on_end(void *user, const xmlChar *name, const xmlChar *prefix, const xmlChar *uri)
{
    (void)prefix, (void)uri;
    parser *p = user;
    flame_str text = {0};
    if (p->text_depth == p->depth) {
        text = (flame_str){p->text.items ? p->text.items : "", p->text.count};
        p->text_depth = 0;
    }
    p->root_closed = --p->depth == 0;
    if (arrive(p))
        settle(p, p->handler->end(p->user, (const char *)name, p->depth, text));
}

static void on_text(void *user, const xmlChar *text, int len)
{
    parser *p = user;
    if (p->text_depth && !p->stopped)
        settle(p, flm_xml_append(p->doc, &p->text, text, (size_t)len, 1));
}

/* Drawing programs abbreviate plain text with entities. No other kind is ever declared. */
static flame_status declare_entity(parser *p, const xmlChar *name, int type, const xmlChar *content)
{
    if (type != XML_INTERNAL_GENERAL_ENTITY || !content)
        return flm_failf(p->doc->in, FLAME_ERR_FORMAT,
                         "\"%.60s\" is an external or parameter entity; these are never loaded",
                         (const char *)name);
    if (strpbrk((const char *)content, "&<"))
        return flm_failf(p->doc->in, FLAME_ERR_LIMIT,
                         "the entity \"%.60s\" holds markup or further entities, and entity "
                         "expansion is limited to plain text",
                         (const char *)name);
    if (!p->entities)
        p->entities = xmlNewDoc(NULL);
    if (!p->entities || !(p->entities->intSubset || xmlCreateIntSubset(p->entities, name, 0, 0)))
        return FLAME_ERR_MEMORY;
    bool known = xmlGetDocEntity(p->entities, name) != NULL;
    return known || xmlAddDocEntity(p->entities, name, type, NULL, NULL, content)
               ? FLAME_OK
               : FLAME_ERR_MEMORY;
}

static void on_entity_declared(void *user, const xmlChar *name, int type, const xmlChar *public_id,
                               const xmlChar *system_id, xmlChar *content)
{
    (void)public_id, (void)system_id;
    parser *p = user;
    if (arrive(p))
        settle(p, declare_entity(p, name, type, content));
}

static xmlEntity *on_entity_used(void *user, const xmlChar *name)
{
    parser *p = user;
    xmlEntity *entity = p->entities && !p->stopped ? xmlGetDocEntity(p->entities, name) : NULL;
    if (!entity)
        return NULL;
    p->expanded_bytes += (size_t)entity->length + strlen((const char *)name);
    if (p->expanded_bytes > MAX_EXPANSION_BYTES && arrive(p))
        settle(p, flm_failf(p->doc->in, FLAME_ERR_LIMIT,
                            "entity expansion passes its limit of %d bytes", MAX_EXPANSION_BYTES));
    return p->stopped ? NULL : entity;
}

static bool is_cut_short(const parser *p)
{
    const xmlParserInput *input = p->libxml ? p->libxml->input : NULL;
    return p->drained && p->depth > 0 && input && input->cur &&
           !memchr(input->cur, '>', (size_t)(input->end - input->cur));
}

static flame_status judge_error(const parser *p, parser_error *error)
{
    if (error->code == XML_ERR_NO_MEMORY)
        return FLAME_ERR_MEMORY;
    if (p->root_closed)
        return flm_warnf(p->doc->in, "expected nothing after </%s>", p->handler->root);
    bool cut_short = error->code != XML_ERR_TAG_NAME_MISMATCH && is_cut_short(p);
    if (cut_short && p->handler->keeps_start)
        return flm_warnf(p->doc->in, "the file is cut short; expected </%s>", p->handler->root);
    if (cut_short)
        return flm_failf(p->doc->in, FLAME_ERR_FORMAT, "the file is cut short; expected </%s>",
                         p->handler->root);
    const char *cause = error->message ? error->message : "";
    return flm_failf(p->doc->in, FLAME_ERR_FORMAT, "not well-formed XML: %.*s",
                     (int)strcspn(cause, "\n"), cause);
}

static void on_error(void *user, parser_error *error)
{
    parser *p = user;
    /* The rest, such as a prefix that nobody declared, costs no data. */
    bool matters = error->level == XML_ERR_FATAL || error->code == XML_ERR_NO_MEMORY ||
                   error->code == XML_WAR_UNDECLARED_ENTITY;
    if (matters && arrive(p)) {
        p->status = judge_error(p, error);
        p->stopped = true;
    }
}

static void run(parser *p)
{
    /* With no handler for the external subset or for resolving entities, nothing can be loaded. */
    xmlSAXHandler events = {
        .initialized = XML_SAX2_MAGIC,
        .startElementNs = on_start,
        .endElementNs = on_end,
        .characters = on_text,
        .ignorableWhitespace = on_text,
        .cdataBlock = on_text,
        .entityDecl = on_entity_declared,
        .getEntity = on_entity_used,
        .serror = on_error,
    };
    p->libxml = xmlCreateIOParserCtxt(&events, p, on_read, NULL, p, XML_CHAR_ENCODING_NONE);
    if (!p->libxml) {
        settle(p, FLAME_ERR_MEMORY);
        return;
    }
    /* Our limits replace libxml2's, and the input has already turned UTF-16 into UTF-8. */
    xmlCtxtUseOptions(p->libxml, XML_PARSE_NONET | XML_PARSE_NOENT | XML_PARSE_HUGE |
                                     (p->prolog.is_unicode ? XML_PARSE_IGNORE_ENC : 0));
    xmlParseDocument(p->libxml);
    if (!p->root_closed && arrive(p))
        settle(p, flm_failf(p->doc->in, FLAME_ERR_FORMAT, "not well-formed XML"));
    xmlFreeDoc(p->libxml->myDoc);
    xmlFreeParserCtxt(p->libxml);
    xmlFreeDoc(p->entities);
}

flame_status flm_xml_parse(const xml_document *doc, const xml_handler *handler, void *user)
{
    flame_str head;
    TRY(flame_input_peek(doc->in, PROLOG_BYTES, &head));
    parser p = {
        .doc = doc,
        .handler = handler,
        .user = user,
        .prolog = flm_xml_prolog(head),
        .max_token = (uint64_t)flame_args_int(doc->args, "max-line"),
    };
    flame_input_skip(doc->in, p.prolog.banner_len);

    /* Errors of encoding bypass the parser's handler for this thread's, which prints by default. */
    xmlStructuredErrorFunc host_handler = xmlStructuredError;
    void *host_user = xmlStructuredErrorContext;
    xmlSetStructuredErrorFunc(&p, on_error);
    run(&p);
    xmlSetStructuredErrorFunc(host_user, host_handler);

    flm_xml_release(doc, &p.text);
    flame_input_set_line(doc->in, 0);
    return p.status;
}

flame_str flm_xml_attribute(const xml_element *element, const char *name)
{
    for (size_t i = 0; i < element->attribute_count; i++) {
        const char *const *parts = (const char *const *)&element->attributes[i * ATTRIBUTE_STRIDE];
        const char *prefix = parts[ATTRIBUTE_PREFIX];
        if (name[0] != (prefix ? prefix : parts[ATTRIBUTE_NAME])[0])
            continue;
        flame_str rest = {name, strlen(name)};
        if (prefix && !(flm_take_prefix(&rest, prefix) && flm_take_prefix(&rest, ":")))
            continue;
        if (flm_str_is(rest, parts[ATTRIBUTE_NAME]))
            return flm_text_between(parts[ATTRIBUTE_VALUE], parts[ATTRIBUTE_END]);
    }
    return (flame_str){0};
}
