/*
 * The files of the live page, which the assembler copies in from page/. The
 * file "config" says where that is.
 */

#include "admin/ngx_http_apf_admin.h"


#define NGX_HTTP_APF_SCRIPT "text/javascript; charset=utf-8"

#define NGX_HTTP_APF_POLICY                                                    \
    "default-src 'none'; script-src 'self'; style-src 'self'; "                \
    "img-src 'self'; connect-src 'self'; base-uri 'none'; "                    \
    "form-action 'none'; frame-ancestors 'self'; "                             \
    "require-trusted-types-for 'script'"

/* clang-format off */

#define NGX_HTTP_APF_FILES(X)                                                  \
    X(index,   "",           "index.html", NGX_HTTP_APF_HTML)                  \
    X(icon,    "icon.svg",   "icon.svg",   "image/svg+xml")                    \
    X(style,   "page.css",   "page.css",   "text/css; charset=utf-8")          \
    X(page,    "page.js",    "page.js",    NGX_HTTP_APF_SCRIPT)                \
    X(chart,   "chart.js",   "chart.js",   NGX_HTTP_APF_SCRIPT)                \
    X(explain, "explain.js", "explain.js", NGX_HTTP_APF_SCRIPT)                \
    X(read,    "read.js",    "read.js",    NGX_HTTP_APF_SCRIPT)                \
    X(text,    "text.js",    "text.js",    NGX_HTTP_APF_SCRIPT)                \
    X(zone,    "zone.js",    "zone.js",    NGX_HTTP_APF_SCRIPT)

/* Global, because the optimiser may put this and its user in different units. */
#define NGX_HTTP_APF_EMBED(id, path, file, type)                               \
    __asm__(".pushsection .rodata\n"                                           \
            ".globl ngx_http_apf_file_" #id "\n"                               \
            ".hidden ngx_http_apf_file_" #id "\n"                              \
            "ngx_http_apf_file_" #id ":\n"                                     \
            ".incbin \"" NGX_HTTP_APF_PAGE_DIR "/" file "\"\n"                 \
            ".byte 0\n"                                                        \
            ".popsection\n");                                                  \
    extern const char ngx_http_apf_file_##id[]                                 \
        __attribute__((visibility("hidden")));

#define NGX_HTTP_APF_LIST(id, path, file, type)                                \
    { APF_STR_INIT(path), type, ngx_http_apf_file_##id },


NGX_HTTP_APF_FILES(NGX_HTTP_APF_EMBED)


static const struct {
    apf_str_t   path;
    const char *type;
    const char *text;
} ngx_http_apf_files[] = {
    NGX_HTTP_APF_FILES(NGX_HTTP_APF_LIST)
};

/* clang-format on */


ngx_int_t
ngx_http_apf_live_page(ngx_http_apf_page_t *page, apf_str_t path)
{
    if (apf_str_equal(path, APF_STR("status.json"))) {
        return ngx_http_apf_status_page(page);
    }

    for (size_t i = 0; i < APF_COUNT(ngx_http_apf_files); i++) {
        if (!apf_str_equal(path, ngx_http_apf_files[i].path)) {
            continue;
        }

        page->content_type = ngx_http_apf_files[i].type;
        apf_write(&page->body, apf_str(ngx_http_apf_files[i].text));

        return ngx_http_apf_page_header(page, "Content-Security-Policy",
            APF_STR(NGX_HTTP_APF_POLICY));
    }

    return NGX_DECLINED;
}
