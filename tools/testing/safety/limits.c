// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Past a limit a call fails at once, one line names the limit, and nothing stays allocated. */
#include <limits.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include "safety.h"

#define PARAMETERS	"/sys/module/daplt/parameters/"
#define CGROUPS		"/sys/fs/cgroup"
#define FIRST_USER	100000

static int captured, real_stderr;

static void capture_messages(void)
{
	captured = EXPECT_SYS(memfd_create("messages", 0));
	real_stderr = EXPECT_SYS(dup(STDERR_FILENO));
	EXPECT_SYS(dup2(captured, STDERR_FILENO));
}

static void expect_limit(int line, DAT_RETURN result, const char *name)
{
	char text[512] = {};

	EXPECT_SYS(dup2(real_stderr, STDERR_FILENO));
	EXPECT_SYS(pread(captured, text, sizeof(text) - 1, 0));
	test_return(__FILE__, line, "the call", result, DAT_INSUFFICIENT_RESOURCES);
	if (!strcasestr(text, name) || strchr(text, '\n') != text + strlen(text) - 1)
		test_fail(__FILE__, line, "wanted one line that names %s, got \"%s\"", name, text);
}

#define EXPECT_LIMIT(call, name) expect_limit(__LINE__, (capture_messages(), call), name)

/* A user whom no earlier case has charged. */
static void become_new_user(void)
{
	uid_t user = FIRST_USER + getpid();

	EXPECT_SYS(setresuid(user, user, user));
}

static uint64_t pinned_bytes(void)
{
	return read_labelled("/proc/self/status", "VmPin:") * KIB;
}

static void limit_pinning(size_t bytes)
{
	EXPECT_SYS(setrlimit(RLIMIT_MEMLOCK, &(struct rlimit){ bytes, bytes }));
	become_nobody();
}

TEST(memlock_limits_regions)
{
	struct region first, second;
	uint8_t *data = map_memory(MIB);
	struct node node;
	uint64_t pinned;

	limit_pinning(MIB);
	node_open(&node);
	first = make_region(&node, NULL, MIB / 2, DAT_MEM_PRIV_ALL_FLAG);
	pinned = pinned_bytes();
	EXPECT_EQ(pinned, NODE_BUFFER_SIZE + MIB / 2);
	EXPECT_LIMIT(register_region(&node, data, MIB / 2, DAT_MEM_PRIV_ALL_FLAG, &second),
		     "memlock");
	EXPECT_EQ(pinned_bytes(), pinned);
	EXPECT_OK(dat_lmr_free(first.lmr));
	make_region(&node, data, MIB - NODE_BUFFER_SIZE, DAT_MEM_PRIV_ALL_FLAG);
	node_close(&node);
	EXPECT_SOON(!pinned_bytes());
}

TEST(memlock_limits_windows)
{
	DAT_RMR_TRIPLET window;
	struct region region;
	DAT_RMR_HANDLE rmr;
	struct pair pair;
	uint64_t pinned;

	limit_pinning(MIB);
	pair_start(&pair);
	pair_exchange(&pair);
	region = make_region(&pair.server, NULL, MIB / 2, DAT_MEM_PRIV_ALL_FLAG);
	pinned = pinned_bytes();
	EXPECT_LIMIT(bind_window(&pair, &region, 0, MIB / 2, DAT_MEM_PRIV_REMOTE_READ_FLAG, &rmr,
				 &window), "memlock");
	EXPECT_EQ(pinned_bytes(), pinned);
	EXPECT_OK(bind_window(&pair, &region, 0, MIB / 4, DAT_MEM_PRIV_REMOTE_READ_FLAG, &rmr,
			      &window));
	EXPECT_EQ(pinned_bytes(), pinned + MIB / 4);
	pair_close(&pair);
	EXPECT_SOON(!pinned_bytes());
}

static const char *group_file(const char *name)
{
	static char path[PATH_MAX];

	snprintf(path, sizeof(path), CGROUPS "/case%d/%s", getpgrp(), name);
	return path;
}

static void enter_new_group(void)
{
	admin_start();
	write_text(CGROUPS "/cgroup.subtree_control", "+memory +rdma");
	EXPECT_SYS(mkdir(group_file(""), 0755));
	write_text(group_file("cgroup.procs"), "0");
	become_nobody();
}

static int64_t kernel_memory(void)
{
	return read_labelled(group_file("memory.stat"), "\nkernel ");
}

static DAT_RETURN try_evd(const struct node *node, DAT_COUNT length, DAT_EVD_HANDLE *evd)
{
	return dat_evd_create(node->ia, length, DAT_HANDLE_NULL, DAT_EVD_SOFTWARE_FLAG, evd);
}

