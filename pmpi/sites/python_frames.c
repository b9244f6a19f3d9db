#include "pmpi/sites/python_frames.h"

#include "pmpi/base/shared.h"

#include <string.h>

static const struct python_layout layouts[] = {
    {"3.9.", 24, -1, 32, 104, 24, false}, {"3.10.", 24, -1, 32, 96, 24, false},
    {"3.11.", 56, 8, 32, 56, 48, false},  {"3.12.", 56, 0, 0, 56, 8, true},
    {"3.13.", 72, -1, 0, 56, 8, true},
};

const struct python_layout *python_layout_of(const char *version)
{
    bool released = version[strspn(version, "0123456789.")] == ' ';
    if (!released || strstr(version, "free-threading"))
        return NULL;
    for (size_t i = 0; i < COUNT_OF(layouts); i++)
        if (strncmp(version, layouts[i].series, strlen(layouts[i].series)) == 0)
            return &layouts[i];
    return NULL;
}
