# SPDX-License-Identifier: GPL-2.0
# Test programs, and the targets that run them in guests. See docs/testing.md.

K		?= 6.12
TRANSPORT	?= rxe
rig		:= tools/testing/rig

.PHONY: sparse prepare test guest shell demo check lint coverage check-install

$(testlib): $(call objects,$(wildcard tools/testing/lib/*.c))
	$(call show,AR)
	$(Q)mkdir -p $(@D) && rm -f $@ && $(AR) rcs $@ $^

$(BUILD)/obj/tools/testing/%.o: cflags += -O1 -Itools/testing/lib

define test_program
$1_sources ?= $$(wildcard tools/testing/$1/*.c)
$$(eval $$(call program,$(BUILD)/tests/$1,$$($1_sources),$$(or $$($1_libraries),-ldat2)))
$(BUILD)/tests/$1: $(testlib)
tests += $(BUILD)/tests/$1
endef

test_folders := $(filter-out lib rig,$(sort \
	$(patsubst tools/testing/%/,%,$(dir $(wildcard tools/testing/*/*.c)))))
$(foreach name,$(test_folders),$(eval $(call test_program,$(name))))

$(eval $(call program,$(BUILD)/rig/peer,$(rig)/peer.c))
pacers := $(patsubst %,$(BUILD)/rig/pace-%.so,gate sends threads)
$(foreach so,$(pacers),$(eval $(call program,$(so),$(so:$(BUILD)/rig/pace-%.so=$(rig)/pace/%.c))))
$(BUILD)/obj/$(rig)/pace/%.o: cflags += -fPIC
$(pacers): private ldflags += -shared
$(eval $(call program,$(BUILD)/rig/names,$(rig)/names.c,-ldat2))
$(BUILD)/rig/names: private ldflags += -Wl,--enable-new-dtags,-rpath,$(abspath $(BUILD)/lib)
helpers := $(BUILD)/rig/peer $(pacers) $(BUILD)/rig/names
tests += $(helpers)

# A suite that is given LIBDAT=ofa finds OFA's registry here, ahead of ours.
ofa_registry := $(BUILD)/ofa-registry/libdat2.so.2
$(ofa_registry):
	$(Q)mkdir -p $(@D)
	$(Q)dpkg-query -L libdapl2 2>/dev/null | grep '/libdat2\.so\.2$$' | xargs -rI @ ln -sf @ $@

# Asking apt for the current kernel is slow, so the answer is kept as a link.
$(BUILD)/kernel/%/vmlinuz:
	$(Q)mkdir -p $(BUILD)/kernel
	$(Q)folder=$$($(rig)/kernel $*) && ln -sfn "$$folder" $(@D)

# BTF would need pahole. The tests' build is strict, so that lint need not compile it again.
guest_kbuild := $(if $(V),,-s) CONFIG_DEBUG_INFO_BTF_MODULES= \
	$(if $(filter build,$(BUILD)),W=1 KCFLAGS='-Werror -g1')
variant := $(addprefix -,$(DAPLT_COVERAGE))
guest_module = $(BUILD)/module/$1$(variant)/daplt.ko
kunit_module := $(BUILD)/module/debug$(variant)/daplt_kunit.ko

.PRECIOUS: $(BUILD)/kernel/%/vmlinuz
$(BUILD)/module/%$(variant)/daplt.ko: $(BUILD)/kernel/%/vmlinuz $(module_sources)
	$(call kbuild,$(realpath $(<D))/build,$(@D),$(guest_kbuild))
	$(Q)touch $@

$(kunit_module): $(call guest_module,debug) $(wildcard kunit/*)
	$(call kbuild,$(realpath $(BUILD)/kernel/debug)/build,$(@D),$(guest_kbuild) DAPLT_KUNIT=1)
	$(Q)touch $(@D)/daplt.ko $@

sparse: $(call guest_module,6.12)
	$(call kbuild,$(realpath $(BUILD)/kernel/6.12)/build,$(<D),$(guest_kbuild) C=2)

# A test program needs only itself; a script may run any of them.
suite := $(firstword $(foreach word,$(T),$(if $(findstring =,$(word)),,$(word))))
needed := $(or $(filter $(BUILD)/tests/$(suite),$(tests)), \
	$(if $(filter kunit,$(suite)),$(kunit_module)), \
	$(if $(filter rig,$(suite)),$(call guest_module,6.12)), \
	$(if $(filter dapltctl,$(suite)),$(filter $(BUILD)/other-abi/%,$(tests))), \
	$(if $(filter report,$(suite)),$(datbench) $(conformance)), \
	$(if $(filter bench,$(suite)),$(bench_programs)), \
	$(if $(filter dat1-headers datconf headers stock load lint install,$(suite)),$(product)), \
	$(tools) $(tests))

prepare: $(product) $(needed) $(helpers) $(ofa_registry) \
	$(foreach k,$(filter-out host,$(K) $(PEER)),$(BUILD)/kernel/$k/vmlinuz $(call guest_module,$k))

guest_options = --build $(BUILD) --kernel $(K) --transport $(TRANSPORT) \
	$(addprefix --peer ,$(PEER)) $(addprefix --coverage ,$(DAPLT_COVERAGE)) $(GUEST)

# Make must not expand these: they are shell text.
unexport T CMD
quote = '$(subst ','\'',$1)'

test: prepare
	$(if $(T),,$(error Name a suite: make test T='stock dtest'))
	$(Q)$(rig)/guest $(guest_options) --test $(call quote,$(value T))

guest: prepare
	$(if $(value CMD),,$(error Give a command: make guest CMD='rdma link'))
	$(Q)$(rig)/guest $(guest_options) $(call quote,$(value CMD))

shell: prepare
	$(Q)$(rig)/guest $(guest_options) --shell

jobs = -j$(shell nproc)

# A build folder of its own, because its kernel is prepared without siw. The host's own release
# has a kernel that needs no second compiler.
demo: K = $(if $(shell grep -x VERSION_CODENAME=trixie /etc/os-release),6.12-deb13,6.12)
demo:
	$(Q)$(rig)/packages demo
	$(Q)NO_SIW=1 $(MAKE) $(jobs) BUILD=$(BUILD)/demo show= prepare K=$(K) T=stock \
		$(BUILD)/demo/examples/hello
	@echo 'Starting a guest...'
	$(Q)$(rig)/guest --build $(BUILD)/demo --kernel $(K) $(rig)/demo

check:
	$(Q)$(rig)/packages check
	$(Q)$(rig)/check

lint:
	$(Q)$(rig)/packages check
	$(Q)$(rig)/guest --kernel host --test $(call quote,lint $(value T))

ifeq ($(BUILD),build/coverage)
$(call objects,$(provider_sources)): cflags += --coverage -fprofile-update=atomic -O0
$(provider) $(registry) $(dapltctl) $(addprefix $(BUILD)/other-abi/,dapltctl libdaplt.so.2): \
	private ldflags += --coverage
endif

coverage:
	$(Q)$(rig)/packages check
	$(Q)$(MAKE) $(jobs) BUILD=build/coverage DAPLT_COVERAGE=gcov show= prepare K=debug
	$(Q)$(rig)/coverage

check-install:
	$(Q)$(rig)/packages check-install
	$(Q)$(MAKE) $(jobs) tools $(helpers)
	$(Q)$(rig)/guest --kernel host --out $(BUILD)/out/install --test $(call quote,install $(value T))
