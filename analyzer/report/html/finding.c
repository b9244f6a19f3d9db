/* A finding, with its gain beside it and its source lines below. */
#include "analyzer/report/html/parts.h"

static void write_gain(FILE *out, const struct element *element)
{
    fprintf(out,
            "<span class=gain><b>Saves %s</b> <span class=meter style=--share:%.1f%%></span>%s of "
            "the run time</span> ",
            seconds_text(element->gain_s).text, 100 * fmin(element->gain_share, 1),
            percent_text(element->gain_share).text);
}

static void write_excerpt(FILE *out, const struct excerpt *excerpt)
{
    write_tagged(out, "<div class=source><p><code>", excerpt->path, "");
    fprintf(out, ":%u</code>", excerpt->line);
    if (excerpt->caveat)
        write_tagged(out, " <span class=caveat>", excerpt->caveat, "</span>");
    fputs(excerpt->count ? "</p><pre>" : "</p>", out);
    for (uint32_t i = 0; i < excerpt->count; i++) {
        uint32_t line = excerpt->first_line + i;
        const char *tag = line == excerpt->line ? "mark" : "span";
        fprintf(out, "<%s data-line=%u>", tag, line);
        write_escaped(out, excerpt->lines[i]);
        fprintf(out, "</%s>", tag);
    }
    fputs(excerpt->count ? "</pre></div>\n" : "</div>\n", out);
}

void write_finding(FILE *out, const struct element *element)
{
    const struct instance *worst = &element->instance;
    fputs("<p class=finding", out);
    if (element->change)
        write_tagged(out, " data-change=\"", element->change, "\"");
    if (element->ended_rank)
        fprintf(out, " data-ended=%u", element->ended_rank - 1);
    if (worst->time_s > 0)
        fprintf(out, " data-worst=[%.0f,%.0f,%u,%u]", 1e9 * worst->at_s, 1e9 * worst->time_s,
                worst->rank, worst->late_rank);
    fputc('>', out);
    if (element->gain_s > 0)
        write_gain(out, element);
    write_tagged(out, "", element->text, "</p>\n");
    for (const struct excerpt *excerpt = element->excerpts; excerpt; excerpt = excerpt->next)
        write_excerpt(out, excerpt);
}
