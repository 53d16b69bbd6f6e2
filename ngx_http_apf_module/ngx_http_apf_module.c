/*
 * API Priority and Fairness: the module's directives and its hooks into nginx.
 *
 *     directives/  reads the configuration
 *     zone/        keeps the memory, lock and bells that workers share
 *     request/     takes a request from arrival to release
 *     http/        reads and writes nginx's request, for those steps
 *     fleet/       leases a zone's seats from a budget that replicas share
 *     admin/       shows operators what goes on
 *
 * ngx_http_apf_reload.c starts and stops them in each process.
 */

#include "admin/ngx_http_apf_admin.h"
#include "directives/ngx_http_apf_directives.h"
#include "directives/ngx_http_apf_value.h"
#include "fleet/ngx_http_apf_fleet.h"
#include "http/ngx_http_apf_gateway.h"
#include "ngx_http_apf_reload.h"
#include "request/ngx_http_apf_request.h"


#define NGX_HTTP_APF_ANY_CONF                                                  \
    (NGX_HTTP_MAIN_CONF | NGX_HTTP_SRV_CONF | NGX_HTTP_LOC_CONF)


static ngx_int_t ngx_http_apf_init(ngx_conf_t *cf);


/* clang-format off */

static ngx_conf_enum_t  ngx_http_apf_holds[] = {
    { ngx_string("auto"), NGX_HTTP_APF_HOLD_AUTO },
    { ngx_string("response"), NGX_HTTP_APF_HOLD_RESPONSE },
    { ngx_string("header"), NGX_HTTP_APF_HOLD_HEADER },
    { ngx_null_string, 0 }
};


static ngx_conf_enum_t  ngx_http_apf_bufferings[] = {
    { ngx_string("auto"), NGX_HTTP_APF_BUFFERING_AUTO },
    { ngx_string("on"), NGX_HTTP_APF_BUFFERING_ON },
    { ngx_string("off"), NGX_HTTP_APF_BUFFERING_OFF },
    { ngx_null_string, 0 }
};


static ngx_conf_enum_t  ngx_http_apf_log_levels[] = {
    { ngx_string("info"), NGX_LOG_INFO },
    { ngx_string("notice"), NGX_LOG_NOTICE },
    { ngx_string("warn"), NGX_LOG_WARN },
    { ngx_string("error"), NGX_LOG_ERR },
    { ngx_null_string, 0 }
};


