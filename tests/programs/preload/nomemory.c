/* Grants libmpitrace's own code the first GRANTED_ALLOCATIONS requests for memory, and refuses
 * the rest. The application and MPI get all that they ask for. */
#include <errno.h>
#include <link.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

void *__libc_malloc(size_t), *__libc_calloc(size_t, size_t), *__libc_realloc(void *, size_t);

static uintptr_t code_start, code_end;
static atomic_long granted;

static int find_code(struct dl_phdr_info *module, size_t bytes, void *state)
{
    (void)bytes, (void)state;
    for (int i = 0; strstr(module->dlpi_name, "libmpitrace-mpi") && i < module->dlpi_phnum; i++) {
        if (module->dlpi_phdr[i].p_flags & PF_X) {
            code_start = module->dlpi_addr + module->dlpi_phdr[i].p_vaddr;
            code_end = code_start + module->dlpi_phdr[i].p_memsz;
        }
    }
    return 0;
}

__attribute__((constructor)) static void start(void)
{
    const char *count = getenv("GRANTED_ALLOCATIONS");
    granted = count ? strtol(count, NULL, 10) : 0;
}

static int refused(void *caller)
{
    if (!code_end) /* the back end is loaded after us */
        dl_iterate_phdr(find_code, NULL);
    if ((uintptr_t)caller < code_start || (uintptr_t)caller >= code_end || granted-- > 0)
        return 0;
    errno = ENOMEM;
    return 1;
}

void *malloc(size_t bytes)
{
    return refused(__builtin_return_address(0)) ? NULL : __libc_malloc(bytes);
}

void *calloc(size_t count, size_t bytes)
{
    return refused(__builtin_return_address(0)) ? NULL : __libc_calloc(count, bytes);
}

void *realloc(void *old, size_t bytes)
{
    return refused(__builtin_return_address(0)) ? NULL : __libc_realloc(old, bytes);
}

void *mmap(void *at, size_t bytes, int protection, int flags, int fd, off_t offset)
{
    if (refused(__builtin_return_address(0)))
        return MAP_FAILED;
    return (void *)syscall(SYS_mmap, at, bytes, protection, flags, fd, offset);
}
