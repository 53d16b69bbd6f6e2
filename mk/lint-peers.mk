# The linters for Python and PHP, in which the tests' real peers are written.

PEER_PYTHON_FILES = $(filter t/peers/%.py,$(FILES))
PHP_FILES         = $(filter %.php,$(FILES))

LINT_STEPS += lint-peers

.PHONY: lint-peers

lint-peers:
	@$(if $(PEER_PYTHON_FILES),flake8 $(PEER_PYTHON_FILES))
	@$(if $(PHP_FILES),phpcs -q --standard=PSR12 $(PHP_FILES))
