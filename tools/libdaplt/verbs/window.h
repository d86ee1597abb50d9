/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#ifndef DAPLT_VERBS_WINDOW_H
#define DAPLT_VERBS_WINDOW_H

#include "verbs/post.h"

/**
 * struct binding - an RMR
 * @owner: the DAT object, whose lock serialises binds
 * @pd: its zone's
 * @usage: where the module sees what it pins
 * @ep_scope: only the endpoint that binds it may serve it
 * @window: what it is bound to, or NULL; under the memory lock
 */
struct binding {
	struct object *owner;
	struct pd *pd;
	struct daplt_usage *usage;
	bool ep_scope;
	struct window *window;
};

/* What a bind is given, and a query gets back. An empty segment unbinds. */
struct bind {
	DAT_LMR_TRIPLET segment;
	uint32_t rights;
	uint32_t key;
};

int binding_bind(struct binding *binding, struct qp *qp, struct bind *bind, uint64_t cookie,
		 uint32_t flags);
struct bind binding_query(struct binding *binding);
void binding_revoke(struct binding *binding);

void window_bound(struct window *window, bool succeeded);
void window_invalidated(struct context *context, uint32_t key);
int window_translate(struct context *context, const DAT_RMR_TRIPLET *from, DAT_LMR_TRIPLET *to);
void windows_revoke(struct qp *qp);

#endif
