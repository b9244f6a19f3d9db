#include "pmpi/flush/background.h"

#include "pmpi/base/app_state.h"
#include "pmpi/base/clock.h"
#include "pmpi/base/large_stack.h"
#include "pmpi/front/thread_words.h"
#include "pmpi/loader/module.h"

#include <dlfcn.h>

static cpu_set_t spare_cpus;
static uint64_t ended_cpu_ns;

void background_threads_follow(pthread_t thread)
{
    cpu_set_t own, its;
    if (sched_getaffinity(0, sizeof own, &own) == 0 &&
        pthread_getaffinity_np(thread, sizeof its, &its) == 0 && !CPU_EQUAL(&own, &its))
        spare_cpus = its;
}

bool has_spare_cpus(void)
{
    return CPU_COUNT(&spare_cpus) > 0;
}

/* glibc takes every module's thread-local data out of each thread's stack. */
static void add_thread_local_bytes(const struct module *module, void *bytes)
{
    for (size_t i = 0; i < module->header_count; i++)
        if (module->headers[i].p_type == PT_TLS)
            *(size_t *)bytes += module->headers[i].p_memsz + module->headers[i].p_align;
}

/* A plain call would reach the library's own pthread_create, past a sanitizer's in front of it. */
static int create(pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *))
{
    __typeof__(pthread_create) *first;
    *(void **)&first = dlsym(RTLD_DEFAULT, "pthread_create");
    starting_background_thread = true;
    int error = first(thread, attributes, run, NULL);
    starting_background_thread = false;
    return error;
}

int background_thread_start(pthread_t *thread, void *(*run)(void *))
{
    size_t stack_bytes = LARGE_STACK_BYTES;
    modules_each(add_thread_local_bytes, &stack_bytes);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, stack_bytes);
    struct app_state state = app_state_save(BLOCK_ALL_SIGNALS); /* the thread inherits the mask */
    int error = create(thread, &attributes, run);
    app_state_restore(&state);
    pthread_attr_destroy(&attributes);
    if (error == 0)
        pthread_setname_np(*thread, "mpitrace");
    if (error == 0 && has_spare_cpus())
        pthread_setaffinity_np(*thread, sizeof spare_cpus, &spare_cpus);
    return error;
}

void background_thread_begin(void)
{
    app_state_save(BLOCK_ALL_SIGNALS); /* for the locale, which a thread does not inherit */
}

void background_thread_end(void)
{
    __atomic_add_fetch(&ended_cpu_ns, clock_ns(CLOCK_THREAD_CPUTIME_ID), __ATOMIC_RELAXED);
}

uint64_t background_ended_cpu_ns(void)
{
    return __atomic_load_n(&ended_cpu_ns, __ATOMIC_RELAXED);
}
