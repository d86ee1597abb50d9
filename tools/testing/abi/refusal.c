// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* What it means for a call to be refused, and the makings of calls that should be. */
#include <sys/mman.h>

#include "abi.h"

void take_snapshot(int fd, struct snapshot *snapshot)
{
	struct daplt_list_objects *object = snapshot->objects;
	uint32_t after = 0;

	memset(snapshot, 0, sizeof(*snapshot));
	snapshot->free_descriptor = EXPECT_SYS(dup(fd));
	close(snapshot->free_descriptor);
	snapshot->ia = ARGS(ia_query);
	if (ioctl(fd, DAPLT_IA_QUERY, &snapshot->ia))
		return;
	for (;; after = object++->out_handle) {
		EXPECT_LT(object - snapshot->objects, MAX_OBJECTS);
		*object = ARGS(list_objects, .ia = snapshot->ia.out_id, .after = after);
		if (ioctl(fd, DAPLT_LIST_OBJECTS, object))
			break;
	}
	EXPECT_EQ(errno, ENOENT);
}

void test_refused(const char *file, int line, int fd, unsigned long command, void *args, int error)
{
	struct snapshot before, after;

	take_snapshot(fd, &before);
	test_errno(file, line, "the call", ioctl(fd, command, args), error);
	take_snapshot(fd, &after);
	test_memory(file, line, &after, &before, sizeof(before));
}

uint32_t make_object(const struct raw_node *node, enum daplt_type type)
{
	switch (type) {
	case DAPLT_TYPE_PZ:
		return raw_make_pz(node->fd);
	case DAPLT_TYPE_LMR:
		return raw_make_lmr(node->fd, node->pz, KIB, RAW_ALL_RIGHTS).handle;
	case DAPLT_TYPE_RMR:
		return raw_make_rmr(node);
	case DAPLT_TYPE_EVD:
		return raw_make_evd(node->fd, 1, RAW_ALL_STREAMS).handle;
	case DAPLT_TYPE_CNO:
		return raw_make_cno(node->fd);
	case DAPLT_TYPE_EP:
		return raw_make_ep(node, NULL);
	case DAPLT_TYPE_SP:
		return raw_listen(node).out_handle;
	case DAPLT_TYPE_SRQ:
		return raw_make_srq(node);
	default:
		return 0;
	}
}

uint8_t *fenced_page(void)
{
	size_t page = getpagesize();
	uint8_t *memory = map_memory(3 * page);

	EXPECT_SYS(mprotect(memory, page, PROT_NONE));
	EXPECT_SYS(mprotect(memory + 2 * page, page, PROT_NONE));
	return memory + page;
}
