#include "pmpi/loader/definers.h"

static bool is_letter(char character, char lower)
{
    return (character | ('a' - 'A')) == lower;
}

bool is_mpi_name(const char *name)
{
    return is_letter(name[0], 'm') && is_letter(name[1], 'p') && is_letter(name[2], 'i') &&
           name[3 + is_letter(name[3], 'x')] == '_';
}

const char *public_name(const char *name)
{
    return name + (is_letter(*name, 'p') && is_mpi_name(name + 1));
}

/* Darshan has a PMPI_Init too. */
bool module_is_mpi(const struct module *module)
{
    return module_lookup(module, "PMPI_Init") && module_lookup(module, "PMPI_Comm_rank");
}

bool module_is_binding(const struct module *module)
{
    return module_lookup(module, "pmpi_comm_rank_") || module_lookup(module, "pmpi_comm_rank_f08_");
}

bool module_is_ours(const struct module *module)
{
    return module_lookup(module, "mpitrace_front") || module_lookup(module, "mpitrace_back_end");
}

struct question {
    const struct linkage *linkage;
    const char *name;
    const struct module *importer;
    size_t first;
    struct definer answer;
};

/* Which of the later modules see each other cannot be read, but an importer sees what it needs. */
static bool settles(const struct module *module, void *context)
{
    struct question *question = context;
    void *address = module->number < question->first ? NULL : module_lookup(module, question->name);
    if (!address || module_is_ours(module))
        return false;
    const struct module *importer = question->importer;
    bool seen = module->number < question->linkage->global_modules || !importer ||
                importer->headers == module->headers || module_needs(importer, module);
    if (seen || !question->answer.address)
        question->answer = (struct definer){address, *module};
    return seen;
}

struct definer definer_of(const struct linkage *linkage, const char *name,
                          const struct module *importer, size_t first)
{
    struct question question = {linkage, name, importer, first, {.module.path = ""}};
    modules_find(settles, &question, &(struct module){0});
    return question.answer;
}

bool is_of_mpi(const struct linkage *linkage, const struct module *module)
{
    return linkage->mpi.headers &&
           (module->headers == linkage->mpi.headers || module_is_binding(module));
}
