/*
 * As much of the Kubernetes API as "kubectl get" and "describe" ask for.
 */

#include "admin/ngx_http_apf_admin.h"

#include "base/apf_text.h"
#include "export/apf_objects.h"


#define NGX_HTTP_APF_VERSION                                                   \
    "{\"groupVersion\":\"" APF_GROUP_VERSION "\",\"version\":\"v1\"}"

#define NGX_HTTP_APF_GROUP                                                     \
    "\"name\":\"" APF_GROUP "\",\"versions\":[" NGX_HTTP_APF_VERSION "],"      \
    "\"preferredVersion\":" NGX_HTTP_APF_VERSION

#define NGX_HTTP_APF_RESOURCE(singular, kind)                                  \
    "{\"name\":\"" singular "s\",\"singularName\":\"" singular "\","           \
    "\"namespaced\":false,\"kind\":\"" kind "\",\"verbs\":[\"get\",\"list\"]}"


typedef struct {
    ngx_http_apf_page_t *page;
    apf_str_t resource;
    apf_str_t name; /* empty: all */
    bool for_schemas;
    apf_export_t export;
    apf_str_t created;
    uint64_t age_s;
} ngx_http_apf_listing_t;


/* clang-format off */

static const struct {
    const char *path;
    const char *json;
} ngx_http_apf_discovery[] = {

    { "", "{\"kind\":\"APIGroupList\",\"apiVersion\":\"v1\","
          "\"groups\":[{" NGX_HTTP_APF_GROUP "}]}" },

    { APF_GROUP,
      "{\"kind\":\"APIGroup\",\"apiVersion\":\"v1\"," NGX_HTTP_APF_GROUP "}" },

    { APF_GROUP_VERSION,
      "{\"kind\":\"APIResourceList\",\"apiVersion\":\"v1\","
      "\"groupVersion\":\"" APF_GROUP_VERSION "\",\"resources\":["
      NGX_HTTP_APF_RESOURCE("flowschema", "FlowSchema") ","
      NGX_HTTP_APF_RESOURCE("prioritylevelconfiguration",
                            "PriorityLevelConfiguration") "]}" },
};

/* clang-format on */


ngx_int_t
ngx_http_apf_fail(ngx_http_apf_page_t *page, ngx_uint_t status,
    const char *format, ...)
{
    u_char text[NGX_MAX_ERROR_STR];
    apf_writer_t *out = &page->body;
    va_list arguments;

    va_start(arguments, format);
    u_char *end = ngx_vslprintf(text, text + sizeof(text), format, arguments);
    va_end(arguments);

    const char *reason = status == NGX_HTTP_NOT_FOUND     ? "NotFound"
                         : status == NGX_HTTP_NOT_ALLOWED ? "MethodNotAllowed"
                                                          : "BadRequest";

    page->status = status;
    page->content_type = NGX_HTTP_APF_JSON;

    apf_json_raw(out, NULL,
        "{\"kind\":\"Status\",\"apiVersion\":\"v1\",\"metadata\":{},"
        "\"status\":\"Failure\"");
    apf_json_text(out, "message", (apf_str_t) { end - text, (char *) text });
    apf_json_text(out, "reason", apf_str(reason));
    apf_json_number(out, "code", status);
    apf_json_close(out, "}\n");

    return NGX_OK;
}


static ngx_int_t
ngx_http_apf_no_such_path(ngx_http_apf_page_t *page)
{
    return ngx_http_apf_fail(page, NGX_HTTP_NOT_FOUND,
        "nginx-apf serves only flowschemas and prioritylevelconfigurations");
}


/* The core group, where "describe" looks for events. */
ngx_int_t
ngx_http_apf_api_page(ngx_http_apf_page_t *page)
{
    page->content_type = NGX_HTTP_APF_JSON;

    if (page->rest.len == 0) {
        apf_json_raw(&page->body, NULL,
            "{\"kind\":\"APIVersions\",\"versions\":[]}");

    } else if (apf_str_equal(page->rest, APF_STR("v1/events"))) {
        apf_json_raw(&page->body, NULL,
            "{\"kind\":\"EventList\",\"apiVersion\":\"v1\",\"metadata\":{},"
            "\"items\":[]}");

    } else {
        return ngx_http_apf_no_such_path(page);
    }

    return NGX_OK;
}


static void
ngx_http_apf_write_item(const ngx_http_apf_listing_t *listing, const char *key,
    const apf_exported_t *item)
{
    apf_json_raw(&listing->page->body, key, "{");
    apf_write_object(&listing->page->body, item, listing->created);
    apf_json_close(&listing->page->body, "}");
}


static ngx_int_t
ngx_http_apf_write_table(const ngx_http_apf_listing_t *listing)
{
    apf_writer_t *out = &listing->page->body;

    apf_json_raw(out, NULL,
        "{\"kind\":\"Table\",\"apiVersion\":\"meta.k8s.io/v1\","
        "\"metadata\":{},\"columnDefinitions\":[");
    apf_write_columns(out, listing->for_schemas);
    apf_json_close(out, "]");
    apf_json_raw(out, "rows", "[");

    for (size_t i = 0; i < listing->export.count; i++) {
        const apf_exported_t *item = &listing->export.items[i];

        apf_json_raw(out, NULL, "{\"cells\":[");
        apf_write_cells(out, item, listing->age_s);
        apf_json_close(out, "]");
        ngx_http_apf_write_item(listing, "object", item);
        apf_json_close(out, "}");
    }

    apf_json_close(out, "]}");

    return NGX_OK;
}


