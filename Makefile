# make           builds build/ngx_http_apf_module.so for the installed nginx
# make install   copies it into that nginx's directory of modules
# make deb       builds a Debian package, in build/
# make demo      shows one overload without and with the module
# make test      runs the tests; TESTS="t/a.t build/t/b_test" picks some
# make soak      runs the long forms of the simulator and of the reload tests
# make lint      runs the linters; FILES="..." picks some
# make format    lays out C and Perl; FILES="..." picks some
#
# All but the first two install the Debian packages that they lack.
# CONTRIBUTING.md lists the other tests and the benchmarks.
#
# NGINX_SRC=DIR  builds for that nginx: a release or a git checkout
# SANITIZE=1     builds with ASan and UBSan, into build/sanitize
# APF_HIREDIS=no builds without hiredis, and so without "apf_fleet"
# BUILD=DIR      builds into that directory
#
# Every mk/*.mk is included. One may add targets of its own, or append the
# names of targets to TEST_NEEDS, TEST_STEPS and LINT_STEPS.

APF_DIR := .
BUILD   ?= build$(if $(SANITIZE),/sanitize)
MODULE  := $(BUILD)/ngx_http_apf_module.so

CORE_SOURCES   := $(sort $(shell find apf_core -name '*.c'))
MODULE_SOURCES := $(sort $(shell find ngx_http_apf_module -name '*.c'))

MAKEFLAGS += --no-builtin-rules --no-print-directory

# With jobs, "make clean all" would do both at once.
ifeq ($(MAKELEVEL)$(filter clean,$(MAKECMDGOALS)),0)
MAKEFLAGS += --jobs=$(shell nproc)
endif

.DELETE_ON_ERROR:
.SECONDARY:
.SECONDEXPANSION:
.PHONY: all clean test test-steps lint lint-steps

all: $(MODULE)

clean:
	rm -rf $(BUILD)

# The others use the variables of build.mk.
include mk/build.mk $(filter-out mk/build.mk,$(sort $(wildcard mk/*.mk)))

test:
	@tools/install-packages build test
	@$(MAKE) test-steps

test-steps: $(TEST_STEPS)

lint:
	@tools/install-packages build test lint
	@$(MAKE) --keep-going --output-sync=target lint-steps

lint-steps: $(LINT_STEPS)
