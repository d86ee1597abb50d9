# SPDX-License-Identifier: GPL-2.0
# libdat2 unloads a provider after its last close, but freed handles still point into it.
$(provider): private ldflags += -Wl,-z,nodelete
