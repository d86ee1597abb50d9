# SPDX-License-Identifier: GPL-2.0
# libdat2 unloads a provider after its last close, but freed handles still point into it.
$(provider): private ldflags += -Wl,-z,nodelete
# A transfer makes two calls of ioctl(), and fills structures too small to gain from vectors.
$(call objects,$(provider_sources)): cflags += -fno-plt -fno-tree-slp-vectorize