static DAT_RETURN try_ep(const struct node *node, DAT_COUNT depth, DAT_EP_HANDLE *ep)
{
	DAT_EP_ATTR attr = ep_attributes(node);

	attr.max_recv_dtos = depth;
	attr.max_request_dtos = depth;
	return dat_ep_create(node->ia, node->pz, node->recv_evd, node->request_evd, node->conn_evd,
			     &attr, ep);
}

TEST(memory_cgroup)
{
	const DAT_COUNT length = 2 * MIB / sizeof(struct daplt_event);
	DAT_EVD_HANDLE evd;
	struct node node;
	DAT_EP_HANDLE ep;
	int64_t before;
	uint64_t used;

	enter_new_group();
	node_open(&node);
	before = kernel_memory();
	EXPECT_OK(try_evd(&node, length, &evd));
	EXPECT_SOON(kernel_memory() - before > 3 * (int64_t)MIB / 2);
	EXPECT_OK(dat_evd_free(evd));
	EXPECT_SOON(kernel_memory() - before < (int64_t)MIB / 2);

	EXPECT_OK(try_ep(&node, 4096, &ep));
	EXPECT_SOON(kernel_memory() - before > (int64_t)MIB / 2);
	EXPECT_OK(dat_ep_free(ep));
	EXPECT_SOON(kernel_memory() - before < (int64_t)MIB / 2);

	used = read_labelled(group_file("memory.current"), "");
	admin("echo %lu >%s", used + MIB, group_file("memory.max"));
	EXPECT_LIMIT(try_evd(&node, 4 * length, &evd), "memory");
	EXPECT_SOON(kernel_memory() - before < (int64_t)MIB);
	EXPECT_OK(try_evd(&node, 8, &evd));
}

static uint64_t verbs_objects(void)
{
	return read_labelled(group_file("rdma.current"), "hca_object=");
}

static void allow_verbs_objects(unsigned int count)
{
	admin("echo $RDMA_DEV hca_object=%u >%s", count, group_file("rdma.max"));
}

TEST(rdma_cgroup)
{
	DAT_SRQ_ATTR srq_attr = { .max_recv_dtos = 4, .max_recv_iov = 1 };
	uint8_t *data = map_memory(KIB);
	struct region region;
	DAT_SRQ_HANDLE srq;
	struct node node;
	DAT_PZ_HANDLE pz;
	DAT_EP_HANDLE ep;
	uint64_t held;

	enter_new_group();
	allow_verbs_objects(100);
	node_open(&node);
	make_ep(&node, NULL);
	held = verbs_objects();
	/* A PD, an MR, a QP and at least one CQ. */
	EXPECT_GE(held, 4);
	allow_verbs_objects(held);
	EXPECT_LIMIT(dat_pz_create(node.ia, &pz), "rdma cgroup");
	EXPECT_RET(register_region(&node, data, KIB, DAT_MEM_PRIV_ALL_FLAG, &region),
		   DAT_INSUFFICIENT_RESOURCES);
	EXPECT_RET(try_ep(&node, 1, &ep), DAT_INSUFFICIENT_RESOURCES);
	EXPECT_RET(dat_srq_create(node.ia, node.pz, &srq_attr, &srq), DAT_INSUFFICIENT_RESOURCES);
	EXPECT_EQ(verbs_objects(), held);
	EXPECT_OK(dat_lmr_free(node.buffer.lmr));
	EXPECT_OK(dat_pz_create(node.ia, &pz));
	node_close(&node);
	EXPECT_SOON(!verbs_objects());
}

static void open_as_another_user(void *unused)
{
	struct pair pair;

	EXPECT_SYS(seteuid(0));
	become_new_user();
	pair_start(&pair);
	pair_exchange(&pair);
}

static void find_no_room(void *unused)
{
	int fd = EXPECT_SYS(raw_open_device());

	if (raw_bind(fd))
		EXPECT_EQ(errno, EDQUOT);
	else
		EXPECT_ERRNO(ioctl(fd, DAPLT_PZ_CREATE, &ARGS(pz_create)), EDQUOT);
}

/* Root stays the saved user, for the sake of open_as_another_user(). */
static uint64_t lower_parameter(const char *path, unsigned int value)
{
	uint64_t usual = read_labelled(path, "");
	uid_t user = FIRST_USER + getpid();

	admin_start();
	write_text(path, "%u", value);
	EXPECT_SYS(setresuid(user, user, 0));
	return usual;
}

