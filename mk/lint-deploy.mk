# The linter for the YAML that users apply. Tests' YAML is often wrong on purpose.

DEPLOY_YAML_FILES = $(filter deploy/%.yaml,$(FILES))

LINT_STEPS += lint-deploy

.PHONY: lint-deploy

lint-deploy:
	@$(if $(DEPLOY_YAML_FILES),yamllint --strict $(DEPLOY_YAML_FILES))
