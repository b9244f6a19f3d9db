AC_PREREQ([2.69])
AC_INIT([mpitrace], [0.1.0])
AC_CONFIG_SRCDIR([otf2out/format/journal.h])
AC_CONFIG_AUX_DIR([.build-aux])
AC_CONFIG_MACRO_DIRS([.build-aux/m4])
AC_CONFIG_HEADERS([config.h])
AM_INIT_AUTOMAKE([1.15 foreign subdir-objects tar-ustar -Wall -Wno-portability -Wno-override])
AM_SILENT_RULES([yes])

dnl MPITRACE_MISSING(what, Debian package, RPM package)
AC_DEFUN([MPITRACE_MISSING],
  [AC_MSG_ERROR([$1 not found: install $2 (Debian, Ubuntu) or $3 (Fedora, RHEL). Without root, see doc/installing.md])])

AC_ARG_VAR([MPICC], [C compiler wrapper of the MPI to build for (default: mpicc)])
AC_ARG_VAR([MPICXX], [its C++ wrapper, for the tests (default: named like MPICC)])
AC_ARG_VAR([MPIFC], [its Fortran wrapper, or "no" (default: named like MPICC)])
AC_ARG_VAR([MPIEXEC], [its launcher, for the tests (default: named like MPICC)])
AC_ARG_VAR([PYTHON], [Python 3.8 or later, which generates the wrappers])

: ${MPICC:=mpicc}
AS_IF([$MPICC --version >/dev/null 2>&1], [],
  [MPITRACE_MISSING([a working MPI compiler wrapper "$MPICC" (set MPICC=)],
                    [libopenmpi-dev or libmpich-dev], [openmpi-devel or mpich-devel])])
CC=$MPICC
: ${MPICXX:=`echo "$MPICC" | sed 's,mpicc\(@<:@^/@:>@*\)$,mpicxx\1,'`}
: ${MPIFC:=`echo "$MPICC" | sed 's,mpicc\(@<:@^/@:>@*\)$,mpif90\1,'`}
: ${MPIEXEC:=`echo "$MPICC" | sed 's,_abi$,,; s,mpicc\(@<:@^/@:>@*\)$,mpiexec\1,'`}

AC_PROG_CC
AC_USE_SYSTEM_EXTENSIONS
AC_SYS_LARGEFILE
AM_PROG_AR
LT_INIT([disable-static])

AC_CHECK_HEADER([mpi.h], [],
  [MPITRACE_MISSING([mpi.h], [libopenmpi-dev or libmpich-dev], [openmpi-devel or mpich-devel])])
