# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# make fuzz [DURATION=seconds] [SEED=] [TRANSPORT=]: a long run, with the module's line coverage.

$(BUILD)/tests/fuzz: LDLIBS += -libverbs

.PHONY: fuzz
fuzz: DURATION ?= 1800
fuzz: SEED ?= 1
fuzz: results = $(BUILD)/out/fuzz-$(TRANSPORT)
fuzz:
	$(Q)$(rig)/packages check
	$(Q)rm -rf $(results)
	$(Q)$(MAKE) $(jobs) BUILD=build/coverage DAPLT_COVERAGE=gcov show= test K=debug \
		T='DURATION=$(DURATION) SEED=$(SEED) fuzz' \
		GUEST='--timeout $(shell expr $(DURATION) + 900) --out $(results) $(GUEST)'
	$(Q)$(rig)/coverage $(results)
