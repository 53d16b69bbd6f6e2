/*
 * The "name=value" parameters of a directive, and its errors.
 */

#ifndef NGX_HTTP_APF_PARAMETER_H
#define NGX_HTTP_APF_PARAMETER_H

#include "ngx_http_apf.h"


typedef struct ngx_http_apf_parameter_s ngx_http_apf_parameter_t;

/* Stores the value in field. Like a directive, it returns an NGX_CONF_ code. */
typedef char *ngx_http_apf_setter_t(ngx_conf_t *cf,
    const ngx_http_apf_parameter_t *parameter, ngx_str_t value, void *field);

struct ngx_http_apf_parameter_s {
    ngx_str_t name;
    ngx_http_apf_setter_t *set; /* NULL: a word with no value */
    size_t offset;
    uint32_t min;
    uint32_t max;
    bool repeats;
};


/*
 * Reads the arguments that follow the directive's first. The table ends with
 * an empty name. Sets a bit of *given for each entry that was used.
 */
char *ngx_http_apf_read_parameters(ngx_conf_t *cf,
    const ngx_http_apf_parameter_t *table, void *target, uint32_t *given);

ngx_http_apf_setter_t ngx_http_apf_set_number;  /* uint32_t */
ngx_http_apf_setter_t ngx_http_apf_set_percent; /* uint32_t */
ngx_http_apf_setter_t ngx_http_apf_set_time_ms; /* uint64_t */
ngx_http_apf_setter_t ngx_http_apf_set_text;    /* ngx_str_t */


/* The directive's first argument, unless that is a parameter. */
char *ngx_http_apf_read_name(ngx_conf_t *cf, ngx_str_t *name);

apf_origin_t ngx_http_apf_origin(ngx_conf_t *cf);

/* Logs what the core has reported, and frees the report. */
char *ngx_http_apf_report(ngx_conf_t *cf, apf_report_t *report);


#define ngx_http_apf_conf_error(cf, ...)                                       \
    (ngx_conf_log_error(NGX_LOG_EMERG, cf, 0, __VA_ARGS__),                    \
        (char *) NGX_CONF_ERROR)


static ngx_inline bool
ngx_http_apf_is(ngx_str_t text, const char *word)
{
    return apf_str_equal(ngx_http_apf_from_ngx(text), apf_str(word));
}


#endif /* NGX_HTTP_APF_PARAMETER_H */
