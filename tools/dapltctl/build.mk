# SPDX-License-Identifier: GPL-2.0
# For the tests: dapltctl and the provider as another ABI version's release would have them.
other_abi := $(BUILD)/other-abi
but_device = $(filter-out tools/common/device.c,$1)

$(other_abi)/rdma/daplt.h: include/uapi/rdma/daplt.h
	$(Q)mkdir -p $(@D) && sed 's/^\(#define DAPLT_ABI_VERSION\).*/\1 0/' $< >$@

$(other_abi)/device.o: tools/common/device.c $(wildcard tools/common/*.h) $(other_abi)/rdma/daplt.h
	$(Q)$(CC) -I$(other_abi) $(cflags) -fPIC -c -o $@ $<

$(eval $(call program,$(other_abi)/libdaplt.so.2,$(call but_device,$(provider_sources)),\
	-shared -ldat2 -libverbs))
$(eval $(call program,$(other_abi)/dapltctl,$(call but_device,$(dapltctl_sources))))
$(other_abi)/libdaplt.so.2 $(other_abi)/dapltctl: $(other_abi)/device.o
tests += $(other_abi)/libdaplt.so.2 $(other_abi)/dapltctl