TEST(max_objects)
{
	unsigned long long usual = lower_parameter(PARAMETERS "max_objects", 40);
	DAT_PZ_HANDLE zones[40], extra;
	struct node node;
	int count = 0;

	node_open(&node);
	capture_messages();
	while (count < 40 && dat_pz_create(node.ia, &zones[count]) == DAT_SUCCESS)
		count++;
	expect_limit(__LINE__, DAT_INSUFFICIENT_RESOURCES, "max_objects");
	/* The node is seven objects, and perhaps the IA itself. */
	EXPECT_GE(count, 40 - 8);
	EXPECT_LE(count, 40 - 7);
	EXPECT_RET(dat_pz_create(node.ia, &extra), DAT_INSUFFICIENT_RESOURCES);
	join(spawn(find_no_room, NULL));
	join(spawn(open_as_another_user, NULL));
	for (int i = 0; i < count; i++)
		EXPECT_OK(dat_pz_free(zones[i]));
	for (int i = 0; i < count; i++)
		EXPECT_SOON(dat_pz_create(node.ia, &zones[i]) == DAT_SUCCESS);
	EXPECT_RET(dat_pz_create(node.ia, &extra), DAT_INSUFFICIENT_RESOURCES);
	admin("echo %llu >" PARAMETERS "max_objects", usual);
	EXPECT_OK(dat_pz_create(node.ia, &extra));
}

TEST(max_entries)
{
	/* A node has five EVDs, and two of them have a CQ that counts as much again. */
	const int limit = 8192, room = limit - 7 * NODE_EVD_LENGTH;
	unsigned long long usual = lower_parameter(PARAMETERS "max_entries", limit);
	DAT_SRQ_ATTR srq_attr = { .max_recv_dtos = room + 1, .max_recv_iov = 1 };
	DAT_EVD_HANDLE evd, extra;
	DAT_SRQ_HANDLE srq;
	struct node node;
	DAT_EP_HANDLE ep;

	node_open(&node);
	EXPECT_LIMIT(try_evd(&node, room + 1, &evd), "max_entries");
	EXPECT_RET(try_ep(&node, room / 2 + 1, &ep), DAT_INSUFFICIENT_RESOURCES);
	EXPECT_RET(dat_srq_create(node.ia, node.pz, &srq_attr, &srq), DAT_INSUFFICIENT_RESOURCES);
	EXPECT_RET(dat_evd_resize(node.cr_evd, NODE_EVD_LENGTH + room + 1),
		   DAT_INSUFFICIENT_RESOURCES);
	/* All of the room is left only if those kept none of it. */
	EXPECT_OK(try_evd(&node, room, &evd));
	EXPECT_RET(try_evd(&node, 1, &extra), DAT_INSUFFICIENT_RESOURCES);
	EXPECT_RET(try_ep(&node, EP_DEPTH, &ep), DAT_INSUFFICIENT_RESOURCES);
	join(spawn(open_as_another_user, NULL));
	EXPECT_OK(dat_evd_free(evd));
	EXPECT_SOON(try_ep(&node, EP_DEPTH, &ep) == DAT_SUCCESS);
	EXPECT_OK(dat_ep_free(ep));
	EXPECT_SOON(try_evd(&node, room, &evd) == DAT_SUCCESS);
	admin("echo %llu >" PARAMETERS "max_entries", usual);
}

TEST(max_entries_counts_the_cq_of_a_shrunk_evd)
{
	unsigned long long usual = lower_parameter(PARAMETERS "max_entries", 8192);
	DAT_EVD_HANDLE evd, extra;
	struct node node;

	node_open(&node);
	for (int i = 0; i < 2; i++) {
		evd = make_evd(&node, 2047, DAT_EVD_DTO_FLAG);
		EXPECT_OK(dat_evd_resize(evd, 1));
	}
	EXPECT_LIMIT(dat_evd_create(node.ia, 2047, DAT_HANDLE_NULL, DAT_EVD_DTO_FLAG, &extra),
		     "max_entries");
	EXPECT_OK(dat_evd_free(evd));
	make_evd(&node, 2047, DAT_EVD_DTO_FLAG);
	admin("echo %llu >" PARAMETERS "max_entries", usual);
}

TEST(descriptor_limit)
{
	struct daplt_cno_create args = ARGS(cno_create, .flags = DAPLT_CNO_DESCRIPTOR);
	int fd;

	become_nobody();
	fd = raw_open_ia();
	EXPECT_SYS(setrlimit(RLIMIT_NOFILE, &(struct rlimit){ 1, 1 }));
	EXPECT_ERRNO(ioctl(fd, DAPLT_CNO_CREATE, &args), EMFILE);
	EXPECT_EQ(raw_count_objects(fd), 0);
}
