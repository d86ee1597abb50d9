# SPDX-License-Identifier: GPL-2.0
# The programs that daplt-report runs are installed with it.
conformance := $(BUILD)/tests/conformance
tools += $(conformance) $(BUILD)/bin/datbench
