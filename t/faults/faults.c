/*
 * Preloaded into nginx. A file in the directory $APF_FAULTS turns on a fault:
 *
 *     no-pidfd          pidfd_open() is missing, as before Linux 5.3
 *     stop-in-lock-PID  that process stops once, inside a zone's lock
 *     die-in-lock       the next new worker is killed inside its first lock
 */

#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>


static char directory[PATH_MAX / 2];


/* Workers start with an empty environment. */
static __attribute__((constructor)) void
remember_directory(void)
{
    (void) snprintf(directory, sizeof(directory), "%s", getenv("APF_FAULTS"));
}


/* Like "%.0d", a process id of 0 adds nothing to the name. */
static const char *
fault_file(const char *name, pid_t pid)
{
    static char path[PATH_MAX];

    (void) snprintf(path, sizeof(path), "%s/%s%.0d", directory, name, pid);

    return path;
}


long
syscall(long number, ...)
{
    long (*real)(long, ...) = dlsym(RTLD_NEXT, "syscall");
    long args[6];
    va_list list;

    if (number == SYS_pidfd_open
        && access(fault_file("no-pidfd", 0), F_OK) == 0) {
        errno = ENOSYS;
        return -1;
    }

    va_start(list, number);

    for (int i = 0; i < 6; i++) {
        args[i] = va_arg(list, long);
    }

    va_end(list);

    return real(number, args[0], args[1], args[2], args[3], args[4], args[5]);
}


/* The module reads the clock just after it has taken a lock. */
int
clock_gettime(clockid_t clock, struct timespec *now)
{
    static int locks;
    Dl_info caller;

    if (dladdr(__builtin_return_address(0), &caller)
        && strstr(caller.dli_fname, "ngx_http_apf_module") != NULL)
    {
        if (unlink(fault_file("stop-in-lock-", getpid())) == 0) {
            (void) raise(SIGSTOP);
        }

        if (locks++ == 0 && unlink(fault_file("die-in-lock", 0)) == 0) {
            (void) raise(SIGKILL);
        }
    }

    return (int) syscall(SYS_clock_gettime, clock, now);
}