AC_CHECK_DECL([OPEN_MPI], [MPI_FLAVOUR=openmpi], [MPI_FLAVOUR=mpich], [#include <mpi.h>])
AC_SUBST([MPI_FLAVOUR])

dnl The tag keeps apart two installations of one version. See otf2out/common/back_ends.h.
AC_CHECK_DECL([MPI_ABI_VERSION], [MPI_FAMILY=abi], [MPI_FAMILY=$MPI_FLAVOUR],
  [#include <mpi.h>
   #if MPI_ABI_VERSION < 1 || defined OPEN_MPI || defined MPICH_NAME
   #undef MPI_ABI_VERSION
   #endif])
AS_CASE([$MPI_FAMILY], [abi], [macros=MPI_ABI_VERSION], [mpich], [macros=MPICH_VERSION],
  [macros="OMPI_MAJOR_VERSION . OMPI_MINOR_VERSION . OMPI_RELEASE_VERSION"])
printf '#include <mpi.h>\nmpitrace_version %s\n' "$macros" | $CC $CPPFLAGS -E -x c - >conftest.i
mpi_version=`sed -n '/^mpitrace_version/,$p' conftest.i | grep -v '^#' | sed s/mpitrace_version// | tr -cd 0-9a-z.`
mpi_tag=`grep -m1 '/mpi\.h"' conftest.i | cksum | cut -c1-4`
mpi_library=`$CC $LDFLAGS -shared -Wl,--trace -o conftest.so -x c /dev/null | grep -m1 -o '/@<:@^ ()@:>@*/libmpi@<:@^ ()/@:>@*\.so'`
AC_SUBST([MPI_LIBDIR], [`dirname "${mpi_library:-/usr/lib/libmpi.so}"`])
AC_SUBST([MPI_FAMILY])
AC_SUBST([BACK_END], [$MPI_FAMILY-$mpi_version-$mpi_tag])
AC_MSG_NOTICE([the back end is $BACK_END])

AC_CHECK_MEMBERS([MPI_Status._ucount, MPI_Status.count_hi_and_cancelled], [], [], [#include <mpi.h>])

AC_MSG_CHECKING([for the Fortran bindings of $MPIFC])
AS_IF([test "x$MPIFC" != xno && $MPIFC --version >/dev/null 2>&1], [have_fortran=yes],
  [have_fortran=no; MPIFC=no])
AC_MSG_RESULT([$have_fortran])

AM_PATH_PYTHON([3.8], [], [MPITRACE_MISSING([Python 3.8 or later], [python3], [python3])])

m4_ifndef([PKG_PROG_PKG_CONFIG], [m4_fatal([pkg-config's macros not found: install pkg-config])])
PKG_PROG_PKG_CONFIG
AS_IF([test -z "$PKG_CONFIG"], [MPITRACE_MISSING([pkg-config], [pkg-config], [pkgconf])])
PKG_CHECK_MODULES([OTF2], [otf2 >= 3.0], [],
  [MPITRACE_MISSING([OTF2 3.0 or later], [libotf2-trace-dev], [otf2-devel])])
PKG_CHECK_MODULES([ZLIB], [zlib], [], [MPITRACE_MISSING([zlib], [zlib1g-dev], [zlib-devel])])
PKG_CHECK_MODULES([LIBDW], [libdw libelf], [],
  [MPITRACE_MISSING([libdw], [libdw-dev], [elfutils-devel])])
PKG_CHECK_MODULES([JANSSON], [jansson >= 2.11], [],
  [MPITRACE_MISSING([Jansson], [libjansson-dev], [jansson-devel])])
dnl Not linked: the library loads it by this path, apart from the application's own.
PKG_CHECK_MODULES([HWLOC], [hwloc >= 2.1 hwloc < 3], [],
  [MPITRACE_MISSING([hwloc 2 (2.1 or later)], [libhwloc-dev], [hwloc-devel])])
AC_DEFINE_UNQUOTED([HWLOC_LIBRARY], ["`$PKG_CONFIG --variable=libdir hwloc`/libhwloc.so.15"],
  [The path of hwloc's shared library.])
dnl A shared library outside the loader's folders must be found without LD_LIBRARY_PATH. Only the
dnl analyzer searches hwloc's folder, since what lies beside hwloc must stay out of the application.
run_paths() {
  for flag in $[1]; do
    AS_CASE([$flag], [-L/*],
      [ls "${flag@%:@-L}"/lib*.so* >/dev/null 2>&1 && printf ' %s' "-Wl,-rpath,${flag@%:@-L}"])
  done
}
LDFLAGS=$LDFLAGS`run_paths "$OTF2_LIBS $ZLIB_LIBS $LIBDW_LIBS $JANSSON_LIBS"`
HWLOC_LIBS=$HWLOC_LIBS`run_paths "$HWLOC_LIBS"`
PKG_CHECK_MODULES([CMOCKA], [cmocka], [have_cmocka=yes],
  [have_cmocka=no
   AC_MSG_WARN([cmocka not found, so the unit tests will be skipped: install libcmocka-dev])])
AM_CONDITIONAL([HAVE_CMOCKA], [test "$have_cmocka" = yes])

AC_ARG_WITH([ompt],
  [AS_HELP_STRING([--with-ompt=DIR], [the folder of omp-tools.h, or "no" to leave OpenMP out
                                      (default: where the compiler or clang has it)])])
have_ompt=no
AS_IF([test "x$with_ompt" != xno], [
  AC_MSG_CHECKING([for omp-tools.h])
  AS_CASE([$with_ompt],
    [""|yes], [ompt_folders="/usr/include `clang -print-resource-dir 2>/dev/null`/include
                 /usr/lib/llvm-*/lib/clang/*/include /usr/lib*/clang/*/include"],
    [ompt_folders=$with_ompt])
  saved_CPPFLAGS=$CPPFLAGS
  for folder in $ompt_folders; do
    dnl Searched last, since clang's stddef.h and its like lie beside it.
    CPPFLAGS="$saved_CPPFLAGS -idirafter $folder"
    AC_COMPILE_IFELSE([AC_LANG_PROGRAM([#include <omp-tools.h>], [return ompt_parallel_league;])],
      [have_ompt=yes; OMPT_CPPFLAGS="-idirafter $folder"; break])
  done
  CPPFLAGS=$saved_CPPFLAGS
  AC_MSG_RESULT([$have_ompt])
  AS_IF([test $have_ompt = yes], [AC_DEFINE([HAVE_OMPT], [1], [Whether OpenMP can be recorded.])],
    [test -n "$with_ompt"], [MPITRACE_MISSING([omp-tools.h], [libomp-dev], [libomp-devel])],
    [AC_MSG_WARN([omp-tools.h not found, so OpenMP will not be recorded: install libomp-dev])])])
AC_SUBST([OMPT_CPPFLAGS])
AM_CONDITIONAL([HAVE_OMPT], [test $have_ompt = yes])

AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [make compiler warnings errors])])
WARNING_CFLAGS="-Wall -Wextra -Wshadow -Wstrict-prototypes -Wformat=2"
dnl GCC 8 warns of fields left out of an array's designated entry, which later ones allow.
AC_COMPILE_IFELSE([AC_LANG_SOURCE([[#pragma GCC diagnostic error "-Wmissing-field-initializers"
                                    struct { int a, b; } pairs[] = {[0] = {1}};]])],
  [], [WARNING_CFLAGS="$WARNING_CFLAGS -Wno-missing-field-initializers"])
AS_IF([test "x$enable_werror" = xyes], [WARNING_CFLAGS="$WARNING_CFLAGS -Werror"])
AC_SUBST([WARNING_CFLAGS])

AC_ARG_ENABLE([sanitizer],
  [AS_HELP_STRING([--enable-sanitizer=LIST], [build with -fsanitize=LIST, such as address,undefined])])
AS_IF([test -n "$enable_sanitizer" && test "$enable_sanitizer" != no],
  [SANITIZER=$enable_sanitizer
   SANITIZER_FLAGS="-fsanitize=$SANITIZER -fno-sanitize-recover=all -fno-omit-frame-pointer"])
AC_SUBST([SANITIZER])
AC_SUBST([SANITIZER_FLAGS])

AC_CONFIG_FILES([Makefile pmpi/mpitrace.pc tests/build.ini])
AC_OUTPUT
