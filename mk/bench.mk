# make bench           measures the module beside its peers; docs/benchmarks.md
#                      gives the options
# make bench-dispatch  is "make bench BENCH=dispatch"

BENCH_DIR := $(BUILD)/bench

.PHONY: bench bench-steps bench-dispatch

bench:
	@tools/install-packages build test benchmark
	@$(MAKE) bench-steps

bench-dispatch:
	@$(MAKE) bench BENCH=dispatch

bench-steps: $(MODULE) $$(TEST_NGINX_BINARY) $(BENCH_DIR)/dispatch
	@$(UNDER_TEST) BENCH_DIR=$(BENCH_DIR) bench/run $(BENCH)

$(BENCH_DIR)/dispatch: bench/dispatch.c $(CORE_LIBRARY)
	@mkdir -p $(@D)
	+@$(COMPILE) $(TEST_FLAGS) $(LDFLAGS) -o $@ $^ $(LIBS)
