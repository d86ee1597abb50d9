// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Past a limit a call fails at once, one line names the limit, and nothing stays allocated. */
#include <limits.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include "safety.h"

#define CGROUPS		"/sys/fs/cgroup"
/* What an EVD, or a page of usage records, counts against max_entries. */
#define PAGE_ENTRIES	64

static int captured, real_stderr;

static void capture_messages(void)
{
	captured = EXPECT_SYS(memfd_create("messages", 0));
	real_stderr = EXPECT_SYS(dup(STDERR_FILENO));
	EXPECT_SYS(dup2(captured, STDERR_FILENO));
}

static void release_messages(void)
{
	EXPECT_SYS(dup2(real_stderr, STDERR_FILENO));
	close(real_stderr);
	close(captured);
}

static void expect_limit(int line, DAT_RETURN result, const char *name)
{
	char text[512] = {};

	EXPECT_SYS(pread(captured, text, sizeof(text) - 1, 0));
	release_messages();
	test_return(__FILE__, line, "the call", result, DAT_INSUFFICIENT_RESOURCES);
	if (!strcasestr(text, name) || strchr(text, '\n') != text + strlen(text) - 1)
		test_fail(__FILE__, line, "wanted one line that names %s, got \"%s\"", name, text);
}

#define EXPECT_LIMIT(call, name) expect_limit(__LINE__, (capture_messages(), call), name)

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

static DAT_RETURN try_ep(const struct node *node, DAT_EP_HANDLE *ep)
{
	return dat_ep_create(node->ia, node->pz, node->recv_evd, node->request_evd, node->conn_evd,
			     NULL, ep);
}

/* Without a zone it has no QP, so all of its kernel memory is the module's. */
static DAT_RETURN try_bare_ep(const struct node *node, DAT_EP_HANDLE *ep)
{
	return dat_ep_create(node->ia, NULL, node->recv_evd, node->request_evd, node->conn_evd,
			     NULL, ep);
}

/* All that the module has of an RMR is its usage record. */
static DAT_RETURN try_rmr(const struct node *node, DAT_RMR_HANDLE *rmr)
{
	return dat_rmr_create(node->pz, rmr);
}

/* The statistics lag by a few hundred KiB, so each kind gets to take at least 1 MiB. */
static void expect_charged(typeof(try_rmr) make, size_t least_size)
{
	int64_t before = kernel_memory();
	DAT_HANDLE handle;
	struct node node;

	test_context("objects of %zu bytes", least_size);
	node_open(&node);
	for (size_t i = 0; i < MIB / least_size; i++)
		EXPECT_OK(make(&node, &handle));
	EXPECT_SOON(kernel_memory() - before > 3 * (int64_t)MIB / 4);
	node_close(&node);
	EXPECT_SOON(kernel_memory() - before < (int64_t)MIB / 2);
}

TEST(memory_cgroup_is_charged)
{
	enter_new_group();
	expect_charged(try_software_evd, sizeof(struct daplt_ring));
	expect_charged(try_bare_ep, sizeof(struct daplt_ring_entry) * 2);
	expect_charged(try_rmr, sizeof(struct daplt_usage));
}

TEST(memory_cgroup_limits_the_module)
{
	const size_t most = 2 * MIB / sizeof(struct daplt_usage);
	DAT_RETURN result = DAT_SUCCESS;
	DAT_HANDLE handle;
	struct node node;
	int64_t before;
	uint64_t used;

	enter_new_group();
	/* The provider reuses the memory of these, so that later only the module's grows. */
	node_open(&node);
	for (size_t i = 0; i < most; i++)
		EXPECT_OK(try_rmr(&node, &handle));
	before = kernel_memory();
	node_close(&node);
	EXPECT_SOON(before - kernel_memory() > (int64_t)MIB);
	node_open(&node);
	/* This takes back what each processor has charged in advance. */
	admin("f=%s; echo 0 >$f; echo max >$f", group_file("memory.high"));
	used = read_labelled(group_file("memory.current"), "");
	/* The second MiB of records comes in one piece, so half a MiB is left for the case. */
	admin_set(group_file("memory.max"), used + 3 * MIB / 2);
	capture_messages();
	for (size_t i = 0; i < most && result == DAT_SUCCESS; i++)
		result = try_rmr(&node, &handle);
	expect_limit(__LINE__, result, "memory cgroup");
	/* There is room for this only if the call that failed kept nothing. */
	EXPECT_OK(try_software_evd(&node, &handle));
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
	EXPECT_RET(try_ep(&node, &ep), DAT_INSUFFICIENT_RESOURCES);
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

	become_new_user();
	pair_start(&pair);
	pair_exchange(&pair);
}

static void find_no_room(void *unused)
{
	DAT_EVD_HANDLE async_evd = DAT_HANDLE_NULL;
	DAT_IA_HANDLE ia;

	EXPECT_LIMIT(dat_ia_open((DAT_NAME_PTR)env_string("IA"), 8, &async_evd, &ia),
		     "max_objects");
}

