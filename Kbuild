# SPDX-License-Identifier: GPL-2.0
# DAPLT_KUNIT=1 also builds the KUnit module; DAPLT_COVERAGE=gcov|kcov instruments daplt.

parts := main \
	$(addprefix core/,account action address device ia list object table timer timewait usage) \
	$(addprefix cm/,admit bind conn handshake iwarp param rxe siw stream wire) \
	$(addprefix evd/,channel cno evd event ring wait) \
	$(addprefix ep/,connect ep keepalive machine order peer progress siw state) \
	$(addprefix sp/,answer backlog sp)

obj-m += daplt.o
daplt-y := $(patsubst %,daplt/%.o,$(parts))

version := $(shell sed -n 's/^PACKAGE_VERSION="\(.*\)"/\1/p' $(src)/dkms.conf)
ccflags-y += -I$(src)/include/uapi -I$(src)/daplt -I$(obj)/daplt -DDAPLT_VERSION='"$(version)"'

ifeq ($(DAPLT_KUNIT),1)
obj-m += daplt_kunit.o
daplt_kunit-y := $(patsubst $(src)/%.c,%.o,$(wildcard $(src)/kunit/*.c))
endif

GCOV_PROFILE := $(if $(filter gcov,$(DAPLT_COVERAGE)),y)
KCOV_INSTRUMENT := $(if $(filter kcov,$(DAPLT_COVERAGE)),y)

# Where a vendor's RDMA stack replaces the kernel's, its headers and symbol versions count.
# OFA_DIR names their folder; empty, it means the kernel's own.
ib_core := $(shell sed -n 's|^\([^:]*/ib_core\.ko[^:]*\):.*|\1|p' $(MODLIB)/modules.dep 2>/dev/null)
ifneq ($(filter-out kernel/%,$(ib_core)),)
OFA_DIR ?= $(or $(firstword $(wildcard $(addprefix $(INSTALL_MOD_PATH)/usr/src/, \
	$(foreach top,ofa_kernel-dkms ofa_kernel,$(top)/$(shell uname -m)/$(KERNELRELEASE)) \
	ofa_kernel/$(KERNELRELEASE) ofa_kernel/default))), \
	$(error daplt: Linux $(KERNELRELEASE) loads a vendor's $(ib_core), whose headers are not in \
		/usr/src/ofa_kernel: install them, or set OFA_DIR))
endif
vendor := $(OFA_DIR)
ifneq ($(vendor),)
$(if $(wildcard $(vendor)/Module.symvers),,$(error daplt: $(vendor) has no Module.symvers))
NOSTDINC_FLAGS += -I$(vendor)/include -I$(vendor)/include/uapi
ccflags-y += $(addprefix -include ,$(wildcard $(vendor)/include/linux/compat-2.6.h))
KBUILD_EXTRA_SYMBOLS += $(obj)/vendor.symvers

# modpost lets one module's symbols replace another's only if their paths differ.
quiet_cmd_symvers = GEN     $@
      cmd_symvers = sed 's|\t|\tvendor/|2' $(vendor)/Module.symvers >$@

$(obj)/vendor.symvers: $(vendor)/Module.symvers FORCE
	$(call if_changed,symvers)

$(obj)/daplt/compat/probed.h: $(obj)/vendor.symvers
targets += vendor.symvers
endif

# What this kernel has is found by compiling the parts of probe.c.
probes := VM_FLAGS_SET HRTIMER_SETUP CQ_ATTR_BUNDLE TCP_LOOKUP_HASHINFO LINK_OPS_DELLINK
probe = $(CC) $(c_flags) -fsyntax-only -DPROBE_$1 $(src)/daplt/compat/probe.c >/dev/null 2>&1

quiet_cmd_probe = PROBE   $@
      cmd_probe = $(call probe,BASE) || { echo >&2 "daplt: this kernel is not supported: it" \
	"needs the interfaces of Linux 6.1 or later, with CONFIG_INFINIBAND_ADDR_TRANS and" \
	"CONFIG_INFINIBAND_USER_ACCESS."; exit 1; }; \
	{ $(foreach name,$(probes),! $(call probe,$(name)) || \
		echo '$(pound)define DAPLT_HAVE_$(name)';) } >$@

$(obj)/daplt/compat/probed.h: $(src)/daplt/compat/probe.c $(objtree)/include/generated/autoconf.h FORCE
	$(call if_changed,probe)

$(addprefix $(obj)/,$(daplt-y) $(daplt_kunit-y)): $(obj)/daplt/compat/probed.h
targets += daplt/compat/probed.h
