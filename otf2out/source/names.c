#include "otf2out/source/names.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

static char *demangle(struct demangler *demangler, const char *symbol)
{
    if (!demangler->tried) {
        demangler->tried = true;
        demangler->library = dlopen("libstdc++.so.6", RTLD_LAZY | RTLD_LOCAL | RTLD_NODELETE);
        void *address =
            dlsym(demangler->library ? demangler->library : RTLD_DEFAULT, "__cxa_demangle");
        memcpy(&demangler->demangle, &address, sizeof address);
        dlerror(); /* not for the application to find */
    }
    int status;
    return demangler->demangle ? demangler->demangle(symbol, NULL, NULL, &status) : NULL;
}

char *name_of_symbol(struct demangler *demangler, const char *symbol)
{
    /* gfortran writes __module_MOD_procedure. */
    const char *procedure = strncmp(symbol, "__", 2) == 0 ? strstr(symbol, "_MOD_") : NULL;
    if (procedure)
        symbol = procedure + strlen("_MOD_");

    /* A dot begins what the compiler made of it, as in ".constprop.0", and an @ its version. */
    char *name = strndup(symbol, *symbol ? 1 + strcspn(symbol + 1, ".@") : 0);
    char *demangled = name && strncmp(name, "_Z", 2) == 0 ? demangle(demangler, name) : NULL;
    if (!demangled)
        return name;
    free(name);
    return demangled;
}

void demangler_close(struct demangler *demangler)
{
    if (demangler->library)
        dlclose(demangler->library);
}
