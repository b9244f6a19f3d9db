/* When a delete callback of MPI_COMM_SELF fails, Open MPI skips those that would follow, and ours
 * is the last. The other ranks could not tell that from a slow callback, so we watch for it. */
#include "pmpi/intercept/hooks.h"
#include "pmpi/run/shutdown.h"

#include <errno.h>
#include <stdlib.h>

#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

typedef MPI_Comm_delete_attr_function delete_function;
typedef int create_function(MPI_Comm_copy_attr_function *, delete_function *, int *, void *);

#ifdef OPEN_MPI
/* Newest first, as MPI uses a freed key again. Never removed: attributes outlive their key. */
static struct keyval {
    int key;
    delete_function *callback;
    struct keyval *next;
} * keyvals;

static struct keyval *find_keyval(int key)
{
    struct keyval *keyval = ACQUIRE(keyvals);
    while (keyval && keyval->key != key)
        keyval = keyval->next;
    return keyval;
}

static int run_callback(MPI_Comm comm, int key, void *value, void *state)
{
    static _Thread_local unsigned depth;
    depth++;
    int result = PEEK(find_keyval(key)->callback)(comm, key, value, state);
    if (--depth == 0 && result != MPI_SUCCESS && comm == MPI_COMM_SELF)
        shutdown_after_failed_callback();
    return result;
}

static void remember(struct keyval *fresh, int key, delete_function *callback)
{
    struct keyval *known = find_keyval(key);
    if (known) {
        SHARE(known->callback, callback);
        free(fresh);
        return;
    }
    *fresh = (struct keyval){key, callback, ACQUIRE(keyvals)};
    while (!__atomic_compare_exchange_n(&keyvals, &fresh->next, fresh, true, __ATOMIC_ACQ_REL,
                                        __ATOMIC_ACQUIRE))
        ;
}

static int create_watched(create_function *create, MPI_Comm_copy_attr_function *copy,
                          delete_function *callback, int *key, void *state)
{
    int saved_errno = errno;
    struct keyval *fresh = callback && key ? malloc(sizeof *fresh) : NULL;
    errno = saved_errno;
    int result = create(copy, fresh ? run_callback : callback, key, state);
    if (fresh && result == MPI_SUCCESS)
        remember(fresh, *key, callback);
    else
        free(fresh);
    return result;
}
#else
#define create_watched(create, ...) (create)(__VA_ARGS__)
#endif

#define KEYVAL_WRAPPER(name)                                                                       \
    EXPORT int name(MPI_Comm_copy_attr_function *copy, delete_function *callback, int *key,        \
                    void *state)                                                                   \
    {                                                                                              \
        struct call call;                                                                          \
        if (!call_begin(&call, ROUTINE_##name, CALLER))                                            \
            return P##name(copy, callback, key, state);                                            \
        int result = create_watched(P##name, copy, callback, key, state);                          \
        call_end(&call);                                                                           \
        call_finish(&call);                                                                        \
        return result;                                                                             \
    }

KEYVAL_WRAPPER(MPI_Comm_create_keyval)
#ifdef HAVE_MPI_Keyval_create
KEYVAL_WRAPPER(MPI_Keyval_create)
#endif
