#include "pmpi/sites/python.h"

#include "pmpi/record/recorder.h"

#include <dlfcn.h>

/* All in Python 3.9 and later. Objects are opaque here, so no header or library is needed. */
#define PYTHON_API(X)                                                                              \
    X(int, Py_IsInitialized, (void))                                                               \
    X(void *, PyGILState_GetThisThreadState, (void))                                               \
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
    bool complete;
} api;

static void find_api(void)
{
    api.complete = true;
#define X(result, name, parameters)                                                                \
    api.complete &= !!(*(void **)&api.name = dlsym(RTLD_DEFAULT, #name));
    PYTHON_API(X)
#undef X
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

static uint32_t user_frames(void *thread_state, unsigned depth)
{
    struct source_line lines[MAX_STACK_DEPTH];
    unsigned count = 0;
    void *frame = api.PyThreadState_GetFrame(thread_state);
    while (frame && count < depth) {
        void *code = api.PyFrame_GetCode(frame);
        int line = api.PyFrame_GetLineNumber(frame);
        lines[count] = (struct source_line){text_attribute(code, "co_name"),
                                            text_attribute(code, "co_filename"),
                                            line > 0 ? (uint32_t)line : 0};
        count += !is_machinery(lines[count].file);
        api.Py_DecRef(code);
        void *caller = count < depth ? api.PyFrame_GetBack(frame) : NULL;
        api.Py_DecRef(frame);
        frame = caller;
    }
    uint32_t innermost = 0;
    while (count > 0)
        innermost = sites_source_frame(&lines[--count], innermost);
    return innermost;
}

uint32_t python_frames(unsigned depth)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, find_api);
    void *thread_state =
        api.complete && api.Py_IsInitialized() ? api.PyGILState_GetThisThreadState() : NULL;
    if (!thread_state)
        return 0;
    int lock = api.PyGILState_Ensure();
    void *type, *value, *traceback;
    api.PyErr_Fetch(&type, &value, &traceback);
    uint32_t innermost = user_frames(thread_state, depth);
    api.PyErr_Restore(type, value, traceback);
    api.PyGILState_Release(lock);
    return innermost;
}
