/*
 * A zone's lock: one word that names the worker that holds it. A worker that
 * finds the holder dead takes the lock over and rebuilds the scheduler.
 *
 * nginx's own mutex cannot tell the next holder of a death, and a robust
 * pthread mutex costs ten times as much to take and leave.
 */

#include "zone/ngx_http_apf_zone.h"

#include <sys/syscall.h>


/* Set in the word while someone may be asleep on it. */
#define NGX_HTTP_APF_SLEEPERS (UINT32_C(1) << 31)

#define NGX_HTTP_APF_SPINS    200
#define NGX_HTTP_APF_SLEEP_NS 10000000

/* From <linux/futex.h>, which musl systems may lack. */
#define NGX_HTTP_APF_FUTEX_WAIT 0
#define NGX_HTTP_APF_FUTEX_WAKE 1


static ngx_inline bool
ngx_http_apf_lock_swap(_Atomic uint32_t *lock, uint32_t old, uint32_t new)
{
    return atomic_compare_exchange_strong(lock, &old, new);
}


/* Returns whether the lock was taken from a dead worker. */
static APF_DETOUR bool
ngx_http_apf_lock_contended(_Atomic uint32_t *lock)
{
    for (int spins = ngx_ncpu > 1 ? NGX_HTTP_APF_SPINS : 0; spins; spins--) {
        ngx_cpu_pause();

        if (*lock == 0 && ngx_http_apf_lock_swap(lock, 0, ngx_http_apf_self)) {
            return false;
        }
    }

    for (;;) {
        uint32_t word = *lock;

        if (word == 0 || !ngx_http_apf_is_alive(word & ~NGX_HTTP_APF_SLEEPERS))
        {
            if (ngx_http_apf_lock_swap(lock, word,
                    ngx_http_apf_self | NGX_HTTP_APF_SLEEPERS))
            {
                return word != 0;
            }

        } else if (ngx_http_apf_lock_swap(lock, word,
                       word | NGX_HTTP_APF_SLEEPERS)) {
            /* A holder that dies wakes nobody. */
            struct timespec timeout = { .tv_nsec = NGX_HTTP_APF_SLEEP_NS };

            (void) syscall(SYS_futex, lock, NGX_HTTP_APF_FUTEX_WAIT,
                word | NGX_HTTP_APF_SLEEPERS, &timeout);
        }
    }
}


static ngx_inline void
ngx_http_apf_lock_leave(_Atomic uint32_t *lock)
{
    if (atomic_exchange(lock, 0) & NGX_HTTP_APF_SLEEPERS) {
        (void) syscall(SYS_futex, lock, NGX_HTTP_APF_FUTEX_WAKE, 1);
    }
}


/* nginx's cached time differs between workers, and could seem to go back. */
static ngx_inline uint64_t
ngx_http_apf_now_ns(void)
{
    struct timespec now;

    (void) clock_gettime(CLOCK_MONOTONIC, &now);

    return (uint64_t) now.tv_sec * APF_NS_PER_S + (uint64_t) now.tv_nsec;
}


void
ngx_http_apf_vacate_locked(ngx_http_apf_zone_t *zone, uint16_t slot,
    uint64_t now_ns)
{
    apf_scheduler_remove_owner(zone->scheduler, slot, now_ns);

    /* Last, so that a roll call finishes the work if this worker dies. */
    atomic_signal_fence(memory_order_seq_cst);
    zone->shared->workers[slot] = 0;
}


void
ngx_http_apf_roll_call_locked(ngx_http_apf_zone_t *zone, uint64_t now_ns)
{
    ngx_http_apf_shared_t *shared = zone->shared;

    for (uint32_t slot = 0; slot < shared->slot_count; slot++) {
        ngx_http_apf_worker_t worker = shared->workers[slot];

        if (worker != 0 && worker != ngx_http_apf_self
            && !ngx_http_apf_is_alive(worker))
        {
            ngx_log_error(NGX_LOG_NOTICE, ngx_cycle->log, 0,
                "apf zone \"%V\" frees %uD requests of a dead worker",
                &zone->name, zone->scheduler->owners[slot].tickets);

            ngx_http_apf_vacate_locked(zone, slot, now_ns);
        }
    }
}


static APF_DETOUR void
ngx_http_apf_recover_locked(ngx_http_apf_zone_t *zone)
{
    uint64_t now_ns = ngx_http_apf_now_ns();

    ngx_log_error(NGX_LOG_NOTICE, ngx_cycle->log, 0,
        "apf zone \"%V\" takes its lock from a dead worker", &zone->name);

    apf_scheduler_rebuild(zone->scheduler, now_ns);
    ngx_http_apf_roll_call_locked(zone, now_ns);
}


uint64_t
ngx_http_apf_lock(ngx_http_apf_zone_t *zone)
{
    _Atomic uint32_t *lock = &zone->shared->lock;

    if (!ngx_http_apf_lock_swap(lock, 0, ngx_http_apf_self)
        && ngx_http_apf_lock_contended(lock))
    {
        ngx_http_apf_recover_locked(zone);
    }

    return ngx_http_apf_now_ns();
}


void
ngx_http_apf_unlock(ngx_http_apf_zone_t *zone, uint64_t now_ns)
{
    ngx_http_apf_bells_t bells = 0;
    uint16_t slot;

    while (apf_scheduler_next_to_wake(zone->scheduler, &slot)) {
        if (slot == ngx_http_apf_slot(ngx_http_apf_self)) {
            ngx_http_apf_collect_locked(zone, now_ns);

        } else {
            bells |= ngx_http_apf_bell(slot);
        }
    }

    ngx_http_apf_lock_leave(&zone->shared->lock);

    if (bells != 0) {
        ngx_http_apf_ring(bells);
    }
}
