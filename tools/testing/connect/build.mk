# SPDX-License-Identifier: GPL-2.0
# Three suites: connect, connect-races, and connect-hosts, which needs two guests.

connect_files = $(patsubst %,tools/testing/connect/%.c,$1)
connect_shared := $(call connect_files,main support)
connect_races := $(call connect_files,races kill)
connect_hosts := $(call connect_files,responder network outage silence)
connect_sources := $(filter-out $(connect_races) $(connect_hosts), \
	$(wildcard tools/testing/connect/*.c))

$(eval $(call program,$(BUILD)/tests/connect-races,$(connect_shared) $(connect_races),-ldat2))
$(eval $(call program,$(BUILD)/tests/connect-hosts,$(connect_shared) $(connect_hosts),-ldat2))
$(BUILD)/tests/connect-races $(BUILD)/tests/connect-hosts: $(testlib)
$(BUILD)/tests/connect: LDLIBS += -lrdmacm -libverbs
tests += $(BUILD)/tests/connect-races $(BUILD)/tests/connect-hosts
