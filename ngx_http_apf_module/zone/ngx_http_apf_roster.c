/*
 * A worker holds a robust mutex for life. The kernel marks it when the worker
 * ends, however it ends, and unlike a process id it is never another's.
 *
 * A bell is an eventfd that nobody reads and epoll watches for edges. An old
 * worker cannot be given new descriptors, so the master makes a fixed set, and
 * workers share one when there are too few.
 */

#include "zone/ngx_http_apf_zone.h"

#include <sys/eventfd.h>


#define NGX_HTTP_APF_MAX_WORKER INT32_MAX

_Static_assert(NGX_MAX_PROCESSES <= APF_MAX_OWNERS, "too many slots");


/* What one cycle has of the roster, and passes on to the next. */
typedef struct {
    ngx_cycle_t *cycle;
    ngx_fd_t bell_fds[NGX_HTTP_APF_BELLS];
} ngx_http_apf_roster_ctx_t;


ngx_http_apf_roster_t *ngx_http_apf_roster;
const ngx_fd_t *ngx_http_apf_bell_fds;
ngx_http_apf_worker_t ngx_http_apf_self;


/*
 * Each cycle has its own descriptors for the same bells, and closes them when
 * it ends or fails. So the master keeps none once the roster has gone.
 */
static ngx_int_t
ngx_http_apf_open_bells(ngx_http_apf_roster_ctx_t *ctx,
    const ngx_http_apf_roster_ctx_t *old)
{
    for (ngx_uint_t i = 0; i < NGX_HTTP_APF_BELLS; i++) {
        ngx_pool_cleanup_t *cleanup = ngx_pool_cleanup_add(ctx->cycle->pool,
            sizeof(ngx_pool_cleanup_file_t));
        if (cleanup == NULL) {
            return NGX_ERROR;
        }

        ngx_fd_t fd = old ? fcntl(old->bell_fds[i], F_DUPFD_CLOEXEC, 0)
                          : eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC);
        if (fd == -1) {
            ngx_log_error(NGX_LOG_EMERG, ctx->cycle->log, ngx_errno,
                "cannot open an eventfd");
            return NGX_ERROR;
        }

        *(ngx_pool_cleanup_file_t *) cleanup->data = (ngx_pool_cleanup_file_t) {
            .fd = fd,
            .name = (u_char *) "eventfd",
            .log = ctx->cycle->log,
        };

        cleanup->handler = ngx_pool_cleanup_file;
        ctx->bell_fds[i] = fd;
    }

    return NGX_OK;
}


static ngx_int_t
ngx_http_apf_make_lives(ngx_http_apf_roster_t *roster, ngx_log_t *log)
{
    pthread_mutexattr_t attributes;

    (void) pthread_mutexattr_init(&attributes);
    (void) pthread_mutexattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);

    ngx_err_t err =
        pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST);

    for (ngx_uint_t i = 0; err == 0 && i < NGX_MAX_PROCESSES; i++) {
        err = pthread_mutex_init(&roster->members[i].life, &attributes);
    }

    (void) pthread_mutexattr_destroy(&attributes);

    if (err != 0) {
        ngx_log_error(NGX_LOG_EMERG, log, err, "cannot make a robust mutex");
        return NGX_ERROR;
    }

    return NGX_OK;
}


static ngx_int_t
ngx_http_apf_roster_init(ngx_shm_zone_t *shm_zone, void *old)
{
    ngx_http_apf_roster_ctx_t *ctx = shm_zone->data;
    ngx_cycle_t *cycle = ctx->cycle;
    ngx_slab_pool_t *slab = (ngx_slab_pool_t *) shm_zone->shm.addr;

    ngx_event_conf_t *ecf =
        ngx_event_get_conf(cycle->conf_ctx, ngx_event_core_module);

    if (ngx_strcmp(ecf->name, "epoll") != 0) {
        ngx_log_error(NGX_LOG_EMERG, cycle->log, 0,
            "\"apf_zone\" needs the \"epoll\" event method, not \"%s\"",
            ecf->name);
        return NGX_ERROR;
    }

    if (ngx_http_apf_open_bells(ctx, old) != NGX_OK) {
        return NGX_ERROR;
    }

    if (old != NULL) {
        return NGX_OK;
    }

    slab->data = ngx_slab_calloc(slab, sizeof(ngx_http_apf_roster_t));
    if (slab->data == NULL) {
        return NGX_ERROR;
    }

    return ngx_http_apf_make_lives(slab->data, cycle->log);
}


