# SPDX-License-Identifier: GPL-2.0
# See docs/performance.md.
datbench := $(BUILD)/bin/datbench
counter := $(BUILD)/lib/counter.so

$(eval $(call program,$(datbench),$(filter-out %/counter.c,$(wildcard tools/bench/*.c)),-ldat2))
$(eval $(call program,$(counter),tools/bench/counter.c))
$(call objects,tools/bench/counter.c): cflags += -fPIC
$(counter): private ldflags += -shared
tests += $(datbench)

.PHONY: bench
bench: $(datbench)
ifndef IA
	$(Q)tools/testing/rig/packages bench
	$(Q)$(MAKE) $(jobs) show= $(counter) prepare K=6.1 PEER=6.12 T=stock
endif
	$(Q)tools/bench/bench --build $(BUILD) $(if $(ONLY),--only '$(ONLY)') $(BENCH) \
		$(if $(IA),--ia '$(IA)' --ofa-ia '$(OFA_IA)' --remote '$(REMOTE)')
