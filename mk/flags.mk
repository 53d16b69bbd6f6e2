# Shared with builds driven by nginx's own Makefile (see config.make).
#
# With all but three symbols hidden, the linker can inline the core into the
# request path.

APF_OPTIMIZE = -O2 -flto=auto -fno-plt -fno-semantic-interposition
APF_EXPORTS = -Wl,--version-script=$(APF_DIR)/mk/exports.map
