# SPDX-License-Identifier: GPL-2.0
# Builds the module and user space into build/. "make help" lists the targets.

KDIR	?= /lib/modules/$(shell uname -r)/build
BUILD	:= build
CFLAGS	?= -O2 -g
VERSION	:= $(shell sed -n 's/^PACKAGE_VERSION="\(.*\)"/\1/p' dkms.conf)

MAKEFLAGS += --no-builtin-rules --no-print-directory
.DELETE_ON_ERROR:
.PHONY: all module tools tests clean help

Q := $(if $(V),,@)
show = $(if $(V),,@printf '  %-7s %s\n' $1 $@)

all: module tools

# The module. Linux 6.1 writes objects beside their sources, so each kernel
# builds in a tree of links.
module_tree := Kbuild dkms.conf daplt include
module_sources := $(shell find $(module_tree:include=include/uapi) -type f)

# $(call kbuild,KERNEL TREE,FOLDER[,ARGUMENTS])
define kbuild
@test -f $1/Makefile || { echo "No kernel headers in $1: install them, or set KDIR." >&2; exit 1; }
$(Q)mkdir -p $2 && find $2 -xtype l -delete
$(Q)cp -rsn $(abspath $(module_tree) $(wildcard kunit)) $2
+$(Q)$(MAKE) -C $1 M=$(abspath $2) $3 modules
endef

release = $(shell sed -n 's/.*UTS_RELEASE "\(.*\)"/\1/p' $(KDIR)/include/generated/utsrelease.h \
	2>/dev/null)

module:
	$(call kbuild,$(KDIR),$(BUILD)/module/$(release))

# User space. CPPFLAGS, CFLAGS and LDFLAGS are the builder's; a build.mk adds to
# cflags, ldflags and LDLIBS for its own targets.
cflags = -std=gnu11 -D_GNU_SOURCE -DDAPLT_VERSION='"$(VERSION)"' -Iinclude -Iinclude/uapi \
	-Itools -pthread -Wall -Wextra -Wno-unused-parameter -Wno-sign-compare \
	-Wno-missing-field-initializers $(if $(WERROR),-Werror)
ldflags = -pthread -L$(BUILD)/lib -Wl,--as-needed

objects = $(patsubst %.c,$(BUILD)/obj/%.o,$1)

# $(eval $(call program,FILE,SOURCES[,LIBRARIES]))
define program
$1: $(call objects,$2) $(if $(filter -ldat2,$3),| $(BUILD)/lib/libdat2.so)
	$$(call show,LD)
	$$(Q)mkdir -p $$(@D)
	$$(Q)$$(CC) $$(CFLAGS) $$(ldflags) $$(LDFLAGS) -o $$@ \
		$$(filter %.o,$$^) $$(filter %.a,$$^) $$(LDLIBS) $3
endef

$(BUILD)/obj/%.o: %.c dkms.conf
	$(call show,CC)
	$(Q)mkdir -p $(@D)
	$(Q)$(CC) $(CPPFLAGS) $(CFLAGS) $(cflags) -MMD -MP -c -o $@ $<

provider := $(BUILD)/lib/libdaplt.so.2
naming_sources := $(addprefix tools/common/,builtin.c datconf.c ports.c)
common_sources := $(filter-out $(naming_sources),$(wildcard tools/common/*.c))
provider_sources := $(wildcard tools/libdaplt/*/*.c) tools/libdat/added.c $(common_sources)
registry := $(BUILD)/lib/libdat2.so.2
registry_sources := $(wildcard tools/libdat/*.c) $(naming_sources) \
	$(addprefix tools/common/,address.c fault.c locate.c)
dapltctl := $(BUILD)/bin/dapltctl
dapltctl_sources := $(wildcard tools/dapltctl/*.c) $(common_sources) $(naming_sources)

$(eval $(call program,$(provider),$(provider_sources),-ldat2 -libverbs))
$(provider): tools/libdaplt/libdaplt.map
$(provider): private ldflags += -shared -Wl,-soname,libdaplt.so.2 -Wl,-z,defs \
	-Wl,--version-script=tools/libdaplt/libdaplt.map
$(call objects,$(provider_sources)): cflags += -fPIC -Itools/libdaplt

# libdat.so.1 exports the same names, so calls within the registry must bind there. It stays
# loaded because its providers do.
$(eval $(call program,$(registry),$(registry_sources)))
$(registry): tools/libdat/libdat2.map
$(registry): private ldflags += -shared -Wl,-soname,libdat2.so.2 -Wl,-z,defs -Wl,-z,nodelete \
	-Wl,-Bsymbolic-functions -Wl,--version-script=tools/libdat/libdat2.map
$(call objects,$(registry_sources)): cflags += -fPIC

$(BUILD)/lib/libdaplt.so $(BUILD)/lib/libdat2.so: %: %.2
	$(Q)ln -sf $(<F) $@

$(eval $(call program,$(dapltctl),$(dapltctl_sources)))
product := $(registry) $(BUILD)/lib/libdat2.so $(provider) $(BUILD)/lib/libdaplt.so $(dapltctl)

# A build.mk adds the files it makes to one of these lists.
tools := $(product)
tests :=
testlib := $(BUILD)/lib/libtesting.a

include $(wildcard tools/*/build.mk tools/*/*/build.mk)
include tools/testing/rig/rig.mk dist/install.mk dist/packages.mk

tools: $(tools)
tests: $(tools) $(tests)

clean:
	rm -rf $(BUILD)

help:
	@echo 'make [KDIR=]        the module and user space; or "make module", "make tools"'
	@echo 'make install        user space and its configuration (PREFIX, DESTDIR); "make uninstall"'
	@echo 'make install-dkms   the module, through DKMS; "make uninstall-dkms"'
	@echo 'make deb            Debian packages; "make rpm" for RHEL and its rebuilds'
	@echo 'make demo           stock dtest, or else the example, over daplt in a QEMU guest'
	@echo 'make check          lint and every test of tools/testing/plan'
	@echo 'make lint           checkpatch, sparse, W=1 -Werror, shellcheck, mypy'
	@echo 'make test T=        one suite or case; also "make guest CMD=" and "make shell"'
	@echo 'make soak-hosts     64 connections between two guests, under loss and mishaps'
	@echo 'make coverage       line coverage of the module and the provider'
	@echo 'make check-install  installation and removal, in a clean Debian guest'
	@echo 'make bench          daplt against the OFA provider and bare verbs'
	@echo 'docs/testing.md describes the rest.'

-include $(shell find $(BUILD)/obj -name '*.d' 2>/dev/null)
