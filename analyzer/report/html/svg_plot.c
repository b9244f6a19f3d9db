/* Draws a plot as SVG, which needs no script and prints as it is. */
#include "analyzer/report/html/parts.h"

enum {
    WIDTH = 640,
    HEIGHT = 270,
    LEFT = 56,
    RIGHT = 470,
    TOP = 12,
    BOTTOM = 228,
    LABEL_WIDTH = 44
};

/* Dashes tell them apart without colour. */
static const char *const dashes[MOST_CURVES] = {"none", "6 3", "2 2", "8 3 2 3", "12 4", "1 4"};

struct drawing {
    FILE *out;
    const struct plot *plot;
    struct plot_axis x, y;
};

static double across(const struct drawing *drawing, double value)
{
    return LEFT + (RIGHT - LEFT) * axis_position(drawing->x, value);
}

static double down(const struct drawing *drawing, double value)
{
    return BOTTOM - (BOTTOM - TOP) * axis_position(drawing->y, value);
}

static void draw_x_tick(const struct drawing *drawing, double value, struct words label)
{
    double x = across(drawing, value);
    fprintf(drawing->out,
            "<line x1=%.1f x2=%.1f y1=%d y2=%d /><text x=%.1f y=%d text-anchor=middle>%s</text>\n",
            x, x, TOP, BOTTOM, x, BOTTOM + 16, label.text);
}

static void draw_axes(const struct drawing *drawing)
{
    const struct plot *plot = drawing->plot;
    for (double tick = drawing->y.low; tick <= drawing->y.high * 1.001;) {
        double y = down(drawing, tick);
        fprintf(
            drawing->out,
            "<line x1=%d x2=%d y1=%.1f y2=%.1f /><text x=%d y=%.1f text-anchor=end>%g%s</text>\n",
            LEFT, RIGHT, y, y, LEFT - 6, y + 4, drawing->y.is_logarithmic ? tick : 100 * tick,
            drawing->y.is_logarithmic ? " x" : "%");
        tick = axis_next_tick(drawing->y, tick);
    }
    double labelled = -LABEL_WIDTH;
    for (size_t i = 0; drawing->x.is_logarithmic && i < plot->count; i++)
        if (across(drawing, plot->x[i]) >= labelled + LABEL_WIDTH) {
            draw_x_tick(drawing, plot->x[i], count_text(plot->x[i]));
            labelled = across(drawing, plot->x[i]);
        }
    double tick = drawing->x.low;
    for (int i = 0; !drawing->x.is_logarithmic && i < 9; i++)
        if ((tick = axis_next_tick(drawing->x, tick)) <= drawing->x.high)
            draw_x_tick(drawing, tick, words_of("%g", tick));
    fprintf(drawing->out, "<text x=%d y=%d text-anchor=middle>%s</text>\n", (LEFT + RIGHT) / 2,
            BOTTOM + 34, plot->x_title);
}

static void draw_curve(const struct drawing *drawing, int number)
{
    const struct plot *plot = drawing->plot;
    const struct curve *curve = &plot->curves[number];
    int legend = TOP + 10 + 20 * number;
    fprintf(drawing->out,
            "<g style=color:var(--curve-%d)><path stroke-dasharray=\"%s\" d=\"M%d %dh26", number,
            dashes[number], RIGHT + 14, legend);
    char move = 'M';
    for (size_t i = 0; i < plot->count; i++) {
        if (isnan(curve->y[i]))
            continue;
        fprintf(drawing->out, "%c%.1f %.1f", move, across(drawing, plot->x[i]),
                down(drawing, curve->y[i]));
        if (plot->kind == PLOT_OVER_TIME)
            fprintf(drawing->out, "H%.1f", across(drawing, plot->x[i + 1]));
        move = 'L';
    }
    fprintf(drawing->out, "\"/><text x=%d y=%d>%s</text>", RIGHT + 46, legend + 4, curve->name);
    for (size_t i = 0; plot->kind != PLOT_OVER_TIME && i < plot->count; i++)
        if (!isnan(curve->y[i]))
            fprintf(drawing->out,
                    "<circle cx=%.1f cy=%.1f r=3><title>%s at %s: %s</title></circle>",
                    across(drawing, plot->x[i]), down(drawing, curve->y[i]), curve->name,
                    count_text(plot->x[i]).text,
                    (plot->kind == PLOT_SPEEDUP ? factor_text : share_text)(curve->y[i]).text);
    fputs("</g>\n", drawing->out);
}

void write_svg_plot(FILE *out, const char *title, const struct plot *plot)
{
    struct drawing drawing = {out, plot, plot_x_axis(plot), plot_y_axis(plot)};
    fprintf(out, "<svg class=plot role=img aria-label=\"%s\" viewBox=\"0 0 %d %d\">\n", title,
            WIDTH, HEIGHT);
    draw_axes(&drawing);
    for (int number = 0; plot->curves[number].name; number++)
        draw_curve(&drawing, number);
    fputs("</svg>\n", out);
}
