# SPDX-License-Identifier: GPL-2.0
# Debian and RPM packages. See docs/install.md.

.PHONY: deb rpm

package_sources := Makefile README.md COPYING $(wildcard CHANGELOG.md) Kbuild dkms.conf daplt \
	debian dist docs include tools

# $(call logged,LOG,COMMAND)
logged = env -u MAKEFLAGS $2 >$1 2>&1 || { tail -n 30 $1; echo "The log is $1."; exit 1; } >&2

# dpkg-buildpackage cleans its tree and writes beside it, so it gets a copy. Where OFA's registry
# is installed ours is set apart, so that installing *.deb does not remove libdapl2.
deb:
	$(Q)$(rig)/packages deb
	$(Q)rm -rf $(BUILD)/deb && mkdir -p $(BUILD)/deb/source
	$(Q)cp -r $(package_sources) $(BUILD)/deb/source
	$(Q)$(call logged,$(BUILD)/deb/log,-C $(BUILD)/deb/source DEB_BUILD_OPTIONS=noautodbgsym \
		dpkg-buildpackage -b --no-sign)
	$(Q)rm -rf $(BUILD)/deb/source
	$(Q)lintian --allow-root --fail-on error $(BUILD)/deb/*.changes
	$(Q)if dpkg-query -s libdapl2 2>/dev/null | grep -qx 'Status: .* installed'; then \
		mkdir $(BUILD)/deb/registry && mv $(BUILD)/deb/libdaplt-dat2* $(BUILD)/deb/registry; fi
	@ls $(BUILD)/deb/*.deb

# RPMBUILD_FLAGS=--nodeps builds on a host whose own packages are not RPMs.
rpm:
	$(Q)rm -rf $(BUILD)/rpm && mkdir -p $(BUILD)/rpm/SOURCES
	$(Q)tar -czf $(BUILD)/rpm/SOURCES/daplt-$(VERSION).tar.gz \
		--transform 's|^|daplt-$(VERSION)/|S' $(package_sources)
	$(Q)$(call logged,$(BUILD)/rpm/log,rpmbuild -ba --define '_topdir $(abspath $(BUILD)/rpm)' \
		$(RPMBUILD_FLAGS) dist/daplt.spec)
	@ls $(BUILD)/rpm/RPMS/*/*.rpm
