# Sourced by nginx's configure as it writes its Makefile. These flags reach
# only the shared object, so a static build keeps nginx's own.

cat << END >> "$NGX_MAKEFILE"

APF_DIR = $ngx_addon_dir
include \$(APF_DIR)/mk/flags.mk

$NGX_OBJS/ngx_http_apf_module.so: CFLAGS += \$(APF_OPTIMIZE)
$NGX_OBJS/ngx_http_apf_module.so: LINK += \$(APF_OPTIMIZE) \$(APF_EXPORTS)

END
