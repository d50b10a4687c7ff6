/* The lines that open and close each part of a callgrind file. */
#include "formats/callgrind/profile.h"
#include "primitives/words.h"
#include "units/units.h"

#include <inttypes.h>
#include <stdio.h>

enum { MOST_WORD_BYTES = 128 };

/* An event's name and unit, where the unit may have a factor, as in "10ns". */
typedef struct event_spelling {
    flame_str name, unit;
} event_spelling;

/* Xdebug writes "Time_(10ns)", pprof "cpu(ms)", and callgrind has a line for the unit. */
static flame_status spell_event(callgrind_profile *self, flame_str word, event_spelling *out)
{
    *out = (event_spelling){word, STR("")};
    string_id name;
    TRY(flm_callgrind_intern(self, word, &name));
    string_id unit = flm_map_get(&self->event_units, name);
    size_t open = flm_group_start(word, "()");
    if (unit != FLAME_NONE) {
        out->unit = flm_callgrind_string(self, unit);
    } else if (open != NOT_FOUND && open > 0) {
        out->name = flm_str_prefix(word, open);
        out->unit = (flame_str){word.data + open + 1, word.len - open - 2};
        flm_take_suffix(&out->name, "_");
    }
    /* Before release 3, Xdebug gave no units. */
    if (self->creator == BY_XDEBUG && flm_str_is(out->name, "Time"))
        *out = (event_spelling){STR("time"), out->unit.len ? out->unit : STR("us")};
    if (self->creator == BY_XDEBUG && flm_str_is(out->name, "Memory"))
        *out = (event_spelling){STR("memory"), STR("bytes")};
    return FLAME_OK;
}

static flame_status add_event(callgrind_profile *self, flame_str word)
{
    call_graph *graph = &self->graph;
    if (graph->metric_count == MOST_GRAPH_METRICS || word.len >= MOST_WORD_BYTES)
        return flm_input_fail(self->in, FLAME_ERR_FORMAT,
                              "expected at most %d events, with names of under %d bytes",
                              MOST_GRAPH_METRICS, MOST_WORD_BYTES);
    event_spelling event;
    TRY(spell_event(self, word, &event));
    size_t index = graph->metric_count++;
    self->factors[index] = 1;
    if (flm_str_is(event.unit, "10ns")) {
        self->factors[index] = 10;
        event.unit = STR("ns");
    }
    char name[MOST_WORD_BYTES], unit[MOST_WORD_BYTES];
    snprintf(name, sizeof name, "%.*s", (int)event.name.len, event.name.data);
    snprintf(unit, sizeof unit, "%.*s", (int)event.unit.len, event.unit.data);
    flame_metric metric = {.name = name, .unit = unit[0] ? flm_unit(unit).name : NULL};
    flame_status status =
        name[0] ? flm_use_metric(graph->tree, metric, &graph->metrics[index]) : FLAME_ERR_MISMATCH;
    if (status == FLAME_ERR_MISMATCH)
        return flm_input_fail(self->in, FLAME_ERR_FORMAT,
                              "the event '%.*s%s' has no name, or another unit than before",
                              EXCERPT(word));
    return status == FLAME_OK && graph->tree->metric_count > MOST_GRAPH_METRICS
               ? flm_input_fail(self->in, FLAME_ERR_FORMAT,
                                "expected at most %d events in all the parts", MOST_GRAPH_METRICS)
               : status;
}

/* Parts that differ in such a value get graphs of their own. */
static flame_status change(callgrind_profile *self, flame_str value, string_id *field)
{
    string_id id;
    TRY(flm_callgrind_intern(self, value, &id));
    if (id != *field)
        TRY(flm_callgrind_flush(self));
    *field = id;
    return FLAME_OK;
}

static flame_status read_events(callgrind_profile *self, flame_str value)
{
    TRY(change(self, value, &self->events));
    self->graph.metric_count = 0;
    for (flame_str word = flm_first_word(&value); word.len; word = flm_first_word(&value))
        TRY(add_event(self, word));
    return FLAME_OK;
}

/* "sysTime : sysTime (elapsed ns)", or "ns : Nanoseconds". */
static flame_status read_event_unit(callgrind_profile *self, flame_str value)
{
    flame_str event = flm_first_word(&value);
    flm_take_suffix(&event, ":");
    flm_take_suffix(&value, ")");
    flame_str word = flm_peek_last(value);
    flm_take_prefix(&word, "(");
    char unit[MOST_WORD_BYTES] = "";
    for (size_t i = 0; i < word.len && i + 1 < sizeof unit; i++)
        unit[i] = flm_lower(word.data[i]);
    if (flm_unit(unit).dimension != DIMENSION_TIME)
        return FLAME_OK;
    string_id event_id, unit_id;
    TRY(flm_callgrind_intern(self, event, &event_id));
    TRY(flm_callgrind_intern(self, flm_str(unit), &unit_id));
    return flm_map_put(self->in->ctx, &self->event_units, event_id, unit_id);
}

static void read_positions(callgrind_profile *self, flame_str value)
{
    self->position_count = 0;
    self->line_position = NOT_FOUND;
    for (flame_str word = flm_first_word(&value); word.len; word = flm_first_word(&value)) {
        if (flm_str_is(word, "line"))
            self->line_position = self->position_count;
        self->position_count++;
    }
}

static flame_status check_totals(callgrind_profile *self, flame_str value)
{
    int64_t sum = self->part_cost;
    decimal stated;
    self->part_cost = 0;
    /* Other creators may put the line first, or count more than their functions' costs. */
    if (self->creator != BY_CALLGRIND)
        return FLAME_OK;
    self->is_summed_up = true;
    if (flm_decimal_parse(flm_peek_first(value), &stated) != FLAME_OK || stated.value == sum)
        return FLAME_OK;
    return flm_input_warn(self->in, "expected costs of %" PRId64 " in this part, found %" PRId64,
                          stated.value, sum);
}

static profile_creator creator_named(flame_str name)
{
    if (flm_str_starts(name, "xdebug"))
        return BY_XDEBUG;
    return flm_str_starts(name, "callgrind-") ? BY_CALLGRIND : BY_UNKNOWN;
}

/* The others describe the run. "cmd" is left out on purpose: it may hold secrets. */
flame_status flm_callgrind_header(callgrind_profile *self, flame_str key, flame_str value)
{
    if (flm_str_is(key, "events"))
        return read_events(self, value);
    if (flm_str_is(key, "event"))
        return read_event_unit(self, value);
    if (flm_str_is(key, "pid"))
        return change(self, value, &self->pid);
    if (flm_str_is(key, "thread"))
        return change(self, value, &self->thread);
    if (flm_str_is(key, "totals"))
        return check_totals(self, value);
    if (flm_str_is(key, "creator"))
        self->creator = creator_named(value);
    else if (flm_str_is(key, "positions"))
        read_positions(self, value);
    else if (flm_str_is(key, "part"))
        self->is_summed_up = false;
    else if (flm_str_is(key, "summary") && self->creator == BY_XDEBUG)
        self->is_summed_up = true;
    return FLAME_OK;
}
