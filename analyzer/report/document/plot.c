/* A plot's data and axes, apart from how a format draws them. */
#include "analyzer/report/document/document.h"

struct plot *document_add_plot(struct document *document, const char *title, struct plot plot)
{
    struct plot *kept = result_alloc(document->memory, 1, sizeof plot);
    *kept = plot;
    document_add(document, ELEMENT_PLOT, "%s", title)->plot = kept;
    return kept;
}

void plot_add_curve(struct document *document, struct plot *plot, const char *name,
                    const double *first, size_t stride)
{
    double *y = result_alloc(document->memory, plot->count, sizeof *y);
    bool is_known = false;
    for (size_t i = 0; i < plot->count; i++) {
        y[i] = *(const double *)((const char *)first + i * stride);
        /* A run leaves out a figure as 0. */
        y[i] = y[i] > 0 || plot->kind == PLOT_OVER_TIME ? y[i] : NAN;
        is_known |= !isnan(y[i]);
    }
    struct curve *curve = plot->curves;
    while (curve->name)
        curve++;
    if (is_known && curve < plot->curves + MOST_CURVES)
        *curve = (struct curve){name, y};
}

struct plot_axis plot_x_axis(const struct plot *plot)
{
    bool over_time = plot->kind == PLOT_OVER_TIME;
    return (struct plot_axis){plot->x[0], plot->x[plot->count - !over_time], !over_time};
}

struct plot_axis plot_y_axis(const struct plot *plot)
{
    double least = 1, most = 1;
    for (const struct curve *curve = plot->curves; curve->name; curve++)
        FOR_EACH (y, curve->y, plot->count) {
            least = fmin(least, *y);
            most = fmax(most, *y);
        }
    if (plot->kind != PLOT_SPEEDUP)
        return (struct plot_axis){0, ceil(most * 5 - 1e-9) / 5, false};
    return (struct plot_axis){exp2(floor(log2(least) + 0.05)), exp2(ceil(log2(most) - 0.05)), true};
}

double axis_position(struct plot_axis axis, double value)
{
    double position = axis.is_logarithmic ? log(value / axis.low) / log(axis.high / axis.low)
                                          : (value - axis.low) / (axis.high - axis.low);
    return fmin(1, fmax(0, position));
}

double axis_next_tick(struct plot_axis axis, double value)
{
    if (axis.is_logarithmic)
        return value * exp2(fmax(1, ceil(log2(axis.high / axis.low) / 8)));
    double least = (axis.high - axis.low) / 8, power = pow(10, floor(log10(least)));
    double step = power * (least <= 2 * power ? 2 : least <= 5 * power ? 5 : 10);
    return step * (floor(value / step + 1e-6) + 1);
}
