# make bench-dispatch counts the scheduler's instructions for one request.

# Seats, levels, waiters and, if not one for each request, flows.
DISPATCH_CASES := 400,1,0 400,2,100 400,2,50000 400,2,1000 400,200,1000 \
    400,1,1200,400

.PHONY: bench-dispatch

$(BUILD)/bench/dispatch: bench/dispatch.c $(CORE_LIBRARY)
	@tools/install-packages build dispatch
	@mkdir -p $(@D)
	+@$(COMPILE) $(TEST_FLAGS) $(LDFLAGS) -o $@ $^ $(LIBS)

bench-dispatch: $(BUILD)/bench/dispatch
	@for case in $(DISPATCH_CASES); do \
	    rounds=$$(valgrind -q --tool=callgrind --toggle-collect='measured_*' \
	        --callgrind-out-file=$<.$$case $< $$(echo $$case | tr , ' ')) \
	    && awk "/^totals:/ { print \"$$case\", int(\$$2 / $$rounds) }" $<.$$case \
	    || exit; \
	done
