#include "pmpi/sites/sites.h"

#include "pmpi/base/shared.h"
#include "pmpi/core/recorder.h"
#include "pmpi/sites/coarrays.h"

#include <limits.h>
#include <pthread.h>
#include <stdlib.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct map addresses, modules, frames, sites;
static uint32_t frame_count;
static bool routine_defined[ROUTINE_COUNT];

static uint32_t number_module(const struct module *module)
{
    struct text build_id = module_build_id(module), name = text_of(module->path);
    struct key key = {1 + name.length, hash_text(hash_text(0, build_id.bytes, build_id.length),
                                                 name.bytes, name.length)};
    bool is_new;
    uint32_t id_plus_1 = recorder_number(&modules, key, &is_new);
    if (is_new) {
        char *path = realpath(name.length ? module->path : "/proc/self/exe", NULL);
        define((struct definition){DEFINE_MODULE, NUMBERS(id_plus_1 - 1),
                                   TEXTS(path ? text_of(path) : name, build_id)});
        free(path);
    }
    return id_plus_1;
}

static bool in_coarray_runtime(const struct module *executable, uintptr_t address)
{
    static struct code_range runtime;
    /* Threads that race here find the same, and dlsym must not be called under our lock. */
    if (!ACQUIRE(runtime.end)) {
        struct code_range found = coarray_runtime_in(executable);
        SHARE(runtime.start, found.start);
        PUBLISH(runtime.end, found.end + 1);
    }
    return address > PEEK(runtime.start) && address < PEEK(runtime.end);
}

static struct code_address describe_module(const struct module *module)
{
    char *real = realpath("/proc/self/exe", NULL);
    const char *executable = real ? real : "program";
    const char *path = *module->path ? module->path : executable;
    struct code_address code = {.role = module_role(module),
                                .owner =
                                    (uint8_t)owner_of_module(path, is_packaged_program(executable)),
                                .is_interpreter = is_interpreter(path)};
    free(real);
    return code;
}

/* What all addresses of a module have in common. */
static struct code_address locate_module(const struct module *module)
{
    struct key key = {2, (uintptr_t)module->headers};
    pthread_mutex_lock(&lock);
    struct code_address *known = map_find(&addresses, key);
    struct code_address code = known ? *known : (struct code_address){0};
    pthread_mutex_unlock(&lock);
    if (known)
        return code;
    code = describe_module(module);
    pthread_mutex_lock(&lock);
    code.module_plus_1 = number_module(module);
    if ((known = recorder_insert(&addresses, key, sizeof code)))
        *known = code;
    pthread_mutex_unlock(&lock);
    return code;
}

struct code_address sites_locate(uintptr_t address)
{
    struct key key = {1, address};
    pthread_mutex_lock(&lock);
    struct code_address *known = map_find(&addresses, key);
    struct code_address code = known ? *known : (struct code_address){0};
    pthread_mutex_unlock(&lock);
    if (known)
        return code;

    struct module module;
    bool mapped = module_at(address, &module);
    if (mapped)
        code = locate_module(&module);
    code.offset = address - module.bias;
    if (mapped && !*module.path && in_coarray_runtime(&module, address))
        code.role = MODULE_RUNTIME;
    pthread_mutex_lock(&lock);
    if ((known = recorder_insert(&addresses, key, sizeof code)))
        *known = code;
    pthread_mutex_unlock(&lock);
    return code;
}

uint32_t sites_module(const struct module *module)
{
    pthread_mutex_lock(&lock);
    uint32_t id_plus_1 = number_module(module);
    pthread_mutex_unlock(&lock);
    return id_plus_1;
}

/* Under the lock, so that frames are defined in the order of their ids. */
static uint32_t add_frame(struct definition fields)
{
    uint64_t numbers[4] = {frame_count};
    for (size_t i = 0; i < fields.number_count; i++)
        numbers[1 + i] = fields.numbers[i];
    define((struct definition){fields.kind, numbers, 1 + fields.number_count, fields.texts,
                               fields.text_count});
    return ++frame_count;
}

uint32_t sites_add_frame(struct definition fields)
{
    pthread_mutex_lock(&lock);
    uint32_t frame = add_frame(fields);
    pthread_mutex_unlock(&lock);
    return frame;
}

static uint32_t frame_for(struct key key, struct definition fields)
{
    pthread_mutex_lock(&lock);
    uint32_t *known = recorder_insert(&frames, key, sizeof *known);
    if (known && !*known)
        *known = add_frame(fields);
    uint32_t frame = known ? *known : 0;
    pthread_mutex_unlock(&lock);
    return frame;
}

uint32_t sites_frame(struct code_address code, uint32_t caller)
{
    struct key key = {(uint64_t)caller << 32 | (code.module_plus_1 + 2), code.offset};
    return frame_for(key, (struct definition){DEFINE_FRAME,
                                              NUMBERS(caller, code.module_plus_1, code.offset),
                                              NULL, 0});
}

uint32_t sites_source_frame(const struct source_line *source, uint32_t caller)
{
    struct text function = text_of(source->function), file = text_of(source->file);
    uint64_t hash = hash_text(source->line, function.bytes, function.length);
    struct key key = {(uint64_t)caller << 32 | 1, hash_text(hash, file.bytes, file.length)};
    return frame_for(key, (struct definition){DEFINE_SOURCE_FRAME, NUMBERS(caller, source->line),
                                              TEXTS(function, file)});
}

uint32_t sites_cut_frame(void)
{
    return frame_for((struct key){UINT64_MAX, 0}, (struct definition){.kind = DEFINE_CUT_FRAME});
}

uint32_t sites_site(unsigned routine, uint32_t frame, uint32_t stack)
{
    bool is_new;
    pthread_mutex_lock(&lock);
    if (!routine_defined[routine]) {
        routine_defined[routine] = true;
        const struct routine *known = &routines[routine];
        define((struct definition){DEFINE_ROUTINE, NUMBERS(routine, known->role),
                                   TEXTS(text_of(known->name), text_of(known->family))});
    }
    uint32_t id_plus_1 =
        recorder_number(&sites, (struct key){routine + 1, (uint64_t)stack << 32 | frame}, &is_new);
    if (is_new)
        DEFINE(DEFINE_SITE, id_plus_1 - 1, routine, frame, stack);
    pthread_mutex_unlock(&lock);
    return id_plus_1 ? id_plus_1 - 1 : 0;
}

void sites_forget_addresses(void)
{
    pthread_mutex_lock(&lock);
    map_free(&addresses);
    pthread_mutex_unlock(&lock);
}
