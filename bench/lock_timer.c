/*
 * Times each hold of a zone's lock. The linker's --wrap puts this between the
 * lock and its callers, in a copy of the module that only the benchmark loads.
 *
 * The longest hold, in nanoseconds, is kept in the file that BENCH_LOCK_FILE
 * names. The clock is the thread's own, which stands still while the kernel
 * runs something else.
 */

#include "zone/ngx_http_apf_zone.h"


typeof(ngx_http_apf_lock) __real_ngx_http_apf_lock, __wrap_ngx_http_apf_lock;
typeof(ngx_http_apf_unlock) __real_ngx_http_apf_unlock,
    __wrap_ngx_http_apf_unlock;

static _Atomic uint64_t *longest_ns;
static uint64_t taken_ns;


static __attribute__((constructor)) void
map_file(void)
{
    const char *path = getenv("BENCH_LOCK_FILE");
    int fd = path != NULL ? open(path, O_RDWR) : -1;

    longest_ns = mmap(NULL, sizeof(*longest_ns), PROT_READ | PROT_WRITE,
        MAP_SHARED, fd, 0);

    if (longest_ns == MAP_FAILED) {
        perror("cannot map BENCH_LOCK_FILE");
        exit(1);
    }

    (void) close(fd);
}


static uint64_t
thread_ns(void)
{
    struct timespec now;

    (void) clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);

    return (uint64_t) now.tv_sec * APF_NS_PER_S + (uint64_t) now.tv_nsec;
}


uint64_t
__wrap_ngx_http_apf_lock(ngx_http_apf_zone_t *zone)
{
    uint64_t now_ns = __real_ngx_http_apf_lock(zone);

    taken_ns = thread_ns();

    return now_ns;
}


void
__wrap_ngx_http_apf_unlock(ngx_http_apf_zone_t *zone, uint64_t now_ns)
{
    __real_ngx_http_apf_unlock(zone, now_ns);

    uint64_t held_ns = thread_ns() - taken_ns;
    uint64_t known_ns = *longest_ns;

    while (held_ns > known_ns
           && !atomic_compare_exchange_weak(longest_ns, &known_ns, held_ns))
    {
        /* Another worker has raised it. */
    }
}
