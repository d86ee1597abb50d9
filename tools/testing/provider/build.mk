# SPDX-License-Identifier: GPL-2.0
$(BUILD)/tests/provider: $(BUILD)/lib/libdaplt.so
$(BUILD)/tests/provider: private LDLIBS += -ldaplt
