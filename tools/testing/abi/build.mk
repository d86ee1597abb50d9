# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# abi32 is the cases that need no libibverbs, as a 32-bit program. It needs gcc-multilib.

$(BUILD)/tests/abi: LDLIBS += -libverbs

abi32_sources := $(patsubst %,tools/testing/lib/%.c,admin harness raw) \
	$(patsubst %,tools/testing/abi/%.c,commands layout mappings refusal rules values waits)

$(BUILD)/obj/32/%.o: %.c
	$(call show,CC)
	$(Q)mkdir -p $(@D)
	$(Q)$(CC) -m32 $(CPPFLAGS) $(CFLAGS) $(cflags) -O1 -Itools/testing/lib -MMD -MP -c -o $@ $<

$(eval $(call program,$(BUILD)/tests/abi32,$(addprefix 32/,$(abi32_sources))))
$(BUILD)/tests/abi32: private ldflags += -m32
tests += $(BUILD)/tests/abi32
