# make bench-fleet times three replicas that share one budget.
#
# Also here are the lease script's linter, and what the tests of fleets load.

LUA_FILES = $(filter %.lua,$(FILES))

NO_HIREDIS := $(BUILD)/t/no-hiredis/ngx_http_apf_module.so
LINK_FILE  := ngx_http_apf_module/fleet/ngx_http_apf_link.c

LINT_STEPS += lint-lua
TEST_NEEDS += $(NO_HIREDIS)

export TEST_APF_NO_HIREDIS = $(NO_HIREDIS)

.PHONY: bench-fleet lint-lua

$(call objects,$(LINK_FILE)): apf_core/lease/apf_renew.lua

$(BUILD)/t/lease_test: LIBS += -llua5.1

$(NO_HIREDIS): $(LINK_FILE) $(NGINX_TABLE) $(MODULE) $(call objects, \
    $(CORE_SOURCES) $(filter-out $(LINK_FILE),$(MODULE_SOURCES)))
	@echo "link $@"
	@mkdir -p $(@D)
	@$(COMPILE) $(NO_LTO) $(MODULE_FLAGS) -DNGX_HTTP_APF_HIREDIS=0 -shared \
	    $(APF_EXPORTS) $(LDFLAGS) -o $@ $(filter %.o %.c,$^) $(LIBS)

lint-lua:
	@$(if $(LUA_FILES),luacheck --quiet --std lua51 --max-line-length 80 \
	    --read-globals redis KEYS ARGV -- $(LUA_FILES))

bench-fleet:
	@tools/install-packages build test
	@$(MAKE) $(MODULE) $(TEST_NGINX_BINARY)
	@$(UNDER_TEST) perl bench/fleet.pl
