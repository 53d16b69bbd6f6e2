# make install       copies the module into nginx's directory of modules
# make uninstall     removes it from there
# make deb           builds the Debian package, in $(BUILD)
# make dist          packs the last commit, in $(BUILD)
# make test-package  runs t/package, which tries these and nginx's own build
#
# NGINX=PROGRAM    the nginx to install for, if not the one in PATH
# MODULES_DIR=DIR  installs there, without asking any nginx
# DESTDIR=DIR      goes in front of the directory

# The changelog's first release is the only record of the version.
VERSION = $(shell sed -n '/^.. [0-9]/ { s/^.. //; s/ .*//; p; q; }' CHANGELOG.md)

.PHONY: install uninstall deb dist test-package

install: $(MODULE)

install uninstall:
	@tools/install-module $@ $(MODULE)

deb:
	@tools/install-packages build deb
	@echo "package $(VERSION)"
	@tools/build-deb $(VERSION) $(BUILD)
	@ls $(BUILD)/*_$(VERSION)_*.deb

dist:
	@tools/install-packages dist
	@mkdir -p $(BUILD)
	git archive --prefix=nginx-apf-$(VERSION)/ \
	    --output=$(BUILD)/nginx-apf-$(VERSION).tar.gz HEAD

test-package: deb dist
	@tools/install-packages test package
	@TEST_APF_BUILD=$(BUILD) \
	    $(MAKE) prove TESTS="$(sort $(wildcard t/package/*.t))"
