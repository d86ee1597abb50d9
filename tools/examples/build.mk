# SPDX-License-Identifier: GPL-2.0
$(eval $(call program,$(BUILD)/examples/hello,tools/examples/hello.c,-ldat2))
tests += $(BUILD)/examples/hello
$(BUILD)/tests/examples: $(BUILD)/examples/hello
