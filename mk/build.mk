# The module and the core. nginx's configure supplies only the headers and the
# table of modules, so that a new or changed file costs one compilation.

NGINX_SRC ?= /usr/share/nginx/src
NGINX_DIR := $(BUILD)/nginx

# For a tree that is not Debian's, which brings its own options.
NGINX_OPTIONS ?= --with-compat --with-threads --with-http_ssl_module \
    --with-http_v2_module --with-http_realip_module --with-http_dav_module \
    --with-http_auth_request_module --with-http_stub_status_module \
    --with-http_slice_module --with-http_sub_module --with-http_addition_module

NGINX_TABLE := $(NGINX_DIR)/objs/ngx_http_apf_module_modules.c

NGINX_INCLUDES := $(addprefix -isystem $(NGINX_DIR)/,objs src/core src/event \
    src/event/modules src/event/quic src/os/unix src/http src/http/modules \
    src/http/v2 src/http/v3)

WARNINGS := -Wall -Wextra -Werror -Wshadow -Wpointer-arith -Wformat=2 \
    -Wstrict-prototypes -Wvla

CORE_FLAGS   := -std=c11 -Iapf_core $(WARNINGS) -Wconversion \
    -Wmissing-prototypes
MODULE_FLAGS := -std=gnu11 -Iapf_core -Ingx_http_apf_module \
    $(NGINX_INCLUDES) $(WARNINGS) -Wno-unused-parameter

LIBS := -lyaml -lpcre2-8 -lpthread -lm

# With hiredis if the test in "config" found it.
MODULE_LIBS = $(LIBS) $(shell grep -q NGX_HTTP_APF_HIREDIS \
    $(NGINX_DIR)/objs/ngx_auto_config.h && echo -lhiredis)

ifdef SANITIZE
CODEGEN = -O1 -fsanitize=address,undefined -fno-sanitize-recover=all \
    -fno-omit-frame-pointer
else
# Fat objects let the tests link without optimising the core again. clang has
# none, so it has to.
FAT_OBJECTS := $(shell $(CC) --version 2>&1 | grep -q clang \
    || echo -ffat-lto-objects)
NO_LTO      := $(if $(FAT_OBJECTS),-fno-lto)

CODEGEN = $(APF_OPTIMIZE) $(FAT_OBJECTS) -fstack-protector-strong \
    -D_FORTIFY_SOURCE=2
endif

COMPILE = $(CC) -g -fPIC -pipe $(CODEGEN) $(CPPFLAGS) $(CFLAGS)

objects = $(patsubst %.c,$(BUILD)/obj/%.o,$1)

CORE_LIBRARY := $(BUILD)/libapf_core.a

# $(call remember,TEXT) rewrites the target only when the text has changed.
remember = mkdir -p $(@D); echo '$1' | cmp -s - $@ || echo '$1' > $@

.PHONY: always

$(BUILD)/compile.txt: always
	@$(call remember,$(COMPILE) $(LDFLAGS) $(CORE_FLAGS) $(MODULE_FLAGS))

$(BUILD)/sources.txt: always
	@$(call remember,$(CORE_SOURCES) $(MODULE_SOURCES))

$(BUILD)/nginx.txt: always
	@$(call remember,$(abspath $(NGINX_SRC)) $(NGINX_OPTIONS) \
	    $(APF_HIREDIS) $(wildcard /usr/include/hiredis /usr/local/include/hiredis) \
	    $(CC) $(CPPFLAGS) $(LDFLAGS) \
	    $(shell grep -s 'define nginx_version' $(NGINX_SRC)/src/core/nginx.h))

$(NGINX_TABLE): $(BUILD)/nginx.txt config tools/configure-nginx
	@echo "configure $(NGINX_SRC)"
	@tools/configure-nginx $(NGINX_SRC) $(NGINX_DIR) $(NGINX_OPTIONS)

$(BUILD)/obj/apf_core/%.o: FLAGS = $(CORE_FLAGS)
$(BUILD)/obj/ngx_http_apf_module/%.o: FLAGS = $(MODULE_FLAGS)

$(call objects,$(MODULE_SOURCES)): $(NGINX_TABLE)

# configure names a missing library more clearly than the compiler does.
$(call objects,$(CORE_SOURCES)): | $(NGINX_TABLE)

$(BUILD)/obj/%.o: %.c $(BUILD)/compile.txt
	@echo "cc $<"
	@mkdir -p $(@D)
	@$(COMPILE) $(FLAGS) -MMD -MP -c -o $@ $<

$(CORE_LIBRARY): $(call objects,$(CORE_SOURCES)) $(BUILD)/sources.txt

$(BUILD)/%.a:
	@rm -f $@
	@$(AR) rcs $@ $(filter %.o,$^)

$(MODULE): $(call objects,$(CORE_SOURCES) $(MODULE_SOURCES)) $(NGINX_TABLE) \
    $(BUILD)/sources.txt mk/exports.map
	@echo "link $@"
	+@$(COMPILE) $(NGINX_INCLUDES) -shared $(APF_EXPORTS) \
	    -Wl,-z,relro,-z,now $(LDFLAGS) -o $@ $(filter %.o %.c,$^) $(MODULE_LIBS)

# An nginx to test with, when NGINX_SRC is a whole source tree.
$(NGINX_DIR)/objs/nginx: $(NGINX_TABLE)
	@echo "build $@"
	@$(MAKE) -s -C $(NGINX_DIR) -f objs/Makefile binary

-include $(shell find $(BUILD)/obj -name '*.d' 2>/dev/null)
