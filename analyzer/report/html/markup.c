#include <stdlib.h>
#include <string.h>

#include "analyzer/report/html/parts.h"
#include "analyzer/words/names.h"

void write_escaped(FILE *out, const char *raw)
{
    char *text = printable(raw);
    for (const char *c = text; *c; c++)
        if (strchr("<>&\"", *c))
            fprintf(out, "&#%d;", *c);
        else
            fputc(*c, out);
    free(text);
}

void write_tagged(FILE *out, const char *open, const char *text, const char *close)
{
    fputs(open, out);
    write_escaped(out, text);
    fputs(close, out);
}

/* "<" stands only inside strings, where it could end the script element. */
static int write_json_piece(const char *piece, size_t size, void *out)
{
    for (size_t i = 0; i < size; i++)
        if (piece[i] == '<')
            fputs("\\u003c", out);
        else
            fputc(piece[i], out);
    return 0;
}

void write_json_script(FILE *out, const json_t *data)
{
    fputs("<script type=application/json>", out);
    json_dump_callback(data, write_json_piece, out, JSON_COMPACT | JSON_REAL_PRECISION(9));
    fputs("</script>", out);
}

char *whole_name_text(const char *raw)
{
    char *text = printable(raw);
    size_t length = bytes_within(text, LONGEST_WHOLE_NAME);
    char *cut = format_text("%.*s%s", (int)length, text, text[length] ? "..." : "");
    free(text);
    return cut;
}
