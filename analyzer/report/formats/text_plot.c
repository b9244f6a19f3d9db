/* A speed-up, drawn with characters. */
#include <string.h>

#include "analyzer/report/formats/formats.h"

enum { WIDTH = 61, MOST_LINES = 17, MARGIN = 10, LONGEST_LABEL = 16 };

void write_text_plot(FILE *out, const struct plot *plot)
{
    if (plot->kind != PLOT_SPEEDUP)
        return;
    struct plot_axis x = plot_x_axis(plot), y = plot_y_axis(plot);
    double doublings = log2(y.high / y.low);
    long top =
        lround(doublings > 16 ? 16 : doublings * floor(fmax(12, doublings) / fmax(1, doublings)));
    char lines[MOST_LINES][WIDTH], labels[WIDTH + LONGEST_LABEL];
    memset(lines, ' ', sizeof lines);
    memset(labels, ' ', sizeof labels);
    size_t base = 0;
    while (isnan(plot->curves[1].y[base]))
        base++;
    for (long line = 0; line <= top; line++) {
        double ideal = y.low * exp2(doublings * (double)line / (double)top);
        double threads = ideal * plot->x[base] / plot->curves[1].y[base];
        if (threads >= x.low * 0.999 && threads <= x.high * 1.001)
            lines[line][lround(axis_position(x, threads) * (WIDTH - 1))] = '.';
    }
    long labelled = -1; /* up to this column */
    for (size_t i = 0; i < plot->count; i++) {
        long column = lround(axis_position(x, plot->x[i]) * (WIDTH - 1));
        if (!isnan(plot->curves[0].y[i]))
            lines[lround(axis_position(y, plot->curves[0].y[i]) * (double)top)][column] = '*';
        struct words label = count_text(plot->x[i]);
        if (column > labelled) {
            memcpy(labels + column, label.text, strlen(label.text));
            labelled = column + (long)strlen(label.text);
        }
    }
    fputc('\n', out);
    for (long line = top; line >= 0; line--) {
        int length = WIDTH;
        while (length && lines[line][length - 1] == ' ')
            length--;
        double doubling = doublings * (double)line / (double)top;
        bool is_round = fabs(doubling - round(doubling)) < 1e-6;
        fprintf(out, "%*s |%.*s\n", MARGIN,
                is_round ? words_of("%g x", y.low * exp2(round(doubling))).text : "", length,
                lines[line]);
    }
    memset(lines[0], '-', WIDTH);
    fprintf(out, "%*s +%.*s\n", MARGIN, "", WIDTH, lines[0]);
    fprintf(out, "%*s  %.*s\n", MARGIN, plot->x_title, (int)labelled, labels);
    fprintf(out, "%*s  * %s   . %s\n", MARGIN, "", plot->curves[0].name, plot->curves[1].name);
}