static ngx_command_t  ngx_http_apf_commands[] = {

    { ngx_string("apf_zone"),
      NGX_HTTP_MAIN_CONF|NGX_CONF_BLOCK|NGX_CONF_1MORE,
      ngx_http_apf_zone_block,
      NGX_HTTP_MAIN_CONF_OFFSET,
      0,
      NULL },

    { ngx_string("apf_priority_level"),
      NGX_HTTP_APF_ZONE_CONF|NGX_CONF_1MORE,
      ngx_http_apf_priority_level,
      NGX_HTTP_MAIN_CONF_OFFSET,
      0,
      NULL },

    { ngx_string("apf_flowschema"),
      NGX_HTTP_APF_ZONE_CONF|NGX_CONF_1MORE,
      ngx_http_apf_flowschema,
      NGX_HTTP_MAIN_CONF_OFFSET,
      0,
      NULL },

    { ngx_string("apf_manifests"),
      NGX_HTTP_APF_ZONE_CONF|NGX_CONF_TAKE12,
      ngx_http_apf_manifests,
      NGX_HTTP_MAIN_CONF_OFFSET,
      0,
      NULL },

    { ngx_string("apf_fleet"),
      NGX_HTTP_APF_ZONE_CONF|NGX_CONF_1MORE,
      ngx_http_apf_fleet,
      NGX_HTTP_MAIN_CONF_OFFSET,
      0,
      NULL },

    { ngx_string("apf"),
      NGX_HTTP_APF_ANY_CONF|NGX_CONF_TAKE1,
      ngx_http_apf_set_choice,
      NGX_HTTP_LOC_CONF_OFFSET,
      0,
      NULL },

    { ngx_string("apf_user"),
      NGX_HTTP_APF_ANY_CONF|NGX_CONF_TAKE1,
      ngx_http_apf_set_value_slot,
      NGX_HTTP_LOC_CONF_OFFSET,
      offsetof(ngx_http_apf_loc_conf_t, user),
      NULL },

    { ngx_string("apf_groups"),
      NGX_HTTP_APF_ANY_CONF|NGX_CONF_TAKE1,
      ngx_http_apf_set_value_slot,
      NGX_HTTP_LOC_CONF_OFFSET,
      offsetof(ngx_http_apf_loc_conf_t, groups),
      NULL },

    { ngx_string("apf_forward_identity"),
      NGX_HTTP_APF_ANY_CONF|NGX_CONF_FLAG,
      ngx_conf_set_flag_slot,
      NGX_HTTP_LOC_CONF_OFFSET,
      offsetof(ngx_http_apf_loc_conf_t, forward_identity),
      NULL },

    { ngx_string("apf_path"),
      NGX_HTTP_APF_ANY_CONF|NGX_CONF_TAKE1,
      ngx_http_apf_set_value_slot,
      NGX_HTTP_LOC_CONF_OFFSET,
      offsetof(ngx_http_apf_loc_conf_t, path),
      NULL },

    { ngx_string("apf_seats"),
      NGX_HTTP_APF_ANY_CONF|NGX_CONF_TAKE1,
      ngx_http_apf_set_seats,
      NGX_HTTP_LOC_CONF_OFFSET,
      offsetof(ngx_http_apf_loc_conf_t, seats),
      NULL },

    { ngx_string("apf_hold"),
      NGX_HTTP_APF_ANY_CONF|NGX_CONF_TAKE1,
      ngx_conf_set_enum_slot,
      NGX_HTTP_LOC_CONF_OFFSET,
      offsetof(ngx_http_apf_loc_conf_t, hold),
      ngx_http_apf_holds },

    { ngx_string("apf_request_buffering"),
      NGX_HTTP_APF_ANY_CONF|NGX_CONF_TAKE1,
      ngx_conf_set_enum_slot,
      NGX_HTTP_LOC_CONF_OFFSET,
      offsetof(ngx_http_apf_loc_conf_t, request_buffering),
      ngx_http_apf_bufferings },

    { ngx_string("apf_dry_run"),
      NGX_HTTP_APF_ANY_CONF|NGX_CONF_FLAG,
      ngx_conf_set_flag_slot,
      NGX_HTTP_LOC_CONF_OFFSET,
      offsetof(ngx_http_apf_loc_conf_t, dry_run),
      NULL },

    { ngx_string("apf_status"),
      NGX_HTTP_APF_ANY_CONF|NGX_CONF_TAKE1,
      ngx_http_apf_set_status,
      NGX_HTTP_LOC_CONF_OFFSET,
      0,
      NULL },

    { ngx_string("apf_log_level"),
      NGX_HTTP_APF_ANY_CONF|NGX_CONF_TAKE1,
      ngx_conf_set_enum_slot,
      NGX_HTTP_LOC_CONF_OFFSET,
      offsetof(ngx_http_apf_loc_conf_t, log_level),
      ngx_http_apf_log_levels },

    { ngx_string("apf_metrics"),
      NGX_HTTP_LOC_CONF|NGX_CONF_NOARGS,
      ngx_http_apf_set_metrics,
      NGX_HTTP_LOC_CONF_OFFSET,
      0,
      NULL },

    { ngx_string("apf_admin"),
      NGX_HTTP_LOC_CONF|NGX_CONF_NOARGS|NGX_CONF_TAKE1,
      ngx_http_apf_set_admin,
      NGX_HTTP_LOC_CONF_OFFSET,
      0,
      NULL },

      ngx_null_command
};


static ngx_http_module_t  ngx_http_apf_module_ctx = {
    ngx_http_apf_add_variables,            /* preconfiguration */
    ngx_http_apf_init,                     /* postconfiguration */

    ngx_http_apf_create_main_conf,         /* create main configuration */
    ngx_http_apf_init_main_conf,           /* init main configuration */

    NULL,                                  /* create server configuration */
    NULL,                                  /* merge server configuration */

    ngx_http_apf_create_loc_conf,          /* create location configuration */
    ngx_http_apf_merge_loc_conf            /* merge location configuration */
};


ngx_module_t  ngx_http_apf_module = {
    NGX_MODULE_V1,
    &ngx_http_apf_module_ctx,              /* module context */
    ngx_http_apf_commands,                 /* module directives */
    NGX_HTTP_MODULE,                       /* module type */
    NULL,                                  /* init master */
    ngx_http_apf_zones_commit,             /* init module */
    ngx_http_apf_zones_join,               /* init process */
    NULL,                                  /* init thread */
    NULL,                                  /* exit thread */
    ngx_http_apf_zones_leave,              /* exit process */
    NULL,                                  /* exit master */
    NGX_MODULE_V1_PADDING
};

/* clang-format on */


/*
 * Precontent is the first phase at which access has been granted whatever
 * "satisfy" says, and from which it cannot be. Handlers run in reverse order
 * of registration, so this one precedes "try_files" and "mirror".
 */
static ngx_int_t
ngx_http_apf_init(ngx_conf_t *cf)
{
    ngx_http_core_main_conf_t *cmcf =
        ngx_http_conf_get_module_main_conf(cf, ngx_http_core_module);

    ngx_http_handler_pt *handler =
        ngx_array_push(&cmcf->phases[NGX_HTTP_PRECONTENT_PHASE].handlers);
    if (handler == NULL) {
        return NGX_ERROR;
    }

    *handler = ngx_http_apf_handler;

    ngx_http_apf_reply_init();

    /*
     * No mistake in a configuration may fail here. The master's chain of
     * filters is half made, and would stay so for any worker that it replaces.
     */
    ngx_http_apf_values_check(cf);

    return ngx_http_apf_gateways_init(cf);
}
