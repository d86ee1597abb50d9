# SPDX-License-Identifier: GPL-2.0
$(BUILD)/tests/libdaplt: $(BUILD)/lib/libdaplt.so
$(BUILD)/tests/libdaplt: private LDLIBS += -ldaplt
