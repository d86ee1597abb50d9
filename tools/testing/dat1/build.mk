# SPDX-License-Identifier: GPL-2.0
# Other suites' cases, and the fixtures, are compiled a second time for DAT 1.2.
dat1_borrowed := tools/testing/lib/fixture.c tools/testing/lib/expect.c \
	$(wildcard tools/testing/arguments/*.c) \
	$(filter-out tools/testing/conformance/ib%,$(wildcard tools/testing/conformance/*.c))
dat1_sources := $(wildcard tools/testing/dat1/*.c) \
	$(dat1_borrowed:tools/testing/%=tools/testing/dat1/%)
dat1_libraries := -ldat

$(BUILD)/tests/dat1: $(BUILD)/lib/libdat.so $(BUILD)/examples/hello
$(BUILD)/obj/tools/testing/dat1/%.o: cflags += -DTEST_DAT_1_2 -Itools/testing/dat1

$(BUILD)/obj/tools/testing/dat1/%.o: tools/testing/%.c dkms.conf
	$(call show,CC)
	$(Q)mkdir -p $(@D)
	$(Q)$(CC) $(CPPFLAGS) $(CFLAGS) $(cflags) -MMD -MP -c -o $@ $<