TEST(max_objects)
{
	/* The node has five EVDs. */
	DAT_EP_HANDLE eps[40 - 5], extra;
	DAT_CNO_HANDLE cno;
	DAT_PSP_HANDLE psp;
	DAT_EVD_HANDLE evd;
	struct node node;
	uint64_t usual;

	admin_start();
	usual = admin_set(PARAMETERS "max_objects", 40);
	become_new_user();
	node_open(&node);
	for (size_t i = 0; i < ARRAY_SIZE(eps); i++)
		EXPECT_OK(try_ep(&node, &eps[i]));
	EXPECT_LIMIT(try_ep(&node, &extra), "max_objects");
	EXPECT_LIMIT(try_software_evd(&node, &evd), "max_objects");
	EXPECT_LIMIT(dat_cno_create(node.ia, DAT_OS_WAIT_PROXY_AGENT_NULL, &cno), "max_objects");
	EXPECT_LIMIT(dat_psp_create(node.ia, next_qualifier(), node.cr_evd, DAT_PSP_CONSUMER_FLAG,
				    &psp), "max_objects");
	join(spawn(find_no_room, NULL));
	join(spawn(open_as_another_user, NULL));
	for (size_t i = 0; i < ARRAY_SIZE(eps); i++)
		EXPECT_OK(dat_ep_free(eps[i]));
	for (size_t i = 0; i < ARRAY_SIZE(eps); i++)
		EXPECT_OK(try_ep(&node, &eps[i]));
	EXPECT_LIMIT(try_ep(&node, &extra), "max_objects");
	admin_set(PARAMETERS "max_objects", usual);
	EXPECT_OK(try_ep(&node, &extra));
}

/* Otherwise a user could collect them without limit, one SP after another. */
TEST(max_objects_counts_the_requests_of_a_freed_sp)
{
	DAT_CR_HANDLE requests[8];
	DAT_CONN_QUAL qualifier;
	DAT_PSP_HANDLE psp;
	DAT_EVD_HANDLE evd;
	struct node node;
	uint64_t usual;

	admin_start();
	usual = admin_set(PARAMETERS "max_objects", 5 + 2 * ARRAY_SIZE(requests));
	become_new_user();
	node_open(&node);
	psp = listen_any(&node, &qualifier);
	for (size_t i = 0; i < ARRAY_SIZE(requests); i++) {
		start_connect(make_ep(&node, NULL), node.address, qualifier);
		requests[i] = next_request(&node);
	}
	EXPECT_OK(dat_psp_free(psp));
	EXPECT_LIMIT(try_software_evd(&node, &evd), "max_objects");
	admin_set(PARAMETERS "max_objects", usual);
	/* The module warns if the account does not come back to 0. */
	EXPECT_OK(dat_cr_reject(requests[0], 0, NULL));
	node_close(&node);
}

TEST(max_entries)
{
	/* The node has five EVDs and a page of usage records. */
	DAT_EVD_HANDLE evds[64 - 6], extra;
	DAT_RMR_HANDLE rmr;
	struct node node;
	DAT_EP_HANDLE ep;
	uint64_t usual;

	admin_start();
	usual = admin_set(PARAMETERS "max_entries", 64 * PAGE_ENTRIES);
	become_new_user();
	node_open(&node);
	for (size_t i = 0; i < ARRAY_SIZE(evds); i++)
		EXPECT_OK(try_software_evd(&node, &evds[i]));
	EXPECT_LIMIT(try_software_evd(&node, &extra), "max_entries");
	/* Its zone and its LMR have two of the records. */
	for (int i = 2; i < PAGE_ENTRIES; i++)
		EXPECT_OK(try_rmr(&node, &rmr));
	EXPECT_LIMIT(try_rmr(&node, &extra), "max_entries");
	join(spawn(open_as_another_user, NULL));

	/* More records take two pages, and that must not keep the one that there is room for. */
	EXPECT_OK(dat_evd_free(evds[0]));
	EXPECT_LIMIT(try_ep(&node, &ep), "max_entries");
	EXPECT_OK(try_software_evd(&node, &evds[0]));
	EXPECT_OK(dat_rmr_free(rmr));
	EXPECT_OK(try_ep(&node, &ep));
	admin_set(PARAMETERS "max_entries", usual);
	EXPECT_OK(try_software_evd(&node, &extra));
}

static void allow_descriptors(rlim_t count)
{
	struct rlimit limit;

	EXPECT_SYS(getrlimit(RLIMIT_NOFILE, &limit));
	limit.rlim_cur = count;
	EXPECT_SYS(setrlimit(RLIMIT_NOFILE, &limit));
}

TEST(descriptor_limit)
{
	struct daplt_cno_create args = ARGS(cno_create);
	int fd;

	become_nobody();
	fd = raw_open_ia();
	allow_descriptors(1);
	EXPECT_ERRNO(ioctl(fd, DAPLT_CNO_CREATE, &args), EMFILE);
	EXPECT_EQ(raw_count_objects(fd), 0);
}

/* Leaves room for @count more. */
static void capture_with_descriptors(int count)
{
	capture_messages();
	/* The count includes the folder's own. */
	allow_descriptors(count_files("/proc/self/fd") - 1 + count);
}

TEST(descriptor_limit_at_each_step_of_an_open)
{
	DAT_EVD_HANDLE async_evd = DAT_HANDLE_NULL, evd;
	int descriptors, room;
	DAT_RETURN result;
	struct node node;

	become_nobody();
	/* This keeps the libraries loaded, and leaves the helper thread to be started again. */
	node_open(&node);
	node_close(&node);
	descriptors = count_files("/proc/self/fd");
	for (room = 1;; room++) {
		test_context("room for %d", room);
		capture_with_descriptors(room);
		result = dat_ia_open((DAT_NAME_PTR)env_string("IA"), 8, &async_evd, &node.ia);
		allow_descriptors(1024);
		if (result == DAT_SUCCESS)
			break;
		expect_limit(__LINE__, result, "RLIMIT_NOFILE");
		EXPECT_EQ(count_files("/proc/self/fd"), descriptors);
	}
	release_messages();
	capture_with_descriptors(0);
	expect_limit(__LINE__, dat_evd_create(node.ia, 8, DAT_HANDLE_NULL, DAT_EVD_DTO_FLAG, &evd),
		     "RLIMIT_NOFILE");
}
