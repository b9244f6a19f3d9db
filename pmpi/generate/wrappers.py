"""Writes the C wrappers and the list of routines."""
from __future__ import annotations

import re
from dataclasses import dataclass

from installed import PRELUDE, Prototype
from rules import Hook, Rule

# The routines that programs call by the million. Each gets a copy of its hooks, made for it.
HOT = re.compile(r"MPI_(I?[Ss]s?end|I?[Rr]ecv|Sendrecv|Iprobe|Start(all)?"
                 r"|(Wait|Test)(all|any|some)?|Allreduce|Barrier|Bcast|Wtime)")

POLLS = re.compile(r"MPI_(Iprobe|Test(all|any|some)?)")

# Those of them that make a single transfer.
SHORTCUTS = re.compile(r"MPI_(I?[Ss]s?end|I?[Rr]ecv|Allreduce|Barrier|Bcast)")

NEVER_NULL = {"request", "made", "flag", "index", "outcount", "message", "name", "path", "status"}

# Fields that hold one form of an argument whose type differs between routines.
CONVERSIONS = {"counts": "COUNTS({0})", "freed": "{0} ? (uintptr_t)*{0} : 0"}

NAME_PARTS = [("I?NEIGHBOR_", "neighbours=true"),
              ("FILE_I?READ", "mode=OTF2_IO_OPERATION_MODE_READ"),
              ("FILE_I?WRITE", "mode=OTF2_IO_OPERATION_MODE_WRITE"),
              ("FILE_.*_(ALL|ORDERED)", "collective=true"),
              ("FILE_.*_BEGIN", "split=SPLIT_BEGIN")]

UNDEFINE = """
#undef {name}
#undef P{name}
"""

# Their hooks go through an array, whose length is the first argument.
TAKES_REQUESTS = re.compile(r"MPI_(Startall|(Wait|Test)(all|any|some))")

BODY = """\
    {result} result = P{name}({passed});
{amend}    call_end(&call);
{after}    call_finish(&call);
    return result;
}}
"""

PLAIN_WRAPPER = UNDEFINE + """\
EXPORT {result} {name}({parameters})
{{
    struct call call;
    if (!call_begin(&call, ROUTINE_{name}, CALLER))
        return P{name}({plain});
""" + BODY

HOOKED_WRAPPER = UNDEFINE + """\
EXPORT {result} {name}({parameters})
{{
    struct call call;
    if (!call_prepare(&call, ROUTINE_{name}, CALLER, false))
        return P{name}({plain});
{declaration}{before}    call_enter(&call);
""" + BODY

# In the second copy the compiler knows what becomes of the call, and keeps it in registers.
TIMED_COPIES = UNDEFINE + """\
static NOINLINE HOT {result} unusual_{name}({parameters_and_caller})
{{
    struct call call;
    if (!call_prepare(&call, ROUTINE_{name}, caller, {light}))
        return P{name}({plain});
{declaration}{before}    call_enter(&call);
""" + BODY + """
{usual_head}
{{
    struct call call;
    char frame;
    if (RARELY(!({light})) || !call_begin_if_usual(&call, ROUTINE_{name}, {caller}, &frame))
        return unusual_{name}({plain_and_caller});
{declaration}{shortcut}{before}""" + BODY

# A poll has a third copy, which reads no clock unless it finds something. What it does then is kept
# apart, or every poll would save the registers that this needs.
POLL_WRAPPER = TIMED_COPIES + """
static NOINLINE HOT {result} found_{name}({parameters}, struct thread *thread, {result} result)
{{
    struct call call;
    if (!({light}))
        __builtin_unreachable();
    call_end_untimed(&call, ROUTINE_{name}, thread);
{declaration}{before}{after}    call_finish(&call);
    return result;
}}

static NOINLINE HOT {result} untimed_{name}({parameters}, struct poll *poll)
{{
    struct call call;
    char frame;
    if (!({light}))
        __builtin_unreachable();
    call_begin_untimed(&call, ROUTINE_{name}, poll, &frame);
{declaration}{before}    {result} result = P{name}({passed});
{amend}    if (RARELY(!{is_empty} || !call_count_untimed(&call)))
        return found_{name}({plain}, call.thread, result);
    return result;
}}

EXPORT HOT {result} {name}({parameters})
{{
    struct poll *poll = {light} ? call_untimed_poll(ROUTINE_{name}, CALLER) : NULL;
    return RARELY(!poll) ? usual_{name}({plain}, CALLER) : untimed_{name}({plain}, poll);
}}
"""

