/* What a predicted run takes and how sure that is, and what a finding's advice would gain. */
#include <string.h>

#include "analyzer/report/sections/sections.h"

enum { LONGEST_CHANGE = 90 };

/* A change may hold a name from the trace, and is pasted into a shell. Free it. */
static char *as_argument(const char *change)
{
    static const char plain[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_:=+-.,/@";
    if (!change[strspn(change, plain)])
        return format_text("%s", change);
    char *text = format_text("'");
    for (size_t length; *change; change += length + (change[length] != '\0')) {
        length = strcspn(change, "'");
        append_text(&text, "", "%.*s%s", (int)length, change, change[length] ? "'\\''" : "");
    }
    append_text(&text, "", "'");
    return text;
}

char *prediction_text(const struct result *result)
{
    const struct what_if *what_if = result->what_if;
    char *text = format_text("This is a prediction, not a measurement: the run with");
    FOR_EACH (change, what_if->changes, what_if->change_count) {
        char *argument = as_argument(*change);
        append_text(&text, " ", "--what-if %s", argument);
        free(argument);
    }
    struct words difference =
        words_of("%s (%s)", seconds_text(fabs(what_if->gain_s)).text,
                 percent_text(ratio(fabs(what_if->gain_s), what_if->base_wall_s)).text);
    append_text(&text, " ", "would take %s instead of %s, which %s%s. The range is %s to %s.",
                seconds_text(what_if->wall_s).text, seconds_text(what_if->base_wall_s).text,
                what_if->gain_s > 0   ? "saves "
                : what_if->gain_s < 0 ? "costs "
                                      : "changes nothing",
                what_if->gain_s != 0 ? difference.text : "", seconds_text(what_if->low_s).text,
                seconds_text(what_if->high_s).text);
    return text;
}

static void add_range(const struct page *page, const struct what_if *what_if)
{
    struct table *table = add_table(page, "range",
                                    (const struct column[]){DECLARED(range_reason, kind),
                                                            DECLARED(range_reason, below_s),
                                                            DECLARED(range_reason, above_s),
                                                            DECLARED(range_reason, text),
                                                            {0}});
    FOR_EACH (reason, what_if->reasons, what_if->reason_count) {
        table_add_row(table, NULL, 0);
        FILL_ROW(page, table, range_reason, reason);
        SAY(page, "%s%s%s%s%s: %s", reason->below_s > 0 ? "-" : "",
            reason->below_s > 0 ? seconds_text(reason->below_s).text : "",
            reason->below_s > 0 && reason->above_s > 0 ? " to " : "",
            reason->above_s > 0 ? "+" : "",
            reason->above_s > 0 ? seconds_text(reason->above_s).text : "", reason->text);
    }
}

void add_what_if(const struct page *page)
{
    const struct what_if *what_if = page->result->what_if;
    const struct column columns[] = {COLUMN(TEXT, NULL, "changes"),
                                     DECLARED(what_if, wall_s),
                                     DECLARED(what_if, gain_s),
                                     DECLARED(what_if, low_s),
                                     DECLARED(what_if, high_s),
                                     DECLARED(what_if, base_wall_s),
                                     {0}};
    char *changes = NULL;
    FOR_EACH (change, what_if->changes, what_if->change_count)
        append_text(&changes, " ", "%s", *change);
    HEADING(page, "Why the prediction may be off");
    struct table *table = add_table(page, "what_if", columns);
    ADD_ROW(table, document_text(page->document, changes));
    FILL_ROW(page, table, what_if, what_if);
    free(changes);
    add_range(page, what_if);
}

static struct element *add_with_gain(struct document *document, const struct result *result,
                                     const struct finding *finding)
{
    double share = ratio(finding->gain_s, run_time_s(result, figures_of(result, false)));
    const char *factor = strrchr(finding->what_if, '=');
    char *argument = as_argument(finding->what_if);
    /* A terminal would break a longer one in two. */
    bool is_shown = document->view->audience != FOR_TERMINAL || strlen(argument) <= LONGEST_CHANGE;
    struct element *element = document_add(
        document, ELEMENT_FINDING, "%s %s would save %s, %s of the run time (%s%s).", finding->text,
        factor && strcmp(factor, "=2") == 0 ? "Halving that time" : "The fix",
        seconds_text(finding->gain_s).text, percent_text(share).text,
        is_shown ? "--what-if " : "--format json has its what_if", is_shown ? argument : "");
    free(argument);
    element->gain_s = finding->gain_s;
    element->gain_share = share;
    return element;
}

struct element *add_finding_text(struct document *document, const struct result *result,
                                 const struct finding *finding)
{
    struct element *element = finding->what_if
                                  ? add_with_gain(document, result, finding)
                                  : document_add(document, ELEMENT_FINDING, "%s", finding->text);
    add_excerpt(document, element, &result->run, finding->file, finding->line);
    if (finding->site != NONE)
        add_excerpt(document, element, &result->run, result->sites[finding->site].file,
                    result->sites[finding->site].line);
    return element;
}
