/*
 * The request that "explain" is asked about.
 */

#ifndef NGX_HTTP_APF_QUESTION_H
#define NGX_HTTP_APF_QUESTION_H

#include "admin/ngx_http_apf_admin.h"


typedef struct {
    apf_str_t name; /* without its "$" */
    apf_str_t value;
} ngx_http_apf_variable_t;


typedef struct {
    apf_request_t core;
    ngx_pool_t *pool;
    bool failed; /* memory ran out */

    ngx_array_t *variables; /* of ngx_http_apf_variable_t */
    ngx_addr_t address;     /* its sockaddr is NULL if none was given */
    apf_str_t accept;
    apf_str_t seats;
} ngx_http_apf_question_t;


/* ngx_http_apf_question.c */

/* NGX_DECLINED once it has written what is wrong with the parameters. */
ngx_int_t ngx_http_apf_question_read(ngx_http_apf_question_t *question,
    ngx_http_apf_page_t *page);


/* ngx_http_apf_stand_in.c */

/* Those that "if=" and "flow=" use, by name and with no values; or NULL. */
ngx_array_t *ngx_http_apf_policy_variables(ngx_pool_t *pool,
    const apf_policy_t *policy);

/* NULL if the policy uses no such variable. */
ngx_http_apf_variable_t *ngx_http_apf_variable_find(ngx_array_t *variables,
    apf_str_t name);

/* An apf_request_t's evaluate(), with the question's values. */
apf_str_t ngx_http_apf_substitute(apf_request_t *request,
    const apf_value_t *value);


#endif /* NGX_HTTP_APF_QUESTION_H */
