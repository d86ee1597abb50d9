# SPDX-License-Identifier: GPL-2.0
# OFA's libdat2 unloads a provider after its last close, but freed handles still point into it.
$(provider): private ldflags += -Wl,-z,nodelete
# Only what libdaplt.map lists can be interposed. A post fills structures too small for vectors.
$(call objects,$(provider_sources)): cflags += -fno-plt -fno-semantic-interposition \
	-fno-tree-slp-vectorize
# Each unlikely test stays a branch of its own, which is shorter than combining them.
$(provider): private ldflags += --param=logical-op-non-short-circuit=0
# A post and a dequeue each cross the layers in one function: see __flatten and noinline.
$(call objects,$(provider_sources)): cflags += -flto
ldflags += -flto=auto
