# SPDX-License-Identifier: GPL-2.0
libdat1 := $(BUILD)/lib/libdat.so.1
libdat1_sources := $(wildcard tools/libdat/v1/*.c)

# The translation needs both versions at once, so it gets 2.0's headers under other names.
renamed_headers := $(patsubst include/dat2/%,$(BUILD)/include/v2/%,$(wildcard include/dat2/*.h))
$(BUILD)/include/v2/%.h: include/dat2/%.h
	$(Q)mkdir -p $(@D)
	$(Q)sed '/^#include/!s/\(DAT\|dat\)_/\12_/g; s/_error_reason/&2/' $< >$@

$(eval $(call program,$(libdat1),$(libdat1_sources),-ldat2))
$(libdat1): tools/libdat/v1/libdat.map $(registry)
# With $ORIGIN, "-L FOLDER -ldat" finds the libdat2 that was installed beside it.
$(libdat1): private ldflags += -shared -Wl,-soname,libdat.so.1 -Wl,-z,defs -Wl,-rpath,'$$ORIGIN' \
	-Wl,--version-script=tools/libdat/v1/libdat.map
$(call objects,$(libdat1_sources)): $(renamed_headers)
# Link-time optimisation would part a .symver from its symbol.
$(call objects,$(libdat1_sources)): cflags += -fPIC -fno-plt -fno-lto -fno-tree-vectorize \
	-Wno-enum-conversion -I$(BUILD)/include

$(BUILD)/lib/libdat.so: $(libdat1)
	$(Q)ln -sf $(<F) $@

product += $(libdat1) $(BUILD)/lib/libdat.so
tools += $(libdat1) $(BUILD)/lib/libdat.so
