# SPDX-License-Identifier: GPL-2.0
.PHONY: conformance-ofa

conformance-ofa:
	$(Q)$(MAKE) test K=6.12 TRANSPORT=rxe T=conformance-ofa
	$(Q)$(MAKE) test K=6.12 TRANSPORT=siw T=conformance-ofa
