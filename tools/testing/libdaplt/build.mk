# SPDX-License-Identifier: GPL-2.0
$(BUILD)/tests/libdaplt: $(BUILD)/lib/libdaplt.so $(BUILD)/other-abi/libdaplt.so.2
$(BUILD)/tests/libdaplt: private LDLIBS += -ldaplt
# The suite replaces some functions for the libraries that it loads.
$(BUILD)/tests/libdaplt: private ldflags += -rdynamic
