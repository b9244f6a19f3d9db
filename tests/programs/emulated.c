/* qemu-user has no process_vm_readv, through which the sampler reads stacks. The build under qemu
 * is linked with --wrap=syscall and gets this one, which reads through /proc as safely. */
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

long wrapped_syscall(long number, ...) __asm__("__wrap_syscall");

static long read_own_memory(const struct iovec *to, const struct iovec *from)
{
    long fd = syscall(SYS_openat, AT_FDCWD, "/proc/thread-self/mem", O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return -1;
    long bytes = syscall(SYS_pread64, fd, to->iov_base, to->iov_len, from->iov_base);
    syscall(SYS_close, fd);
    if (bytes < 0)
        errno = EFAULT;
    return bytes;
}

long wrapped_syscall(long number, ...)
{
    long words[6];
    va_list list;
    va_start(list, number);
    for (int i = 0; i < 6; i++)
        words[i] = va_arg(list, long);
    va_end(list);
    if (number == SYS_process_vm_readv)
        return read_own_memory((const struct iovec *)words[1], (const struct iovec *)words[3]);
    return syscall(number, words[0], words[1], words[2], words[3], words[4], words[5]);
}
