# make soak runs the long forms of the simulator and of three tests of nginx;
# soak-simulator and soak-nginx run one half each.
#
# Also here is what the tests of reloads and deaths load.

FAULTS       := $(BUILD)/t/faults.so
OTHER_LAYOUT := $(BUILD)/t/other-layout/ngx_http_apf_module.so
LAYOUT_FILE  := ngx_http_apf_module/zone/ngx_http_apf_layout.c

TEST_NEEDS += $(FAULTS) $(OTHER_LAYOUT)

export TEST_APF_FAULTS       = $(FAULTS)
export TEST_APF_OTHER_LAYOUT = $(OTHER_LAYOUT)

.PHONY: soak soak-simulator soak-nginx

soak:
	@$(MAKE) soak-simulator
	@$(MAKE) soak-nginx

soak-simulator:
	@SIM_STEPS=10000000 TEST_TIMEOUT=7200 \
	    $(MAKE) test TESTS=$(BUILD)/t/simulator_test

soak-nginx:
	@SOAK=1 TEST_TIMEOUT=3600 $(MAKE) test \
	    TESTS="t/soak.t t/many-flows.t t/many-reloads.t" \
	    TEST_JOBS=1 PROVE_FLAGS=--verbose

$(FAULTS): t/faults/faults.c
	@mkdir -p $(@D)
	@$(CC) $(TEST_FLAGS) -shared -fPIC -o $@ $<

$(OTHER_LAYOUT): $(LAYOUT_FILE) $(NGINX_TABLE) $(MODULE) $(call objects, \
    $(CORE_SOURCES) $(filter-out $(LAYOUT_FILE),$(MODULE_SOURCES)))
	@echo "link $@"
	@mkdir -p $(@D)
	@$(COMPILE) $(NO_LTO) $(MODULE_FLAGS) -DNGX_HTTP_APF_LAYOUT=0 -shared \
	    $(APF_EXPORTS) $(LDFLAGS) -o $@ $(filter %.o %.c,$^) $(MODULE_LIBS)
