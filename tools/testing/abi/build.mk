# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# abi32 is the same suite as a 32-bit program. It needs gcc-multilib.

abi32_sources := $(filter-out %/names.c,$(wildcard tools/testing/abi/*.c)) \
	tools/testing/lib/harness.c tools/testing/lib/raw.c

$(BUILD)/obj/32/%.o: %.c
	$(call show,CC)
	$(Q)mkdir -p $(@D)
	$(Q)$(CC) -m32 $(CPPFLAGS) $(CFLAGS) $(cflags) -O1 -Itools/testing/lib -MMD -MP -c -o $@ $<

$(eval $(call program,$(BUILD)/tests/abi32,$(addprefix 32/,$(abi32_sources))))
$(BUILD)/tests/abi32: private ldflags += -m32
tests += $(BUILD)/tests/abi32
