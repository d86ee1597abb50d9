# SPDX-License-Identifier: GPL-2.0
$(BUILD)/tests/site: LDLIBS += -libverbs
