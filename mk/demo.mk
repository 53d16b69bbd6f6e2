.PHONY: demo

demo:
	@tools/install-packages build demo
	@$(MAKE) $(MODULE) $(TEST_NGINX_BINARY) > /dev/null
	@$(UNDER_TEST) tools/demo