SHORTCUT = """\
    struct signature signature = {hook}_signature(&arguments, {starts});
    if (shortcut_take(&call, signature)) {{
{fill_status}        int result = P{name}({passed});
        shortcut_end(&call, signature, {status}, arguments.request, {outcome});
        return result;
    }}
"""


@dataclass
class Routine:
    name: str
    prototype: Prototype
    rule: Rule

    @property
    def hooked(self) -> bool:
        return self.rule.hook != "-"


def fields_of(routine: Routine) -> list[str]:
    """The hook's field for each parameter, or "-"."""
    parameters, listed = routine.prototype.parameters, routine.rule.fields
    if len(listed) > len(parameters):
        raise SystemExit(f"routines.txt: {routine.name} has only {len(parameters)} parameters")
    fields = listed + ["-"] * (len(parameters) - len(listed))
    if routine.hooked and len(listed) < len(parameters) and parameters[-1].type == "MPI_Request *":
        fields[-1] = "request"
    return fields


def constants_in_name(routine: Routine, fields: list[str]) -> list[str]:
    name = re.sub(r"^MPIX?_|_c$", "", routine.name).upper()
    constants = ["persistent=true"] if "request" in fields and name.endswith("_INIT") else []
    if routine.rule.hook == "collective":
        constants.append("op=OTF2_COLLECTIVE_OP_" + re.sub(r"^I?(NEIGHBOR_)?|_INIT$", "", name))
    return constants + [constant for pattern, constant in NAME_PARTS if re.match(pattern, name)]


def initialiser(routine: Routine, fields: list[str]) -> str:
    values = [f".{field} = " + CONVERSIONS.get(field.split(".")[-1], "{0}").format(f"a{i}")
              for i, field in enumerate(fields) if field != "-"]
    constants = routine.rule.constants + constants_in_name(routine, fields)
    return ", ".join(values + ["." + constant.replace("=", " = ") for constant in constants])


def outcome(fields: list[str]) -> str:
    """MPICH 5 reports success for a call that failed, once the application's handler has run."""
    checks = " && ".join(f"arguments.{field}" for field in fields if field in NEVER_NULL)
    return f"{checks} ? result : MPI_ERR_ARG" if checks else "result"


def passed(fields: list[str]) -> str:
    """A hook may put its own status in place of an ignored one."""
    return ", ".join("arguments.status" if field == "status" else f"a{i}"
                     for i, field in enumerate(fields))


def shortcut(routine: Routine, fields: list[str]) -> str:
    fill_status = "        arguments.status = status_to_fill(&call, arguments.status);\n"
    return SHORTCUT.format(
        name=routine.name, hook=routine.rule.hook, starts=str("request" in fields).lower(),
        fill_status=fill_status if "status" in fields else "", passed=passed(fields),
        status="arguments.status" if "status" in fields else "NULL", outcome=outcome(fields))


