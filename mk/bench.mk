# make bench           measures the module beside its peers; docs/benchmarks.md
#                      gives the options
# make bench-dispatch  is "make bench BENCH=dispatch"

BENCH_DIR    := $(BUILD)/bench
TIMED_MODULE := $(BENCH_DIR)/timed_module.so

.PHONY: bench bench-steps bench-dispatch

bench:
	@tools/install-packages build test benchmark
	@$(MAKE) bench-steps

bench-dispatch:
	@$(MAKE) bench BENCH=dispatch

bench-steps: $(MODULE) $$(TEST_NGINX_BINARY) $(BENCH_DIR)/dispatch \
    $(if $(filter operations pages,$(or $(BENCH),pages)),$(TIMED_MODULE))
	@$(UNDER_TEST) BENCH_DIR=$(BENCH_DIR) bench/run $(BENCH)

$(BENCH_DIR)/dispatch: bench/dispatch.c $(CORE_LIBRARY)
	@mkdir -p $(@D)
	+@$(COMPILE) $(TEST_FLAGS) $(LDFLAGS) -o $@ $^ $(LIBS)

$(TIMED_MODULE): bench/lock_timer.c $(NGINX_TABLE) $(MODULE) \
    $(call objects,$(CORE_SOURCES) $(MODULE_SOURCES))
	@echo "link $@"
	@mkdir -p $(@D)
	@$(COMPILE) $(NO_LTO) $(MODULE_FLAGS) -shared $(APF_EXPORTS) $(LDFLAGS) \
	    -Wl,--wrap=ngx_http_apf_lock,--wrap=ngx_http_apf_unlock \
	    -o $@ $(filter %.o %.c,$^) $(MODULE_LIBS)