static ngx_int_t
ngx_http_apf_write_objects(const ngx_http_apf_listing_t *listing)
{
    apf_writer_t *out = &listing->page->body;
    bool all = listing->name.len == 0;
    bool loses = false;

    if (all) {
        apf_writef(out,
            "{\"kind\":\"%sList\",\"apiVersion\":\"" APF_GROUP_VERSION "\","
            "\"metadata\":{},\"items\":[",
            listing->for_schemas ? "FlowSchema" : "PriorityLevelConfiguration");
    }

    for (size_t i = 0; i < listing->export.count; i++) {
        const apf_exported_t *item = &listing->export.items[i];

        loses |= item->losses != 0 && !apf_exported_is_implied(item);
        ngx_http_apf_write_item(listing, NULL, item);
    }

    apf_json_close(out, all ? "]}" : "");

    /* kubectl prints it on its standard error. */
    return loses ? ngx_http_apf_page_header(listing->page, "Warning",
               APF_STR("299 - \"some objects are not exact copies; see their "
                       "annotation " APF_ANNOTATION_LOSSES "\""))
                 : NGX_OK;
}


/* By the name as written, or as Kubernetes would have it. */
static bool
ngx_http_apf_keep_named(apf_export_t *export, apf_str_t name)
{
    for (size_t i = 0; i < export->count; i++) {
        apf_exported_t *item = &export->items[i];

        if (apf_str_equal(item->name, name)
            || apf_str_equal(item->object->name, name)) {
            export->items = item;
            export->count = 1;
            return true;
        }
    }

    return false;
}


static bool
ngx_http_apf_wants_table(ngx_http_request_t *r)
{
    ngx_str_t name = ngx_string("http_accept");
    ngx_http_variable_value_t *accept =
        ngx_http_get_variable(r, &name, ngx_hash_key(name.data, name.len));

    return accept != NULL && !accept->not_found
           && ngx_strnstr(accept->data, "as=Table", accept->len) != NULL;
}


static ngx_int_t
ngx_http_apf_write_listing(ngx_http_apf_listing_t *listing)
{
    ngx_http_apf_page_t *page = listing->page;
    const apf_policy_t *policy = &page->zone->policy;

    if (!(listing->for_schemas ? apf_export_schemas
                               : apf_export_levels)(&listing->export, policy))
    {
        return NGX_ERROR;
    }

    if (listing->name.len != 0
        && !ngx_http_apf_keep_named(&listing->export, listing->name))
    {
        return ngx_http_apf_fail(page, NGX_HTTP_NOT_FOUND,
            "%*s." APF_GROUP " \"%*s\" not found",
            NGX_HTTP_APF_STR_ARG(listing->resource),
            NGX_HTTP_APF_STR_ARG(listing->name));
    }

    return ngx_http_apf_wants_table(page->request)
               ? ngx_http_apf_write_table(listing)
               : ngx_http_apf_write_objects(listing);
}


static bool
ngx_http_apf_has_argument(ngx_http_request_t *r, const char *name)
{
    ngx_str_t value;

    return ngx_http_arg(r, (u_char *) name, ngx_strlen(name), &value) == NGX_OK
           && value.len != 0;
}


static ngx_int_t
ngx_http_apf_resource_page(ngx_http_apf_listing_t *listing)
{
    ngx_http_apf_page_t *page = listing->page;
    ngx_http_request_t *r = page->request;
    ngx_http_apf_loc_conf_t *alcf =
        ngx_http_get_module_loc_conf(r, ngx_http_apf_module);

    if (ngx_http_apf_has_argument(r, "watch")) {
        return ngx_http_apf_fail(page, NGX_HTTP_NOT_ALLOWED,
            "nginx-apf has no watches: a policy changes only with a reload");
    }

    if (ngx_http_apf_has_argument(r, "labelSelector")
        || ngx_http_apf_has_argument(r, "fieldSelector"))
    {
        return ngx_http_apf_fail(page, NGX_HTTP_BAD_REQUEST,
            "nginx-apf has no selectors: ask for all objects, or one by name");
    }

    time_t loaded_at = alcf->mount->loaded_at;
    char created[sizeof("1970-01-01T00:00:00Z")];
    struct tm utc;

    listing->created = (apf_str_t) {
        strftime(created, sizeof(created), "%FT%TZ",
            gmtime_r(&loaded_at, &utc)),
        created,
    };
    listing->age_s = ngx_max(ngx_time() - loaded_at, 0);

    ngx_int_t rc = ngx_http_apf_write_listing(listing);

    apf_arena_free(&listing->export.arena);

    return rc == NGX_OK ? NGX_OK : NGX_HTTP_INTERNAL_SERVER_ERROR;
}


ngx_int_t
ngx_http_apf_apis_page(ngx_http_apf_page_t *page)
{
    apf_str_t version = APF_STR(APF_GROUP_VERSION "/");

    page->content_type = NGX_HTTP_APF_JSON;

    for (size_t i = 0; i < APF_COUNT(ngx_http_apf_discovery); i++) {
        if (apf_str_equal(page->rest, apf_str(ngx_http_apf_discovery[i].path)))
        {
            apf_json_raw(&page->body, NULL, ngx_http_apf_discovery[i].json);
            return NGX_OK;
        }
    }

    if (!apf_str_starts_with(page->rest, version)) {
        return ngx_http_apf_no_such_path(page);
    }

    ngx_http_apf_listing_t listing = {
        .page = page,
        .name = apf_str_skip(page->rest, version.len),
    };

    listing.resource = apf_str_cut(&listing.name, '/');
    listing.for_schemas =
        apf_str_equal(listing.resource, APF_STR("flowschemas"));

    return listing.for_schemas
                   || apf_str_equal(listing.resource,
                       APF_STR("prioritylevelconfigurations"))
               ? ngx_http_apf_resource_page(&listing)
               : ngx_http_apf_no_such_path(page);
}
