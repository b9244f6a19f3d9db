#include "pmpi/sites/python.h"

#include "pmpi/core/settings.h"
#include "pmpi/sites/python_frames.h"
#include "pmpi/sites/sites.h"

#include <dlfcn.h>
#include <pthread.h>

/* All in Python 3.9 and later. Objects are opaque here, so no header or library is needed. */
#define PYTHON_API(X)                                                                              \
    X(const char *, Py_GetVersion, (void))                                                         \
    X(int, Py_IsInitialized, (void))                                                               \
    X(void *, PyGILState_GetThisThreadState, (void))                                               \
    X(int, PyGILState_Check, (void))                                                               \
    X(void *, PyInterpreterState_Main, (void))                                                     \
    X(void *, PyInterpreterState_ThreadHead, (void *))                                             \
    X(void *, PyThreadState_Next, (void *))                                                        \
    X(int, PyGILState_Ensure, (void))                                                              \
    X(void, PyGILState_Release, (int))                                                             \
    X(void, PyErr_Fetch, (void **, void **, void **))                                              \
    X(void, PyErr_Restore, (void *, void *, void *))                                               \
    X(void *, PyThreadState_GetFrame, (void *))                                                    \
    X(void *, PyFrame_GetBack, (void *))                                                           \
    X(void *, PyFrame_GetCode, (void *))                                                           \
    X(int, PyFrame_GetLineNumber, (void *))                                                        \
    X(void *, PyUnicode_InternFromString, (const char *))                                          \
    X(void *, PyObject_GetAttr, (void *, void *))                                                  \
    X(const char *, PyUnicode_AsUTF8, (void *))                                                    \
    X(void, Py_DecRef, (void *))

static struct {
#define X(result, name, parameters) result(*name) parameters; /* NOLINT: a declarator */
    PYTHON_API(X)
#undef X
    int (*PyGC_Disable)(void), (*PyGC_Enable)(void); /* from 3.10 on */
    bool complete;
    const struct python_layout *layout; /* null until a call has held the lock, or if unknown */
} api;

/* Code that is compiled anew in a loop would otherwise be kept for ever. */
enum { MAX_STEPS = 1 << 14, MAX_PATH_STEPS = 3 * MAX_STACK_DEPTH };

/* A question is a routine plus 1, whose site is wanted, or this. */
enum { UNDER_LIBRARY = ROUTINE_COUNT + 1 };

union answer {
    uint32_t site;
    struct python_frames frames;
};

/* The remembered paths form a tree, from the question outwards through the frames. */
struct step {
    uint32_t number;
    bool answers; /* or else the frames further out matter too */
    union answer answer;
};

/* The frames that an answer rests on. */
struct path {
    const struct python_layout *layout; /* null if the answer is not to be remembered */
    const void *frame;                  /* the next one */
    unsigned count;
    struct python_position positions[MAX_PATH_STEPS];
};

