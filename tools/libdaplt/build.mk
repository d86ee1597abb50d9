# SPDX-License-Identifier: GPL-2.0
# libdat2 unloads a provider after its last close, but freed handles still point into it.
$(provider): private ldflags += -Wl,-z,nodelete

$(BUILD)/obj/tools/libdaplt/ia_query.o: cflags += \
	-DDAPLT_VERSION_MAJOR=$(word 1,$(subst ., ,$(VERSION))) \
	-DDAPLT_VERSION_MINOR=$(word 2,$(subst ., ,$(VERSION)))
