// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* The values that particular commands refuse, and the causes that they give. */
#include <netinet/in.h>
#include <sched.h>

#include "abi.h"
#include "admin.h"

static void expect_open_refused(uint32_t abi, struct daplt_address address, int error,
				enum daplt_cause cause)
{
	struct daplt_ia_open args = ARGS(ia_open, .abi = abi, .address = address);
	int fd = EXPECT_SYS(raw_open_device());

	EXPECT_REFUSED(fd, DAPLT_IA_OPEN, &args, error);
	EXPECT_EQ(args.cause, cause);
	EXPECT_SYS(raw_bind(fd));
}

TEST(open_values)
{
	struct daplt_address loopback = { AF_INET, .bytes = { 127, 0, 0, 1 } };
	struct daplt_address address = raw_address(0);

	become_nobody();
	expect_open_refused(0, address, EPROTO, 0);
	expect_open_refused(DAPLT_ABI_VERSION - 1, address, EPROTO, 0);
	expect_open_refused(DAPLT_ABI_VERSION + 1, address, EPROTO, 0);
	expect_open_refused(DAPLT_ABI_VERSION, raw_address(1), EINVAL, 0);
	expect_open_refused(DAPLT_ABI_VERSION, loopback, ENODEV, DAPLT_CAUSE_NO_DEVICE);
	address.bytes[3] += 100;
	expect_open_refused(DAPLT_ABI_VERSION, address, EADDRNOTAVAIL, 0);
	address.bytes[4] = 1;
	expect_open_refused(DAPLT_ABI_VERSION, address, EAFNOSUPPORT, 0);
	expect_open_refused(DAPLT_ABI_VERSION, (struct daplt_address){ AF_UNIX }, EAFNOSUPPORT, 0);
	expect_open_refused(DAPLT_ABI_VERSION, (struct daplt_address){ AF_INET }, EAFNOSUPPORT, 0);
}

TEST(info_and_query)
{
	struct daplt_address address = raw_address(0);
	struct daplt_info info = ARGS(info);
	struct daplt_ia_query ia;
	int fd = raw_open_ia();

	EXPECT_SYS(ioctl(fd, DAPLT_INFO, &info));
	EXPECT_EQ(info.out_abi, DAPLT_ABI_VERSION);
	EXPECT_STR(info.out_version, DAPLT_VERSION);
	ia = raw_query_ia(fd);
	EXPECT_MEM(&ia.out_address, &address, sizeof(address));
	EXPECT_BYTES(ia.out_counters, sizeof(ia.out_counters), 0);
	EXPECT_STR(ia.out_attr.device, env_string("RDMA_DEV"));
	EXPECT_EQ(ia.out_attr.port, 1);
	EXPECT_EQ(ia.out_attr.transport,
		  transport_is("siw") ? DAPLT_TRANSPORT_IWARP : DAPLT_TRANSPORT_ROCE);
	EXPECT_EQ(ia.out_attr.flags, is_old_rxe() ? DAPLT_IA_SOFTIRQ : 0);
}

TEST(cause_namespace)
{
	struct raw_evd evd = raw_make_evd(raw_open_ia(), 1, -1);
	struct daplt_sp_create sp = ARGS(sp_create, .evd = evd.handle);

	if (!transport_is("siw"))
		SKIP("only siw is confined to one namespace");
	EXPECT_SYS(unshare(CLONE_NEWNET));
	EXPECT_REFUSED(evd.fd, DAPLT_SP_CREATE, &sp, EOPNOTSUPP);
	EXPECT_EQ(sp.cause, DAPLT_CAUSE_NAMESPACE);
}

TEST(cause_siw)
{
	struct daplt_ia_open args = ARGS(ia_open, .abi = DAPLT_ABI_VERSION,
					 .address = raw_address(0));
	static const char parameter[] = "/sys/module/daplt/parameters/allow_siw";
	int fd = EXPECT_SYS(raw_open_device()), error;

	write_text(parameter, "0");
	error = ioctl(fd, DAPLT_IA_OPEN, &args) ? errno : 0;
	write_text(parameter, "1");
	EXPECT_EQ(error, transport_is("siw") ? EOPNOTSUPP : 0);
	EXPECT_EQ(args.cause, error ? DAPLT_CAUSE_SIW : 0);
}

static void expect_over_limit(int fd, unsigned long command, void *args, const char *parameter,
			      enum daplt_cause cause)
{
	unsigned int objects = raw_count_objects(fd), limit = set_parameter(parameter, 1);
	int result = ioctl(fd, command, args), error = errno;

