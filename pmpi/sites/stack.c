#include "pmpi/sites/stack.h"

#include "pmpi/sites/modules.h"

#include <unwind.h>

struct walk {
    uintptr_t innermost;
    bool reached;
    bool (*visit)(uintptr_t, void *);
    void *context;
};

static _Unwind_Reason_Code visit_frame(struct _Unwind_Context *frame, void *context)
{
    struct walk *walk = context;
    uintptr_t address = _Unwind_GetIP(frame);
    walk->reached |= address == walk->innermost;
    bool more = !walk->reached || (address && walk->visit(address, walk->context));
    return more ? _URC_NO_REASON : _URC_END_OF_STACK;
}

void stack_walk(uintptr_t innermost, bool (*visit)(uintptr_t address, void *), void *context)
{
    struct walk walk = {innermost, false, visit, context};
    _Unwind_Backtrace(visit_frame, &walk);
    if (!walk.reached)
        visit(innermost, context);
}

struct search {
    uintptr_t stack;
    struct module library;
    bool outside_library; /* past the new call's own frames */
    bool in_wrapper, left;
};

/* The frame that holds the address is the last one whose stack pointer is not above it. */
static _Unwind_Reason_Code look_for_wrapper(struct _Unwind_Context *frame, void *context)
{
    struct search *search = context;
    if (_Unwind_GetCFA(frame) > search->stack) {
        search->left = !search->in_wrapper;
        return _URC_END_OF_STACK;
    }
    bool ours = module_contains(&search->library, _Unwind_GetIP(frame));
    search->outside_library |= !ours;
    search->in_wrapper = ours && search->outside_library;
    return _URC_NO_REASON;
}

bool stack_has_left(uintptr_t stack)
{
    struct search search = {.stack = stack};
    module_at((uintptr_t)stack_has_left, &search.library);
    _Unwind_Backtrace(look_for_wrapper, &search);
    return search.left;
}
