# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# make soak-hosts [DURATION=seconds] [SEED=] [TRANSPORT=] [K=] [PEER=]: a long run of two guests.

.PHONY: soak-hosts
soak-hosts: DURATION ?= 600
soak-hosts: SEED ?= 1
# The rxe of Linux 6.12 breaks connections by itself: see docs/security.md.
soak-hosts: K = $(if $(filter rxe,$(TRANSPORT)),6.1,6.12)
soak-hosts:
	$(Q)$(rig)/packages check
	$(Q)$(MAKE) $(jobs) show= test K=$(K) PEER=$(or $(PEER),$(K)) \
		T='DURATION=$(DURATION) SEED=$(SEED) soak-hosts' \
		GUEST='--timeout $(shell expr $(DURATION) \* 5 / 4 + 1200) $(GUEST)'
