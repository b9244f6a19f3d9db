#include "analyzer/base/units.h"

#include <math.h>
#include <stdio.h>

#include "analyzer/base/memory.h"

struct words words_of(const char *format, ...)
{
    struct words words;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(words.text, sizeof words.text, format, arguments);
    va_end(arguments);
    return words;
}

static struct words three_digits(double value, const char *unit)
{
    int decimals = fabs(value) < 9.995 ? 2 : fabs(value) < 99.95 ? 1 : 0;
    return words_of("%.*f %s", decimals, value, unit);
}

struct words seconds_text(double seconds)
{
    double size = fabs(seconds);
    if (size < 0.5e-9)
        return words_of("0 s");
    if (size < 999.5e-9)
        return words_of("%.0f ns", seconds * 1e9);
    if (size < 999.5e-6)
        return three_digits(seconds * 1e6, "us");
    if (size < 999.5e-3)
        return three_digits(seconds * 1e3, "ms");
    if (size < 999.5)
        return three_digits(seconds, "s");
    if (size < 7200)
        return three_digits(seconds / 60, "min");
    return size < 3600e6 ? three_digits(seconds / 3600, "h") : words_of("%.2e h", seconds / 3600);
}

struct words bytes_text(double bytes)
{
    static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    size_t unit = 0;
    for (; fabs(bytes) >= 1024 && unit + 1 < COUNT_OF(units); unit++)
        bytes /= 1024;
    return unit && bytes != floor(bytes) ? three_digits(bytes, units[unit])
                                         : words_of("%.0f %s", bytes, units[unit]);
}

struct words count_text(double count)
{
    if (fabs(count) >= 1e12)
        return words_of("%.2e", count);
    if (fabs(count) < 1000)
        return words_of("%.0f", count);
    return words_of("%s,%03.0f", count_text(trunc(count / 1000)).text,
                    floor(fmod(fabs(count), 1000)));
}

struct words share_text(double share)
{
    return words_of("%.1f%%", share * 100);
}

struct words percent_text(double share)
{
    if (share > 0 && share < 0.0005)
        return words_of("under 0.1%%");
    return share > 0 && share < 0.095 ? share_text(share) : words_of("%.0f%%", share * 100);
}

struct words factor_text(double factor)
{
    return three_digits(factor, "x");
}

struct words counted(double count, const char *noun)
{
    return words_of("%s %s%s", count_text(count).text, noun, count == 1 ? "" : "s");
}
