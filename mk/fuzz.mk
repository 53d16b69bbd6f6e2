# make fuzz  runs each libFuzzer target of t/fuzz for FUZZ_SECONDS;
#            FUZZERS="target subject" picks some
#
# The corpus grows in $(BUILD)/fuzz/corpus, and an input that fails is saved
# in $(BUILD)/fuzz.

FUZZ_SECONDS ?= 600
FUZZERS      ?= $(basename $(notdir $(wildcard t/fuzz/*.c)))

FUZZ_SAMPLES_manifest := t/data/manifests

.PHONY: fuzz $(FUZZERS:%=fuzz-%)

fuzz:
	@tools/install-packages build fuzz
	@$(MAKE) CC=clang SANITIZE=1 CFLAGS=-fsanitize=fuzzer-no-link \
	    BUILD=$(BUILD)/fuzz $(FUZZERS:%=fuzz-%)

$(FUZZERS:%=fuzz-%): fuzz-%: $(BUILD)/%_fuzzer
	@echo "fuzz $* for $(FUZZ_SECONDS) s"
	@mkdir -p $(BUILD)/corpus/$*
	@$< -max_total_time=$(FUZZ_SECONDS) -timeout=10 -verbosity=0 \
	    -print_funcs=0 -print_final_stats=1 -artifact_prefix=$(BUILD)/$*- \
	    $(BUILD)/corpus/$* t/fuzz/seeds/$* $(FUZZ_SAMPLES_$*)

$(BUILD)/%_fuzzer: $(BUILD)/obj/t/fuzz/%.o $(CORE_LIBRARY)
	@echo "link $@"
	@$(COMPILE) -fsanitize=fuzzer $(LDFLAGS) -o $@ $^ $(LIBS)

$(BUILD)/obj/t/fuzz/%.o: FLAGS = $(TEST_FLAGS)
$(BUILD)/tidy/t/fuzz/%.ok: FLAGS = $(TEST_FLAGS)

lint-tidy: $$(patsubst %.c,$(BUILD)/tidy/%.ok,$$(filter t/fuzz/%.c,$$(FILES)))
