# SPDX-License-Identifier: GPL-2.0
libdat2_sources := tools/testing/libdat2/libdat2.c
sample_provider := $(BUILD)/rig/libsample.so

$(eval $(call program,$(sample_provider),tools/testing/libdat2/sample.c,-ldat2))
$(call objects,tools/testing/libdat2/sample.c): cflags += -fPIC
$(sample_provider): private ldflags += -shared
$(BUILD)/tests/libdat2: $(sample_provider)
