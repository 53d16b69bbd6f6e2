# The linters. Each takes from FILES what is in its language.

FILES ?= $(shell find * .ci -name build -prune -o -name node_modules -prune \
    -o -type f -print)

# $(call scripts,PATTERN): those of FILES whose first line matches.
scripts = $(shell awk 'FNR == 1 && /^.!.*$1/ { print FILENAME } { nextfile }' \
    $(FILES))

C_FILES     = $(filter %.c %.h,$(FILES))
SHELL_FILES = $(sort $(filter %.sh,$(FILES)) $(call scripts,sh$$))
PERL_FILES  = $(sort $(filter %.pl %.pm %.t,$(FILES)) $(call scripts,perl))

TIDIED := $(filter $(CORE_SOURCES) $(MODULE_SOURCES) t/core/%.c,$(FILES))

LINT_STEPS += lint-format lint-tidy lint-shell lint-perl

.PHONY: format lint-format lint-tidy lint-shell lint-perl

format:
	@tools/install-packages lint
	@$(if $(C_FILES),clang-format -i $(C_FILES))
	@$(if $(PERL_FILES),perltidy -b -bext=/ $(PERL_FILES))

lint-format:
	@$(if $(C_FILES),clang-format --dry-run --Werror $(C_FILES))

lint-shell:
	@$(if $(SHELL_FILES),shellcheck --external-sources $(SHELL_FILES))

lint-perl:
	@$(if $(PERL_FILES),perlcritic --quiet $(PERL_FILES))

lint-tidy: $(TIDIED:%.c=$(BUILD)/tidy/%.ok)

$(BUILD)/tidy/apf_core/%.ok: FLAGS = $(CORE_FLAGS)
$(BUILD)/tidy/ngx_http_apf_module/%.ok: FLAGS = $(MODULE_FLAGS)
$(BUILD)/tidy/t/core/%.ok: FLAGS = $(TEST_FLAGS)

# The object brings the compiler's warnings, and is as new as any header used.
$(BUILD)/tidy/%.ok: %.c $(BUILD)/obj/%.o $(wildcard .clang-tidy */.clang-tidy)
	@echo "clang-tidy $<"
	@clang-tidy --quiet $< -- $(FLAGS) -fno-caret-diagnostics
	@mkdir -p $(@D)
	@touch $@
