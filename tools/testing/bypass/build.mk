# SPDX-License-Identifier: GPL-2.0

bypass_sources := $(wildcard tools/testing/bypass/*.c tools/testing/bypass/standin/*.c)
$(BUILD)/tests/bypass: LDLIBS += -libverbs
# The suite replaces some functions of libc for the libraries that it loads.
$(BUILD)/tests/bypass: private ldflags += -rdynamic
