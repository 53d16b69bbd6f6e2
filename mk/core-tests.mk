# Each t/core/NAME_test.c is a cmocka program, and so is each directory
# t/core/NAME. Both become $(BUILD)/t/NAME_test, linked with t/core/support.

TEST_FLAGS := -std=gnu11 -D_GNU_SOURCE -Iapf_core -It/core $(WARNINGS) \
    -Wno-unused-parameter

SUPPORT_LIBRARY := $(BUILD)/libapf_support.a

CORE_TEST_DIRS := $(filter-out support,$(patsubst t/core/%/,%, \
    $(sort $(dir $(wildcard t/core/*/*.c)))))

CORE_TESTS := $(patsubst t/core/%.c,$(BUILD)/t/%,$(wildcard t/core/*_test.c)) \
    $(CORE_TEST_DIRS:%=$(BUILD)/t/%_test)

$(BUILD)/obj/t/core/%.o: FLAGS = $(TEST_FLAGS) $(NO_LTO)

$(SUPPORT_LIBRARY): $(call objects,$(wildcard t/core/support/*.c))

$(CORE_TESTS): $(BUILD)/t/%_test: \
    $$(call objects,$$(wildcard t/core/$$*_test.c t/core/$$*/*.c)) \
    $(SUPPORT_LIBRARY) $(CORE_LIBRARY)
	@echo "link $@"
	@mkdir -p $(@D)
	@$(COMPILE) $(NO_LTO) $(LDFLAGS) -o $@ $^ -lcmocka $(LIBS)
