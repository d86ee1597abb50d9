// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* What it means for a call to be refused, and the makings of calls that should be. */
#include <poll.h>
#include <sys/mman.h>

#include "abi.h"

#define MAX_OBJECTS	32

struct snapshot {
	struct daplt_ia_query ia;
	struct daplt_list_objects objects[MAX_OBJECTS];
	int free_descriptor;
};

static void take_snapshot(int fd, struct snapshot *snapshot)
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

uint32_t make_object(const struct raw_evd *evd, enum daplt_type type)
{
	switch (type) {
	case DAPLT_TYPE_EVD:
		return raw_make_evd(evd->fd, 1, -1).handle;
	case DAPLT_TYPE_CNO:
		return raw_make_cno(evd->fd).out_handle;
	case DAPLT_TYPE_EP:
		return raw_make_ep(evd, 0, 0);
	default:
		return raw_listen(evd).out_handle;
	}
}

struct daplt_list_objects describe(int fd, uint32_t handle)
{
	struct daplt_list_objects args = ARGS(list_objects, .ia = raw_query_ia(fd).out_id,
					      .after = handle - 1);

	EXPECT_SYS(ioctl(fd, DAPLT_LIST_OBJECTS, &args));
	EXPECT_EQ(args.out_handle, handle);
	return args;
}

void set_cno(const struct raw_evd *evd, uint32_t cno, uint32_t flags)
{
	EXPECT_SYS(ioctl(evd->fd, DAPLT_EVD_MODIFY,
			 &ARGS(evd_modify, .evd = evd->handle, .length = RAW_EVD_LENGTH, .cno = cno,
			       .flags = flags)));
}

int poll_for(int fd, unsigned int timeout_us)
{
	struct pollfd entry = { fd, POLLIN };

	EXPECT_SYS(poll(&entry, 1, timeout_us / 1000));
	return entry.revents;
}

uint8_t *fenced_page(void)
{
	size_t page = getpagesize();
	uint8_t *memory = map_memory(3 * page);

	EXPECT_SYS(mprotect(memory, page, PROT_NONE));
	EXPECT_SYS(mprotect(memory + 2 * page, page, PROT_NONE));
	return memory + page;
}

unsigned int set_parameter(const char *name, unsigned int value)
{
	unsigned int old;
	char path[64];
	FILE *file;

	snprintf(path, sizeof(path), "/sys/module/daplt/parameters/%s", name);
	file = fopen(path, "r+");
	EXPECT(file);
	EXPECT_EQ(fscanf(file, "%u", &old), 1);
	rewind(file);
	fprintf(file, "%u", value);
	EXPECT_SYS(fclose(file));
	return old;
}
