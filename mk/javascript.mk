# Lints every *.js file, and checks the JSDoc types of those outside t/.
#
# A script for a browser starts with these two lines:
#
#     /* eslint-env browser */
#     /// <reference lib="dom" />

JS_FILES   = $(filter %.js %.mjs,$(FILES))
JS_SOURCES = $(filter-out t/%,$(JS_FILES))

TSC_FLAGS := --noEmit --allowJs --checkJs --strict --noImplicitReturns \
    --noUncheckedIndexedAccess --target es2020 --lib es2020 \
    --moduleResolution node --typeRoots tools/types

LINT_STEPS += lint-javascript lint-javascript-types

.PHONY: lint-javascript lint-javascript-types

# A node that is not Debian's does not look where Debian puts eslint's modules.
lint-javascript:
	@$(if $(JS_FILES),NODE_PATH=/usr/share/nodejs:/usr/lib/nodejs \
	    eslint --max-warnings 0 --format unix $(JS_FILES))

# One at a time, so that a browser's globals do not hide a fault in njs.
lint-javascript-types:
	@$(foreach file,$(JS_SOURCES), \
	    tsc $(TSC_FLAGS) $(wildcard tools/types/*.d.ts) $(file) &&) true