static void find_api(void)
{
    api.complete = true;
#define X(result, name, parameters)                                                                \
    api.complete &= !!(*(void **)&api.name = dlsym(RTLD_DEFAULT, #name));
    PYTHON_API(X)
#undef X
    *(void **)&api.PyGC_Disable = dlsym(RTLD_DEFAULT, "PyGC_Disable");
    *(void **)&api.PyGC_Enable = dlsym(RTLD_DEFAULT, "PyGC_Enable");
}

/* It lasts as long as the code object, which its running frame keeps. */
static const char *text_attribute(void *code, const char *name)
{
    void *key = api.PyUnicode_InternFromString(name);
    void *value = key ? api.PyObject_GetAttr(code, key) : NULL;
    const char *text = value ? api.PyUnicode_AsUTF8(value) : NULL;
    api.Py_DecRef(value);
    api.Py_DecRef(key);
    return text ? text : "";
}

static bool is_machinery(const char *file)
{
    return strstr(file, "/mpi4py/util/") || strstr(file, "<frozen ");
}

static struct key step_key(uint32_t previous, struct python_position position)
{
    return (struct key){(uint64_t)previous << 32 | position.instruction, position.code};
}

static bool recall(const struct map *steps, const struct python_layout *layout,
                   const void *thread_state, uint32_t question, union answer *answer)
{
    const void *frame = python_top_frame(layout, thread_state);
    for (uint32_t previous = question;; frame = python_caller(layout, frame)) {
        const struct step *step =
            map_find(steps, step_key(previous, python_position(layout, frame)));
        if (!step)
            return false;
        if (step->answers) {
            *answer = step->answer;
            return true;
        }
        previous = step->number;
    }
}

static void remember(struct map *steps, const struct path *path, uint32_t question,
                     union answer answer)
{
    uint32_t previous = question;
    for (unsigned i = 0; i < path->count; i++) {
        struct step *step = map_insert(steps, step_key(previous, path->positions[i]), sizeof *step);
        if (!step)
            return;
        if (!step->number)
            step->number = UNDER_LIBRARY + (uint32_t)steps->used;
        if (i + 1 == path->count)
            *step = (struct step){step->number, true, answer};
        previous = step->number;
    }
}

/* Goes on to the frame that the interface says runs `code`, or with null to the chain's end. False,
 * and the path is given up, if the structures say otherwise. */
static bool follow(struct path *path, const void *code)
{
    for (bool may_skip = true; path->layout && path->count < MAX_PATH_STEPS; may_skip = false) {
        struct python_position position = python_position(path->layout, path->frame);
        bool found = position.code == (uintptr_t)code;
        if (!found && !(may_skip && path->layout->entry_frames))
            break;
        path->positions[path->count++] = position;
        path->frame = python_caller(path->layout, path->frame);
        if (found)
            return true;
    }
    path->layout = NULL;
    return false;
}

/* Returns how many, innermost first. */
static unsigned read_lines(void *thread_state, unsigned depth, struct path *path,
                           struct source_line *lines)
{
    unsigned count = 0;
    void *frame = api.PyThreadState_GetFrame(thread_state);
    while (frame && count < depth) {
        void *code = api.PyFrame_GetCode(frame);
        int line = api.PyFrame_GetLineNumber(frame);
        lines[count] = (struct source_line){text_attribute(code, "co_name"),
                                            text_attribute(code, "co_filename"),
                                            line > 0 ? (uint32_t)line : 0};
        count += !is_machinery(lines[count].file);
        /* The path keeps its reference, so that no other code can ever have this address. */
        if (!follow(path, code))
            api.Py_DecRef(code);
        void *caller = count < depth ? api.PyFrame_GetBack(frame) : NULL;
        api.Py_DecRef(frame);
        frame = caller;
    }
    if (count < depth)
        follow(path, NULL);
    return count;
}

static uint32_t chain(const struct source_line *lines, unsigned count, uint32_t caller)
{
    while (count > 0)
        caller = sites_source_frame(&lines[--count], caller);
    return caller;
}

static struct python_frames define_frames(const struct source_line *lines, unsigned count,
                                          unsigned depth)
{
    unsigned first = 0;
    while (first < count && owner_of_python_file(lines[first].file) != OWNED_BY_APPLICATION)
        first++;
    first = first < count ? first : 0;
    return (struct python_frames){
        chain(lines + first, count - first < depth ? count - first : depth, 0),
        chain(lines, count, count == MAX_STACK_DEPTH ? sites_cut_frame() : 0)};
}

/* With the interpreter's lock. */
static COLD bool ask(const struct python_asker *asker, void *thread_state, uint32_t question,
                     union answer *answer)
{
    if (!PEEK(api.layout))
        SHARE(api.layout, python_layout_of(api.Py_GetVersion()));
    struct path path;
    path.layout = asker->steps && asker->steps->used < MAX_STEPS ? PEEK(api.layout) : NULL;
    path.frame = path.layout ? python_top_frame(path.layout, thread_state) : NULL;
    path.count = 0;
    /* Asking allocates, and a collection would run destructors in the middle of a library's call.
     */
    bool was_collecting = api.PyGC_Disable && api.PyGC_Disable();
    void *type, *value, *traceback;
    api.PyErr_Fetch(&type, &value, &traceback);
    struct source_line lines[MAX_STACK_DEPTH];
    unsigned count = read_lines(
        thread_state, question == UNDER_LIBRARY ? MAX_STACK_DEPTH : asker->depth, &path, lines);
    api.PyErr_Restore(type, value, traceback);
    if (was_collecting)
        api.PyGC_Enable();
    if (!count)
        return false;
    if (question == UNDER_LIBRARY)
        answer->frames = define_frames(lines, count, asker->depth);
    else
        answer->site = sites_site(question - 1, chain(lines, count, 0), 0);
    if (asker->steps && path.layout)
        remember(asker->steps, &path, question, *answer);
    return true;
}

static bool gets_lock_at_once(void *thread_state)
{
    return api.PyGILState_Check() ||
           (api.PyInterpreterState_ThreadHead(api.PyInterpreterState_Main()) == thread_state &&
            !api.PyThreadState_Next(thread_state));
}

static bool find_answer(const struct python_asker *asker, uint32_t question, union answer *answer)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, find_api);
    void *thread_state =
        api.complete && api.Py_IsInitialized() ? api.PyGILState_GetThisThreadState() : NULL;
    if (!thread_state)
        return false;
    const struct python_layout *layout = asker->steps ? PEEK(api.layout) : NULL;
    /* The main thread frees the others' frames when it ends Python, so they read under the lock. */
    bool is_main = layout && asker->is_main_thread;
    if (is_main && recall(asker->steps, layout, thread_state, question, answer))
        return true;
    if (question == UNDER_LIBRARY && !gets_lock_at_once(thread_state))
        return false;
    int lock = api.PyGILState_Ensure();
    bool found =
        (layout && !is_main && recall(asker->steps, layout, thread_state, question, answer)) ||
        ask(asker, thread_state, question, answer);
    api.PyGILState_Release(lock);
    return found;
}

bool python_site(const struct python_asker *asker, unsigned routine, uint32_t *site)
{
    union answer answer;
    if (!find_answer(asker, routine + 1, &answer))
        return false;
    *site = answer.site;
    return true;
}

HOT bool python_known_site(const struct map *steps, unsigned routine, uint32_t *site)
{
    const struct python_layout *layout = PEEK(api.layout);
    void *thread_state =
        layout && api.Py_IsInitialized() ? api.PyGILState_GetThisThreadState() : NULL;
    union answer answer;
    if (!thread_state || !recall(steps, layout, thread_state, routine + 1, &answer))
        return false;
    *site = answer.site;
    return true;
}

struct python_frames python_frames_under_library(const struct python_asker *asker)
{
    union answer answer;
    return find_answer(asker, UNDER_LIBRARY, &answer) ? answer.frames : (struct python_frames){0};
}
