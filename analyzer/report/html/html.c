#include "analyzer/report/html/html.h"

#include <string.h>

#include "analyzer/findings/budget.h"
#include "analyzer/report/html/parts.h"

/* The files in page/, as the build turns them into lists of bytes. */
static const unsigned char frame[] = {
#include "analyzer/report/html/frame.inc"
    0};
static const unsigned char style[] = {
#include "analyzer/report/html/style.inc"
    0};
static const unsigned char dark[] = {
#include "analyzer/report/html/dark.inc"
    0};
static const unsigned char script[] = {
#include "analyzer/report/html/script.inc"
    0};

static void write_picture(FILE *out, const struct document *document, const char *name,
                          struct sketch *sketch)
{
    const struct result *result = document->result;
    const struct figures *figures = figures_of(result, document->view->measured);
    json_t *data = strcmp(name, "timeline") == 0 ? sketch_data(sketch)
                   : strcmp(name, "flame") == 0  ? flame_data(figures)
                   : strcmp(name, "matrix") == 0 ? matrix_data(result)
                                                 : waiting_data(result, figures);
    fprintf(out, "<figure id=%s>", name);
    write_json_script(out, data);
    fputs("<noscript><p class=absent>This picture needs JavaScript. The text and the tables do "
          "not.</p></noscript></figure>\n",
          out);
    json_decref(data);
}

static void write_content(FILE *out, const struct document *document, struct sketch *sketch)
{
    for (const struct element *element = document->first; element; element = element->next)
        switch (element->kind) {
        case ELEMENT_TITLE:
            write_tagged(out, "<h1>", element->text, "</h1>\n");
            break;
        case ELEMENT_HEADING:
            if (element->minor)
                write_tagged(out, "<h3>", element->text, "</h3>\n");
            else
                write_tagged(out, "</section>\n<section><h2>", element->text, "</h2>\n");
            break;
        case ELEMENT_SENTENCES:
            write_tagged(out, element->leads ? "<p class=lead>" : "<p>", element->text, "</p>\n");
            break;
        case ELEMENT_VERDICT:
            write_tagged(out,
                         element->doubtful ? "<p class=\"verdict doubtful\">" : "<p class=verdict>",
                         element->text, "</p>\n");
            break;
        case ELEMENT_WARNING:
            write_tagged(out, "<p class=warning>Warning: ", element->text, "</p>\n");
            break;
        case ELEMENT_FINDING:
            write_finding(out, element);
            break;
        case ELEMENT_TABLE:
            write_table(out, document, &element->table);
            break;
        case ELEMENT_PLOT:
            write_svg_plot(out, element->text, element->plot);
            break;
        case ELEMENT_PICTURE:
            write_picture(out, document, element->text, sketch);
            break;
        }
}

/* Copies the frame up to a placeholder, and returns what follows it. */
static const char *write_until(FILE *out, const char *text, const char *placeholder)
{
    const char *found = strstr(text, placeholder);
    fwrite(text, 1, (size_t)(found - text), out);
    return found + strlen(placeholder);
}

void write_html(FILE *out, const struct document *document, struct sketch *sketch)
{
    const char *rest = write_until(out, (const char *)frame, "{{title}}");
    write_escaped(out, document->first->text);
    rest = write_until(out, rest, "{{style}}");
    fputs((const char *)style, out);
    rest = write_until(out, rest, "{{dark}}");
    fputs((const char *)dark, out);
    rest = write_until(out, rest, "{{content}}");
    write_content(out, document, sketch);
    rest = write_until(out, rest, "{{script}}");
    fputs((const char *)script, out);
    fputs(rest, out);
}
