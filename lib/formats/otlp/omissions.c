/* The attributes that become no labels unless the user names them, and telling which they were. */
#include "formats/otlp/message.h"
#include "options/options.h"
#include "plugin/messages.h"
#include "select/intake.h"

#include <stdio.h>

/* In a pattern, one * at either end stands for any text. */
static bool matches(flame_str key, flame_str wanted)
{
    bool is_start = flm_take_suffix(&wanted, "*");
    bool is_end = !is_start && flm_take_prefix(&wanted, "*");
    if (key.len < wanted.len)
        return false;
    if (is_start)
        key.len = wanted.len;
    if (is_end)
        key = flm_str_from(key, key.len - wanted.len);
    return flm_str_equal_in_any_case(key, wanted);
}

/* Keys of OpenTelemetry's conventions, present and past, and the usual names of secrets. */
static bool is_private(flame_str key)
{
#define PATTERN(text)                                                                              \
    {                                                                                              \
        text, sizeof(text) - 1                                                                     \
    }
    static const flame_str patterns[] = {
        PATTERN("*command_line"),
        PATTERN("*command_args"),
        PATTERN("*cmdline"),
        PATTERN("container.command"),
        PATTERN("process.title"),
        PATTERN("process.env*"),
        PATTERN("env.*"),
        PATTERN("k8s.pod.annotation.*"),
        PATTERN("http.request.header.*"),
        PATTERN("http.response.header.*"),
        PATTERN("rpc.request.metadata.*"),
        PATTERN("rpc.grpc.request.metadata.*"),
        PATTERN("http.url"),
        PATTERN("http.target"),
        PATTERN("url.full"),
        PATTERN("url.original"),
        PATTERN("url.query"),
        PATTERN("db.connection_string"),
        PATTERN("db.statement"),
        PATTERN("db.query.text"),
        PATTERN("db.query.parameter.*"),
        PATTERN("session.id"),
        PATTERN("*email"),
        PATTERN("*password"),
        PATTERN("*passwd"),
        PATTERN("*secret"),
        PATTERN("*token"),
        PATTERN("*credentials"),
        PATTERN("*authorization"),
        PATTERN("*cookie"),
        PATTERN("*apikey"),
        PATTERN("*api_key"),
        PATTERN("*api.key"),
        PATTERN("*access_key"),
        PATTERN("*secret_key"),
        PATTERN("*private_key"),
    };
    for (size_t i = 0; i < COUNT_OF(patterns); i++) {
        if (matches(key, patterns[i]))
            return true;
    }
    return false;
}

static bool is_asked_for(const otlp_reader *self, flame_str key)
{
    const intake *selecting = flm_intake_of(self->tree);
    if (selecting && flm_selection_uses(selecting->rules, key))
        return true;
    for (size_t i = 0; flame_args_string(self->args, "keep-attribute", i); i++) {
        if (matches(key, flm_str(flame_args_string(self->args, "keep-attribute", i))))
            return true;
    }
    return false;
}

static void note_key(key_list *list, flame_str key)
{
    enum { LONGEST_KEY = 80 };
    char item[LONGEST_KEY + sizeof " ,"];
    size_t len = (size_t)snprintf(item, sizeof item, " %.*s,",
                                  (int)flm_min_size(key.len, LONGEST_KEY), key.data);
    size_t used = strlen(list->text);
    if (strstr(list->text, item))
        return;
    if (used + len < sizeof list->text)
        memcpy(list->text + used, item, len + 1);
    else
        list->has_more = true;
}

void flm_otlp_drop_private(otlp_reader *self, size_t first)
{
    label_list *labels = &self->labels;
    if (self->is_ours || !flm_tree_wants(self->tree, FLAME_KEEP_LABELS))
        return;
    size_t kept = first;
    for (size_t i = first; i < labels->count; i++) {
        flame_str key = labels->items[i].key;
        if (is_private(key) && !is_asked_for(self, key))
            note_key(&self->private_keys, key);
        else
            labels->items[kept++] = labels->items[i];
    }
    labels->count = kept;
}

/* Whether people tell one process from another by this key. */
static bool identifies(flame_str key)
{
    static const char *const keys[] = {"service.name",
                                       "service.namespace",
                                       "service.version",
                                       "service.instance.id",
                                       "deployment.environment.name",
                                       "host.name",
                                       "container.id",
                                       "container.name",
                                       "k8s.namespace.name",
                                       "k8s.pod.name",
                                       "process.pid",
                                       "process.executable.name"};
    return flm_str_is_any(key, keys, COUNT_OF(keys));
}

void flm_otlp_drop_crowded(otlp_reader *self, size_t most)
{
    label_list *labels = &self->labels;
    size_t kept = 0;
    for (size_t i = 0; i < labels->count; i++) {
        flame_str key = labels->items[i].key;
        if (kept < most || identifies(key) || is_asked_for(self, key))
            labels->items[kept++] = labels->items[i];
        else
            note_key(&self->crowded_keys, key);
    }
    labels->count = kept;
}

#define KEYS_OF(list) (int)strlen((list).text) - 1, (list).text, (list).has_more ? " and more" : ""

flame_status flm_otlp_report_omissions(const otlp_reader *self)
{
    const intake *selecting = flm_intake_of(self->tree);
    if (selecting && !(selecting->result_keeps & FLAME_KEEP_LABELS))
        return FLAME_OK;
    if (self->private_keys.text[0])
        TRY(flm_remarkf(self->in,
                        "attributes that may hold secrets are left out:%.*s%s; "
                        "`keep-attribute=KEY` keeps one",
                        KEYS_OF(self->private_keys)));
    if (!self->crowded_keys.text[0])
        return FLAME_OK;
    return flm_input_notice(self->in,
                            "a resource has too many attributes to repeat them in each set of "
                            "labels, so these are left out:%.*s%s; `keep-attribute=KEY` keeps one",
                            KEYS_OF(self->crowded_keys));
}
