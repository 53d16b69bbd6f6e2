# The tests, under prove.

TESTS     ?= $(CORE_TESTS) $(sort $(wildcard t/*.t))
TEST_JOBS ?= $(shell nproc)

TEST_NGINX := build/Test-Nginx

export TEST_APF_CLAIM := $(BUILD)/t/claim_module.so

ifeq ($(origin NGINX_SRC),file)
TEST_NGINX_BINARY ?= /usr/sbin/nginx
else
TEST_NGINX_BINARY ?= $(NGINX_DIR)/objs/nginx
endif

# What a Perl test needs, and the command that runs one.
TEST_NEEDS += $(MODULE) $(TEST_NGINX_BINARY) $(TEST_NGINX) $(TEST_APF_CLAIM)

UNDER_TEST = TEST_NGINX_BINARY=$(TEST_NGINX_BINARY) TEST_APF_MODULE=$(MODULE)
PROVE      = $(UNDER_TEST) prove --exec tools/run-test $(PROVE_FLAGS)

TEST_STEPS += prove

.PHONY: prove

prove: $(TESTS) $$(if $$(filter %.t,$(TESTS)),$$(TEST_NEEDS))
	@$(PROVE) --jobs $(TEST_JOBS) $(TESTS)

$(TEST_NGINX):
	tools/fetch-test-nginx $@

$(TEST_APF_CLAIM): t/faults/claim_module.c $(NGINX_TABLE)
	@mkdir -p $(@D)
	@$(CC) $(MODULE_FLAGS) -shared -fPIC -o $@ $<
