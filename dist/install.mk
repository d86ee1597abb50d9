# SPDX-License-Identifier: GPL-2.0
# Installation. See docs/install.md.

PREFIX	?= /usr/local
LIBDIR	?= $(PREFIX)/lib
UDEVDIR	?= $(PREFIX)/lib/udev
# Whether to install the DAT registry and headers. With auto, only if the host has no others.
REGISTRY ?= auto

.PHONY: install uninstall install-dkms uninstall-dkms

# Each word is SOURCE:DESTINATION.
programs := $(foreach name,$(dapltctl) $(datbench) tools/report/daplt-report, \
		$(name):$(PREFIX)/bin/$(notdir $(name))) \
	$(conformance):$(PREFIX)/bin/daplt-conformance
manuals := $(wildcard tools/*/*.[1-8])
files := $(provider):$(LIBDIR)/libdaplt.so.2 \
	include/uapi/rdma/daplt.h:$(PREFIX)/include/rdma/daplt.h \
	$(foreach page,$(manuals), \
		$(page):$(PREFIX)/share/man/man$(subst .,,$(suffix $(page)))/$(notdir $(page))) \
	tools/dapltctl/dapltctl.bash:$(PREFIX)/share/bash-completion/completions/dapltctl \
	dist/udev.rules:$(UDEVDIR)/rules.d/90-daplt.rules \
	dist/modprobe.conf:$(PREFIX)/lib/modprobe.d/daplt.conf \
	dist/modules-load.conf:$(PREFIX)/lib/modules-load.d/daplt.conf

registry_files := $(registry):$(LIBDIR)/libdat2.so.2 dist/dat2.pc.in:$(LIBDIR)/pkgconfig/dat2.pc \
	$(foreach header,$(wildcard include/dat2/*.h),$(header):$(PREFIX)/$(header))
dat1_files := $(libdat1):$(LIBDIR)/libdat.so.1 dist/dat.pc.in:$(LIBDIR)/pkgconfig/dat.pc \
	$(foreach header,$(wildcard include/dat/*.h),$(header):$(PREFIX)/$(header))

# $(call shared_files,MODE,FILES), for files whose names another package may have taken
shared_files = $(Q)DESTDIR="$(DESTDIR)" PREFIX="$(PREFIX)" LIBDIR="$(LIBDIR)" \
	dist/shared-files "$1" $2

destination = "$(DESTDIR)$(lastword $(subst :, ,$1))"
define install_file
install -D -m $1 $(firstword $(subst :, ,$2)) $(call destination,$2)

endef
# Only root, installing for this machine, can and should change its state.
for_this_machine = $(if $(DESTDIR),,$(filter 0,$(shell id -u)))

install: $(product) $(datbench) $(conformance)
	$(call shared_files,$(REGISTRY),$(registry_files))
	$(call shared_files,$(REGISTRY),$(dat1_files))
	$(foreach file,$(programs),$(call install_file,755,$(file)))
	$(foreach file,$(files),$(call install_file,644,$(file)))
	ln -sf libdaplt.so.2 "$(DESTDIR)$(LIBDIR)/libdaplt.so"
	$(if $(for_this_machine),ldconfig)

uninstall:
	$(call shared_files,remove,$(registry_files))
	$(call shared_files,remove,$(dat1_files))
	rm -f $(foreach file,$(programs) $(files) $(LIBDIR)/libdaplt.so,$(call destination,$(file)))
	$(if $(for_this_machine),ldconfig)

# DKMS looks in /usr/src, whatever the prefix.
dkms_tree = $(DESTDIR)/usr/src/daplt-$(VERSION)

install-dkms:
	rm -rf "$(dkms_tree)"
	$(foreach file,$(module_sources),$(Q)$(call install_file,644,$(file):/usr/src/daplt-$(VERSION)/$(file)))
	$(if $(DESTDIR),,$(dkms_remove))
	$(if $(DESTDIR),,dkms install daplt/$(VERSION))

uninstall-dkms:
	$(if $(DESTDIR),,$(dkms_remove))
	rm -rf "$(dkms_tree)"

# Every release, because a module of an earlier one may not serve this provider.
dkms_remove = for old in $$(dkms status daplt | sed -n 's|^\(daplt/[^,:]*\).*|\1|p' | sort -u); \
	do dkms remove $$old --all || exit; done
