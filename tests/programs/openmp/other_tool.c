/* Another OMPT tool, which says that the runtime has started it. */
#include <stdio.h>

struct tool {
    int (*initialize)(void *, int, void *);
    void (*finalize)(void *);
    void *data;
};

static int initialize(void *look_up, int device, void *data)
{
    (void)look_up, (void)device, (void)data;
    puts("the other tool runs");
    return 1;
}

static void finalize(void *data)
{
    (void)data;
}

struct tool *ompt_start_tool(unsigned version, const char *runtime)
{
    (void)version, (void)runtime;
    static struct tool tool = {initialize, finalize, NULL};
    return &tool;
}
