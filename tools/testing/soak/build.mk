# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# make soak [DURATION=seconds] [SEED=] [TRANSPORT=]: a long run on the debug kernel.
# Without slub_debug, slabinfo counts each CPU's own slabs as full.

.PHONY: soak
soak: DURATION ?= 1200
soak: SEED ?= 1
soak:
	$(Q)$(rig)/packages check
	$(Q)$(MAKE) $(jobs) show= test K=debug T='DURATION=$(DURATION) SEED=$(SEED) soak churn' \
		GUEST='--timeout $(shell expr $(DURATION) + 1200) --append slub_debug=F $(GUEST)'
