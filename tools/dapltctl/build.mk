# SPDX-License-Identifier: GPL-2.0
# dapltctl diagnoses with the provider's own code for opening an IA.
$(dapltctl): $(call objects,$(addprefix tools/libdaplt/,address.c device.c error.c locate.c))