	set_parameter(parameter, limit);
	test_context("command %#lx, %s", command, parameter);
	EXPECT_EQ(result, -1);
	EXPECT_EQ(error, EDQUOT);
	EXPECT_EQ(((uint32_t *)args)[1], cause);
	EXPECT_EQ(raw_count_objects(fd), objects);
	EXPECT_SYS(ioctl(fd, command, args));
}

#define EXPECT_OVER(limit, cause, command, ...) \
	expect_over_limit(evd.fd, DAPLT_##command, &ARGS(__VA_ARGS__), #limit, DAPLT_CAUSE_##cause)

TEST(causes_of_limits)
{
	struct raw_evd evd = raw_make_evd(raw_open_ia(), 1, -1);

	EXPECT_OVER(max_objects, MAX_OBJECTS, EVD_CREATE, evd_create, .length = 1,
		    .channel_fd = -1);
	EXPECT_OVER(max_objects, MAX_OBJECTS, CNO_CREATE, cno_create);
	EXPECT_OVER(max_objects, MAX_OBJECTS, EP_CREATE, ep_create, .evd = evd.handle);
	EXPECT_OVER(max_objects, MAX_OBJECTS, SP_CREATE, sp_create, .evd = evd.handle);
	EXPECT_OVER(max_entries, MAX_ENTRIES, EVD_CREATE, evd_create, .length = 1,
		    .channel_fd = -1);
	if (transport_is("siw"))
		EXPECT_OVER(max_entries, MAX_ENTRIES, SP_CREATE, sp_create, .evd = evd.handle);
}

TEST(objects_in_use)
{
	struct daplt_sp_create sp;
	struct raw_evd evd;
	uint32_t cno, ep;

	become_nobody();
	evd = raw_make_evd(raw_open_ia(), 1, -1);
	cno = raw_make_cno(evd.fd).out_handle;
	set_cno(&evd, cno, 0);
	ep = raw_make_ep(&evd, 0, 0);
	sp = ARGS(sp_create, .evd = evd.handle, .ep = ep);
	EXPECT_SYS(ioctl(evd.fd, DAPLT_SP_CREATE, &sp));
	EXPECT_REFUSED(evd.fd, DAPLT_FREE, &ARGS(free, .handle = sp.out_handle), EINVAL);
	EXPECT_REFUSED(evd.fd, DAPLT_FREE,
		       &ARGS(free, .handle = sp.out_handle, .type = DAPLT_TYPE_PZ), ENOENT);

	/* Each can go only after the one before it. */
	const struct daplt_free order[] = {
		ARGS(free, .handle = sp.out_handle, .type = DAPLT_TYPE_SP),
		ARGS(free, .handle = ep, .type = DAPLT_TYPE_EP),
		ARGS(free, .handle = evd.handle, .type = DAPLT_TYPE_EVD),
		ARGS(free, .handle = cno, .type = DAPLT_TYPE_CNO),
	};

	for (size_t i = 0; i < ARRAY_SIZE(order); i++) {
		for (size_t later = i + 1; later < ARRAY_SIZE(order); later++)
			EXPECT_REFUSED(evd.fd, DAPLT_FREE, (void *)&order[later], EBUSY);
		EXPECT_SYS(ioctl(evd.fd, DAPLT_FREE, &order[i]));
		EXPECT_REFUSED(evd.fd, DAPLT_FREE, (void *)&order[i], ENOENT);
	}
	EXPECT_EQ(raw_count_objects(evd.fd), 0);
}

TEST(evd_values)
{
	static const uint32_t lengths[] = { 0, DAPLT_MAX_EVD_LENGTH + 1, UINT32_MAX };
	struct raw_evd evd;
	int fd, ends[2];

	become_nobody();
	fd = raw_open_ia();
	evd = raw_make_evd(fd, DAPLT_MAX_EVD_LENGTH, -1);
	for (size_t i = 0; i < ARRAY_SIZE(lengths); i++) {
		EXPECT_REFUSED(fd, DAPLT_EVD_CREATE,
			       &ARGS(evd_create, .length = lengths[i], .channel_fd = -1), EINVAL);
		EXPECT_REFUSED(fd, DAPLT_EVD_MODIFY,
			       &ARGS(evd_modify, .evd = evd.handle, .length = lengths[i]), EINVAL);
	}
	EXPECT_EQ(describe(fd, evd.handle).out_capacity, DAPLT_MAX_EVD_LENGTH);
	set_cno(&evd, 0, 0);
	EXPECT_EQ(describe(fd, evd.handle).out_capacity, RAW_EVD_LENGTH);

	/* All of these but the first two can be polled, and none is a completion channel. */
	EXPECT_SYS(pipe(ends));
	const int files[] = { -2, 1000, ends[0], fd, raw_make_cno(fd).out_fd };

	for (size_t i = 0; i < ARRAY_SIZE(files); i++)
		EXPECT_REFUSED(fd, DAPLT_EVD_CREATE,
			       &ARGS(evd_create, .length = 1, .channel_fd = files[i]), EBADF);
}

TEST(endpoint_values)
{
	struct raw_evd evd, other;
	uint32_t ep;
	int fd;

	become_nobody();
	fd = raw_open_ia();
	evd = raw_make_evd(fd, 1, -1);
	other = raw_make_evd(fd, 1, -1);
	ep = raw_make_ep(&evd, 0, 0);
	EXPECT_REFUSED(fd, DAPLT_EP_DISCONNECT, &ARGS(ep_disconnect, .ep = ep), EBADFD);
	EXPECT_REFUSED(fd, DAPLT_EP_REPORT, &ARGS(ep_report, .ep = ep), EINVAL);
	EXPECT_REFUSED(fd, DAPLT_EP_REPORT,
		       &ARGS(ep_report, .ep = ep, .report = DAPLT_REPORT_BROKEN + 1), EINVAL);
	EXPECT_REFUSED(fd, DAPLT_EP_CREATE, &ARGS(ep_create, .evd = evd.handle, .request = ep),
		       ENOENT);
	if (transport_is("siw"))
		EXPECT_REFUSED(fd, DAPLT_EP_CREATE,
			       &ARGS(ep_create, .evd = evd.handle, .flags = DAPLT_EP_DATAGRAM),
			       EOPNOTSUPP);

	EXPECT_SYS(ioctl(fd, DAPLT_EP_MODIFY, &ARGS(ep_modify, .ep = ep, .evd = other.handle)));
	EXPECT_ERRNO(raw_free(fd, other.handle, DAPLT_TYPE_EVD), EBUSY);
	EXPECT_SYS(raw_free(fd, evd.handle, DAPLT_TYPE_EVD));
}

TEST(service_point_values)
{
	struct daplt_sp_create sp;
	struct raw_evd evd;
	int fd;

	become_nobody();
	fd = raw_open_ia();
	evd = raw_make_evd(fd, 1, -1);
	sp = ARGS(sp_create, .evd = evd.handle, .ep = raw_make_ep(&evd, 0, 0));
	sp.port = 65536;
	EXPECT_REFUSED(fd, DAPLT_SP_CREATE, &sp, EINVAL);
	sp.port = 1023;
	EXPECT_REFUSED(fd, DAPLT_SP_CREATE, &sp, EACCES);
	sp.port = raw_listen(&evd).out_port;
	EXPECT_REFUSED(fd, DAPLT_SP_CREATE, &sp, EADDRINUSE);
	sp.port = 0;
	EXPECT_SYS(ioctl(fd, DAPLT_SP_CREATE, &sp));
	EXPECT_EQ(ntohs(describe(fd, sp.out_handle).out_local.port), sp.out_port);
	EXPECT_EQ(raw_query_ep(fd, sp.ep).out_state, DAPLT_EP_RESERVED);
	EXPECT_REFUSED(fd, DAPLT_SP_CREATE, &sp, EBADFD);
	EXPECT_REFUSED(fd, DAPLT_EP_RESET, &ARGS(ep_reset, .ep = sp.ep), EBADFD);
}

TEST(lists_show_only_the_callers_user)
{
	struct daplt_list_ias list = ARGS(list_ias);
	int root = raw_open_ia(), fd;
	uint32_t hidden = raw_query_ia(root).out_id;

	raw_make_cno(root);
	become_nobody();
	fd = raw_open_ia();
	EXPECT_SYS(ioctl(fd, DAPLT_LIST_IAS, &list));
	EXPECT_EQ(list.out_uid, getuid());
	list.after = hidden - 1;
	EXPECT_SYS(ioctl(fd, DAPLT_LIST_IAS, &list));
	EXPECT_EQ(list.out_id, raw_query_ia(fd).out_id);
	EXPECT_EQ(list.out_pid, getpid());
	EXPECT_STR(list.out_device, env_string("RDMA_DEV"));
	EXPECT_REFUSED(fd, DAPLT_LIST_IAS, &ARGS(list_ias, .after = list.out_id), ENOENT);
	EXPECT_REFUSED(fd, DAPLT_LIST_OBJECTS, &ARGS(list_objects, .ia = hidden), ENOENT);
	EXPECT_REFUSED(fd, DAPLT_LIST_OBJECTS, &ARGS(list_objects), ENOENT);
}
