/*
 * "explain": where a request would go. It is put through the steps of a real
 * one, short of asking the scheduler.
 */

#include "admin/ngx_http_apf_question.h"
#include "request/ngx_http_apf_request.h"

#include "classify/apf_explain.h"
#include "export/apf_objects.h"


/* As much of a request as the steps read. */
typedef struct {
    ngx_http_apf_ctx_t ctx;
    ngx_http_request_t request;
    ngx_connection_t connection;
    struct sockaddr nowhere;
    ngx_table_elt_t accept;
} ngx_http_apf_dummy_t;


static void
ngx_http_apf_dummy_init(ngx_http_apf_dummy_t *dummy,
    const ngx_http_apf_question_t *question)
{
    dummy->connection.addr_text = question->address.name;
    dummy->connection.sockaddr = question->address.sockaddr
                                     ? question->address.sockaddr
                                     : &dummy->nowhere;

    ngx_str_set(&dummy->accept.key, "Accept");
    dummy->accept.value = ngx_http_apf_to_ngx(
        question->accept.len ? question->accept : APF_STR(""));

    dummy->request.pool = question->pool;
    dummy->request.connection = &dummy->connection;
    dummy->request.headers_in.headers.part =
        (ngx_list_part_t) { &dummy->accept, 1, NULL };

    dummy->ctx.request = &dummy->request;
    dummy->ctx.user = question->core.identity.user;
}


static uint32_t
ngx_http_apf_explain_seats(ngx_http_apf_ctx_t *ctx,
    ngx_http_apf_question_t *question)
{
    ngx_http_apf_value_t stated = {
        .complex.value = ngx_http_apf_to_ngx(question->seats),
        .index = NGX_ERROR,
    };

    ngx_http_apf_loc_conf_t alcf = { .seats = &stated };
    apf_work_t work;

    uint32_t seats = ngx_http_apf_size(ctx, &alcf, &question->core, &work);
    uint64_t now_ns = ngx_http_apf_lock(ctx->zone);

    if (seats == 0) {
        seats = ngx_http_apf_size_locked(ctx, &work, now_ns);
    }

    const apf_level_state_t *level = apf_scheduler_level(ctx->zone->scheduler,
        ctx->schema->level->object.id);

    if (level != NULL) {
        seats = ngx_min(seats, level->max_width);
    }

    ngx_http_apf_unlock(ctx->zone, now_ns);

    return seats;
}


static void
ngx_http_apf_write_misses(apf_writer_t *out,
    const apf_explanation_t *explanation)
{
    apf_json_raw(out, "skipped", "[");

    for (size_t i = 0; i < explanation->miss_count; i++) {
        const apf_miss_t *miss = &explanation->misses[i];

        apf_json_raw(out, NULL, "\n{");
        apf_json_text(out, "schema", miss->schema->object.name);
        apf_json_text(out, "reason", miss->reason);
        apf_json_close(out, "}");
    }

    apf_json_close(out, "]");
}


static bool
ngx_http_apf_answer(ngx_http_apf_page_t *page,
    ngx_http_apf_question_t *question, const apf_explanation_t *explanation)
{
    const apf_schema_t *schema = explanation->schema;
    apf_writer_t *out = &page->body;
    bool exempt = schema->level->queuing.kind == APF_LEVEL_EXEMPT;

    ngx_http_apf_dummy_t dummy = {
        .ctx = { .zone = page->zone, .schema = schema },
    };

    ngx_http_apf_dummy_init(&dummy, question);
    ngx_http_apf_find_flow(&dummy.ctx, &question->core);

    apf_str_t flow = ngx_http_apf_flow_name(&dummy.ctx);

    page->content_type = NGX_HTTP_APF_JSON;

    apf_json_raw(out, NULL, "{");
    apf_json_text(out, "schema", schema->object.name);
    apf_json_text(out, "level", schema->level->object.name);
    apf_json_text(out, "flow_by", apf_flow_source(schema));
    apf_json_text(out, "flow", flow);
    apf_json_number(out, "seats",
        exempt ? 0 : ngx_http_apf_explain_seats(&dummy.ctx, question));
    apf_json_flag(out, "exempt", exempt);
    apf_json_flag(out, "matched", explanation->matched);
    ngx_http_apf_write_misses(out, explanation);
    apf_json_close(out, "}\n");

    return flow.data != NULL && !question->failed;
}


ngx_int_t
ngx_http_apf_explain_page(ngx_http_apf_page_t *page)
{
    ngx_http_apf_question_t question;
    apf_explanation_t explanation;

    ngx_int_t rc = ngx_http_apf_question_read(&question, page);

    if (rc != NGX_OK) {
        return rc == NGX_DECLINED ? NGX_OK : NGX_HTTP_INTERNAL_SERVER_ERROR;
    }

    bool ok = apf_explain(page->zone->classifier, &question.core, &explanation)
              && ngx_http_apf_answer(page, &question, &explanation);

    apf_arena_free(&explanation.arena);

    return ok ? NGX_OK : NGX_HTTP_INTERNAL_SERVER_ERROR;
}