ngx_int_t
ngx_http_apf_roster_declare(ngx_conf_t *cf)
{
    ngx_http_apf_main_conf_t *amcf =
        ngx_http_conf_get_module_main_conf(cf, ngx_http_apf_module);

    if (amcf->roster != NULL) {
        return NGX_OK;
    }

    ngx_http_apf_roster_ctx_t *ctx = ngx_palloc(cf->pool, sizeof(*ctx));
    if (ctx == NULL) {
        return NGX_ERROR;
    }

    ctx->cycle = cf->cycle;

    /* No zone has an empty name. */
    amcf->roster =
        ngx_http_apf_shared_memory_add(cf, (ngx_str_t) ngx_string(""),
            sizeof(ngx_http_apf_roster_t) + 8 * ngx_pagesize);
    if (amcf->roster == NULL) {
        return NGX_ERROR;
    }

    amcf->roster->init = ngx_http_apf_roster_init;
    amcf->roster->data = ctx;

    return NGX_OK;
}


ngx_int_t
ngx_http_apf_roster_join(ngx_cycle_t *cycle)
{
    ngx_http_apf_main_conf_t *amcf =
        ngx_http_cycle_get_module_main_conf(cycle, ngx_http_apf_module);

    ngx_http_apf_roster_t *roster =
        ((ngx_slab_pool_t *) amcf->roster->shm.addr)->data;
    ngx_http_apf_roster_ctx_t *ctx = amcf->roster->data;
    ngx_http_apf_member_t *member = &roster->members[ngx_process_slot];
    ngx_http_apf_worker_t self = member->worker + APF_MAX_OWNERS;

    if (member->worker == 0 || self > NGX_HTTP_APF_MAX_WORKER) {
        self = ngx_process_slot + APF_MAX_OWNERS;
    }

    /* First, or the slot's last worker would seem to be alive again. */
    member->departed = member->worker;

    ngx_err_t err = pthread_mutex_lock(&member->life);

    if (err == EOWNERDEAD) {
        err = pthread_mutex_consistent(&member->life);
    }

    if (err != 0) {
        ngx_log_error(NGX_LOG_EMERG, cycle->log, err,
            "pthread_mutex_lock() failed");
        return NGX_ERROR;
    }

    member->pid = ngx_pid;
    member->worker = self;

    ngx_http_apf_roster = roster;
    ngx_http_apf_bell_fds = ctx->bell_fds;
    ngx_http_apf_self = self;

    return NGX_OK;
}


/* While two ask at once, one may be told yes in error; but none after a no. */
bool
ngx_http_apf_is_alive(ngx_http_apf_worker_t worker)
{
    ngx_http_apf_member_t *member =
        &ngx_http_apf_roster->members[ngx_http_apf_slot(worker)];

    if (member->worker != worker || member->departed == worker) {
        return false;
    }

    ngx_err_t err = pthread_mutex_trylock(&member->life);

    if (err == EOWNERDEAD) {
        err = pthread_mutex_consistent(&member->life);
    }

    if (err != 0) {
        return true;
    }

    member->departed = worker;
    (void) pthread_mutex_unlock(&member->life);

    return false;
}


ngx_http_apf_worker_t
ngx_http_apf_neighbour(ngx_pid_t *pid)
{
    for (ngx_uint_t i = 1; i < NGX_MAX_PROCESSES; i++) {
        ngx_uint_t slot = (ngx_process_slot + i) % NGX_MAX_PROCESSES;

        ngx_http_apf_member_t *member = &ngx_http_apf_roster->members[slot];
        ngx_http_apf_worker_t worker = member->worker;

        *pid = member->pid;

        if (worker != 0 && ngx_http_apf_is_alive(worker)) {
            return worker;
        }
    }

    return 0;
}


APF_DETOUR void
ngx_http_apf_ring(ngx_http_apf_bells_t bells)
{
    for (; bells != 0; bells &= bells - 1) {
        ngx_fd_t bell = ngx_http_apf_bell_fds[__builtin_ctz(bells)];

        if (eventfd_write(bell, 1) == -1) {
            ngx_log_error(NGX_LOG_ALERT, ngx_cycle->log, ngx_errno,
                "eventfd_write() failed");
        }
    }
}