def wrapper(routine: Routine, hooks: dict[str, Hook]) -> str:
    fields = fields_of(routine)
    declaration = before = amend = after = ""
    if routine.hooked:
        name, hook = routine.rule.hook, hooks[routine.rule.hook]
        values = initialiser(routine, fields)
        declaration = f"    struct {hook.arguments} arguments = {{{values}}};\n"
        before = f"    {name}_before(&call, &arguments);\n" if hook.before else ""
        amend = f"    result = {name}_amend(&arguments, result);\n" if hook.amend else ""
        after = f"    {name}_after(&call, &arguments, {outcome(fields)});\n" if hook.after else ""
        if hook.done:
            after = f"    if (({outcome(fields)}) == MPI_SUCCESS) {name}_done(&call, &arguments);\n"
    declared = [f"{parameter.type} a{i}{parameter.suffix}"
                for i, parameter in enumerate(routine.prototype.parameters)]
    plain = [f"a{i}" for i in range(len(fields))]
    polls = POLLS.fullmatch(routine.name)
    result, parameters = routine.prototype.result, ", ".join(declared) or "void"
    parameters_and_caller = ", ".join([*declared, "const void *caller"])
    caller = "caller" if polls else "CALLER"
    template = (POLL_WRAPPER if polls else TIMED_COPIES if HOT.fullmatch(routine.name)
                else HOOKED_WRAPPER if routine.hooked else PLAIN_WRAPPER)
    return template.format(
        light="a0 <= MAX_USUAL_REQUESTS" if TAKES_REQUESTS.fullmatch(routine.name) else "true",
        name=routine.name, result=result, before=before, after=after,
        amend=amend, parameters=parameters, parameters_and_caller=parameters_and_caller,
        usual_head=(f"static NOINLINE HOT {result} usual_{routine.name}({parameters_and_caller})"
                    if polls else f"EXPORT HOT {result} {routine.name}({parameters})"),
        declaration=declaration,
        shortcut=shortcut(routine, fields) if SHORTCUTS.fullmatch(routine.name) else "",
        caller=caller, is_empty=f"{routine.rule.hook}_is_empty(&arguments, {outcome(fields)})",
        plain=", ".join(plain), plain_and_caller=", ".join([*plain, caller]),
        passed=passed(fields))


def list_entry(routine: Routine, names: set[str]) -> str:
    stem = routine.name[:-len("_c")]
    base = stem if routine.name.endswith("_c") and stem in names else routine.name
    flags = routine.rule.flags + ["hooked"] * routine.hooked
    bits = " | ".join(f"ROUTINE_{flag.upper()}" for flag in flags) or "0"
    return (f'    {{"{routine.name}", "{routine.rule.family}", (void (*)(void)){routine.name}, '
            f"ROUTINE_{base}, OTF2_REGION_ROLE_{routine.rule.role}, {bits}}},\n")


def preamble(files: list[str]) -> str:
    return "".join([PRELUDE, *(f'#include "{file}"\n' for file in files),
                    '\n#pragma GCC diagnostic ignored "-Wdeprecated-declarations"\n'])


def hot_source(routines: list[Routine], hooks: dict[str, Hook], included: list[str]) -> str:
    return preamble(included) + "".join(wrapper(routine, hooks) for routine in routines
                                        if HOT.fullmatch(routine.name))


def source(routines: list[Routine], hooks: dict[str, Hook]) -> str:
    names = {routine.name for routine in routines}
    return "".join([
        preamble(sorted({f"pmpi/intercept/{hook.header}" for hook in hooks.values()})),
        *(wrapper(routine, hooks) for routine in routines
          if routine.rule.hook != "manual" and not HOT.fullmatch(routine.name)),
        "\nconst struct routine routines[ROUTINE_COUNT] = {\n",
        *(list_entry(routine, names) for routine in routines),
        "};\n"])


def header(routines: list[Routine]) -> str:
    return "".join([
        "#ifndef MPITRACE_GENERATED_ROUTINES_H\n#define MPITRACE_GENERATED_ROUTINES_H\n\nenum {\n",
        *(f"    ROUTINE_{routine.name},\n" for routine in routines),
        "    ROUTINE_COUNT\n};\n\n",
        *(f"#define HAVE_{routine.name}\n" for routine in routines
          if routine.rule.hook == "manual"),
        "\n#endif\n"])
