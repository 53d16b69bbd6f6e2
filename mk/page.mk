# make test-page   runs t/page in headless Chromium
# make screenshot  retakes docs/admin.png

.PHONY: test-page screenshot

$(call objects,ngx_http_apf_module/admin/ngx_http_apf_live.c): \
    $(wildcard ngx_http_apf_module/admin/page/*)

test-page:
	@tools/install-packages build test page
	@$(MAKE) prove TEST_JOBS=1 TESTS="$(sort $(wildcard t/page/*.t))"

screenshot:
	@tools/install-packages build test page screenshot
	@$(MAKE) $(MODULE) $(TEST_NGINX_BINARY)
	@$(UNDER_TEST) tools/screenshot $(BUILD)/admin.png
	@pngquant --force --strip --output docs/admin.png $(BUILD)/admin.png
