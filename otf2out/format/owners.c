#include "otf2out/format/owners.h"

#include "otf2out/common/vector.h"
#include "otf2out/format/archive.h"

#include <fnmatch.h>
#include <string.h>

#define INTERPRETERS "@(libpython[0-9]*|python*([0-9.])?([dmt]))"

/* By the file's name, wherever a cluster has installed it. */
static const struct {
    enum owner owner;
    const char *pattern;
} known_modules[] = {
    {OWNED_BY_TRACER, "libmpitrace[.-]*"},
    {OWNED_BY_MPI, "libmpi@(|ch|cxx|chcxx|fort|chfort|_cxx|_mpifh|_usempi*|_abi).so*"},
    {OWNED_BY_MPI, "libmpi@(|ch|fort|cxx)_@(aocc|amd|gnu|cray|intel|nvidia|ibm)*.so*"},
    {OWNED_BY_MPI, "@(mca_*|libmca_common_*|libopen-pal|libopen-rte|libpmi?([2x])|libcaf_*).so*"},
    {OWNED_BY_MPI, "lib@(uc[cmpst]|uct_*|fabric|psm2|psm_infinipath|ibverbs|rdmacm|hcoll).so*"},
    {OWNED_BY_OPENMP, "lib@(gomp|omp|iomp5|nvomp|craymp)[.-]*"},
    {OWNED_BY_LANGUAGE, "lib@(c|m|mvec|dl|rt|pthread|gcc_s|stdc++|c++|c++abi|[atl]san|ubsan)[.-]*"},
    {OWNED_BY_LANGUAGE, "lib@(gfortran|quadmath|ifcore?(mt)|imf|svml|intlc|irc|flang*|nvf)[.-]*"},
    {OWNED_BY_LANGUAGE, "@(ld-*.so*|ld64.so*|linux-vdso*)"},
    {OWNED_BY_LANGUAGE, INTERPRETERS},
    {OWNED_BY_LIBRARY, "lib@(?(c|open|flexi|pn)blas|lapack|blis|mkl_|sci_|armpl|essl|?(p)fftw)*"},
    {OWNED_BY_LIBRARY, "lib@(scalapack|blacs|elpa|?(p)arpack|magma|gsl|scipy_|cublas|cufft)*"},
    {OWNED_BY_LIBRARY, "lib@(petsc|slepc|HYPRE|?([sdcz])mumps|superlu|sundials_|trilinos_)*"},
    {OWNED_BY_LIBRARY, "lib@(?(par)metis|?(pt)scotch|zoltan|p4est|boost_|kokkos|tbb)*"},
    {OWNED_BY_LIBRARY, "lib@(hdf5|?(p)netcdf|adios|cgns|silo|darshan)*"},
    {OWNED_BY_LIBRARY, "lib@(z|zstd|bz2|lzma|sz|cuda|cudart|amdhip64|hwloc|numa|ffi)[.-]*"},
};

static bool matches(const char *pattern, const char *text)
{
    return fnmatch(pattern, text, FNM_EXTMATCH) == 0;
}

static bool is_in_system_folder(const char *path)
{
    return matches("?(/usr)/@(bin|lib|lib64|libexec)/*", path);
}

static enum owner owner_by_name(const char *path)
{
    for (size_t i = 0; i < COUNT_OF(known_modules); i++)
        if (matches(known_modules[i].pattern, basename(path)))
            return known_modules[i].owner;
    return OWNED_BY_NOBODY;
}

bool is_packaged_program(const char *path)
{
    return is_in_system_folder(path) && owner_by_name(path) == OWNED_BY_NOBODY;
}

bool is_interpreter(const char *path)
{
    return matches(INTERPRETERS, basename(path));
}

bool is_shared_library(const char *path)
{
    return matches("*.so?(.*)", basename(path));
}

enum owner owner_of_python_file(const char *path)
{
    /* Its task pools wait for threads and run the tasks, which is no time in MPI. */
    if (strstr(path, "/mpi4py/") && !strstr(path, "/mpi4py/futures/"))
        return OWNED_BY_MPI;
    bool installed = strstr(path, "/site-packages/") || strstr(path, "/dist-packages/") ||
                     strstr(path, "/lib/python3") || strstr(path, "/lib64/python3") ||
                     strstr(path, "<frozen ") || strstr(path, "<__array_function__");
    return installed ? OWNED_BY_LIBRARY : OWNED_BY_APPLICATION;
}

enum owner owner_of_module(const char *path, bool packaged)
{
    enum owner owner = *path ? owner_by_name(path) : OWNED_BY_NOBODY;
    if (owner != OWNED_BY_NOBODY || !*path)
        return owner;
    if (!is_shared_library(path))
        return OWNED_BY_APPLICATION;
    owner = owner_of_python_file(path); /* an extension module is as its package */
    return owner == OWNED_BY_APPLICATION && !packaged && is_in_system_folder(path)
               ? OWNED_BY_LIBRARY
               : owner;
}

bool is_system_header(const char *path)
{
    return strncmp(path, "/usr/include/", strlen("/usr/include/")) == 0 ||
           strstr(path, "/include/c++/") || strstr(path, "/lib/gcc/") ||
           strstr(path, "/lib/clang/");
}

const char *owner_name(enum owner owner)
{
    static const char *const names[] = {
        [OWNED_BY_NOBODY] = OWNER_UNKNOWN,  [OWNED_BY_APPLICATION] = OWNER_APPLICATION,
        [OWNED_BY_LIBRARY] = OWNER_LIBRARY, [OWNED_BY_LANGUAGE] = OWNER_LIBRARY,
        [OWNED_BY_MPI] = OWNER_MPI,         [OWNED_BY_OPENMP] = OWNER_OPENMP,
        [OWNED_BY_TRACER] = OWNER_TRACER};
    return names[owner];
}
