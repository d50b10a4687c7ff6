/* The outcome of the regression check, in words. */
#include "draw/report.h"

#include <math.h>

enum { NAMED_IN_VERDICT = 3, PART_COLUMNS = 60 };
static const double NEARLY_ALL = 0.95;

static const flame_function *function_of(const report *page, const finding *found)
{
    return flm_table_find(page->table, found->frame);
}

static number_text points(double share)
{
    return flm_human_signed(flm_human_share(share, 2, ""));
}

static number_text percent(double share)
{
    return flm_human_signed(flm_human_share(share, 1, "%"));
}

number_text flm_finding_growth(const report *page, const finding *found)
{
    return flm_human_finding(function_of(page, found),
                             (double)found->base_weight * page->base_scale,
                             (double)found->weight * page->scale);
}

void flm_report_verdict(const report *page)
{
    const flame_table *table = page->table;
    bool total_grew = table->whole.verdict == FLAME_VERDICT_GREW;
    size_t grown = 0;
    for (size_t i = 0; i < table->findings.count; i++) {
        const finding *found = &table->findings.items[i];
        if (function_of(page, found)->verdict != FLAME_VERDICT_GREW || grown++ >= NAMED_IN_VERDICT)
            continue;
        flm_report_say(page, grown == 1 ? "**Regression:** " : ", ");
        flm_report_name(page, found->frame);
        flm_report_say(page, " (%s)", flm_finding_growth(page, found).text);
    }
    if (grown > NAMED_IN_VERDICT)
        flm_report_say(page, " and %zu more", grown - NAMED_IN_VERDICT);
    if (grown == 0 && total_grew)
        flm_report_say(page, "**Regression:** the total grew (%s)",
                       percent(table->whole.change).text);
    flm_report_say(page, grown || total_grew ? ".\n\n" : "**No regression.**\n\n");
}

static void start_item(const report *page, flame_frame_id frame)
{
    flm_report_say(page, "- ");
    flm_report_name(page, frame);
}

static void put_parts(const report *page, const finding *found)
{
    double all = ((double)found->weight - (double)found->base_weight * page->table->base_scale) /
                 ((double)page->table->whole.base_total * page->table->base_scale);
    page->text->longest_name = PART_COLUMNS;
    for (size_t i = 0; i < FINDING_PARTS && found->parts[i].frame != FLAME_NONE; i++) {
        double part = found->parts[i].change / all;
        flm_report_say(page, i ? ", in " : " in ");
        if (found->parts[i].frame == found->frame)
            flm_report_say(page, "its own code");
        else
            flm_report_name(page, found->parts[i].frame);
        if (part < NEARLY_ALL)
            flm_report_say(page, " (%s%s)", flm_human_share(part, 0, "%").text,
                           i ? "" : " of the change");
    }
    page->text->longest_name = 0;
}

static void put_change(const report *page, const finding *found)
{
    const flame_function *function = function_of(page, found);
    start_item(page, found->frame);
    if (function->total == 0 || function->base_total == 0)
        flm_report_say(page, function->total ? " is new, and its weight is"
                                             : " is gone, and its weight was");
    else
        flm_report_say(page, function->change > 0 ? " grew" : " shrank");
    put_parts(page, found);
    if (function->caller != FLAME_NONE) {
        flm_report_say(page, "; called mostly from ");
        flm_report_name(page, function->caller);
    }
    flm_report_say(page, ".\n");
}

/* Of two counterparts, the one that grew speaks for both. */
static void put_move(const report *page, const finding *found)
{
    const flame_function *function = function_of(page, found);
    if (found->counterpart != FLAME_NONE && function->change < 0)
        return;
    start_item(page, found->frame);
    flm_report_say(page, " (%s) only moved", points(function->change).text);
    if (found->counterpart != FLAME_NONE) {
        flm_report_say(page, " here from ");
        flm_report_name(page, found->counterpart);
    }
    flm_report_say(page, ": code was renamed, inlined or called from elsewhere.\n");
}

static void put_stray(const report *page, const finding *found)
{
    start_item(page, found->frame);
    flm_report_say(page, " (%s) also changed, in stacks that lack the program's own functions.\n",
                   points(function_of(page, found)->change).text);
}

void flm_report_total(const report *page)
{
    const flame_function *whole = &page->table->whole;
    if (!flm_is_significant(whole->verdict))
        return;
    bool grew = whole->verdict == FLAME_VERDICT_GREW;
    flm_report_say(page, "The total of a run %s significantly: %s (95%% interval %s to %s).%s\n",
                   grew ? "grew" : "shrank", percent(whole->change).text,
                   percent(whole->change_low).text, percent(whole->change_high).text,
                   grew ? " That is a regression." : "");
}

void flm_report_findings(const report *page, size_t limit)
{
    const flame_table *table = page->table;
    flm_report_put(page, table->findings.count ? "\n" : "");
    for (size_t i = 0; i < table->findings.count && i < limit; i++) {
        const finding *found = &table->findings.items[i];
        if (function_of(page, found)->flags & FLAME_FUNCTION_MOVED)
            put_move(page, found);
        else if (flm_is_significant(function_of(page, found)->verdict))
            put_change(page, found);
        else
            put_stray(page, found);
    }
    flm_report_put(page, "\n");
    flm_report_total(page);
    flm_report_say(page,
                   "These runs could show a change as small as %s points, which is %s of a "
                   "function with a tenth of the weight.\n",
                   flm_human_share(table->least_change, 1, "").text,
                   flm_human_share(table->least_change / TYPICAL_SHARE, 0, "%").text);
    if (table->findings.count)
        flm_report_scaling_note(page);
}
