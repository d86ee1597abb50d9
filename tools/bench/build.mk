# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# See docs/performance.md.
datbench := $(BUILD)/bin/datbench
counter := $(BUILD)/lib/counter.so
bench_cases := $(addprefix tools/bench/,channel.c datbench.c objects.c transfers.c)
bench_paths := $(wildcard tools/bench/path/*.c tools/testing/bypass/standin/*.c)
path_programs := $(BUILD)/bin/datpath $(BUILD)/bin/verbspath
bench_programs := $(datbench) $(BUILD)/bin/verbsbench $(path_programs)

$(eval $(call program,$(datbench),$(bench_cases) tools/bench/dat.c,-ldat2))
$(eval $(call program,$(BUILD)/bin/verbsbench,$(bench_cases) tools/bench/verbs.c,-lrdmacm -libverbs))
$(eval $(call program,$(BUILD)/bin/datpath,$(bench_paths) tools/bench/dat.c,-ldat2 -libverbs))
$(eval $(call program,$(BUILD)/bin/verbspath,$(bench_paths) tools/bench/verbs.c,-lrdmacm -libverbs))
# They replace some functions for the libraries that they load.
$(path_programs): private ldflags += -rdynamic
$(path_programs): $(testlib)
$(eval $(call program,$(counter),tools/bench/counter.c))
$(call objects,tools/bench/counter.c): cflags += -fPIC
$(counter): private ldflags += -shared
tests += $(bench_programs)

.PHONY: bench
bench: $(datbench)
ifndef IA
	$(Q)tools/testing/rig/packages bench
	$(Q)$(MAKE) $(jobs) show= $(counter) prepare K=6.1 PEER=6.12 T=bench
endif
	$(Q)tools/bench/bench --build $(BUILD) $(if $(ONLY),--only '$(ONLY)') $(BENCH) \
		$(if $(IA),--ia '$(IA)' --ofa-ia '$(OFA_IA)' --remote '$(REMOTE)')
