// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* What libdaplt does beyond the specification: its own exports, entries and handles. */
#include <poll.h>
#include <pthread.h>
#include <sys/mman.h>
#include <rdma/daplt.h>

#include "admin.h"
#include "fixture.h"

#define QUARANTINE	256
#define TAKERS		3
/* A line of dat.conf, as a format that takes the address. */
#define ENTRY(name, safety, library) \
	name " u2.0 " safety " default " library " daplt.2.0 \"%s 0\" \"\"\n"

static struct pair pair;
static struct node *const server = &pair.server, *const client = &pair.client;

static DAT_RETURN post_software(DAT_EVD_HANDLE evd, uintptr_t value)
{
	DAT_EVENT event = { .event_number = DAT_SOFTWARE_EVENT };

	event.event_data.software_event_data.pointer = (void *)value;
	return dat_evd_post_se(evd, &event);
}

TEST(exports_for_a_cno)
{
	struct pollfd watch = { .events = POLLIN };
	DAT_EVD_HANDLE evd, fired;
	DAT_CNO_HANDLE cno;

	node_open(server);
	EXPECT_OK(dat_cno_fd_create(server->ia, &watch.fd, &cno));
	EXPECT_OK(dat_evd_create(server->ia, 4, cno, DAT_EVD_SOFTWARE_FLAG, &evd));
	EXPECT_OK(post_software(evd, 1));
	EXPECT_EQ(poll(&watch, 1, patience_us() / 1000), 1);
	EXPECT_OK(dat_cno_trigger(cno, &fired));
	EXPECT_EQ(fired, evd);
}

TEST(exports_for_a_connection)
{
	DAT_COMM comm = { AF_INET, SOCK_STREAM, IPPROTO_TCP };
	DAT_LMR_TRIPLET window, message;
	DAT_RMR_TRIPLET sink, source;
	struct sockaddr_in address;
	DAT_CSP_PARAM param;
	DAT_CSP_HANDLE csp;
	DAT_RMR_HANDLE rmr;

	pair_open(&pair, NULL);
	memcpy(&address, server->address, sizeof(address));
	EXPECT_OK(dat_csp_create(server->ia, &comm, (void *)&address, server->cr_evd, &csp));
	EXPECT_OK(dat_csp_query(csp, DAT_CSP_FIELD_ALL, &param));
	EXPECT_EQ(param.ia_handle, server->ia);
	EXPECT_OK(dat_ep_common_connect(pair.client_ep, param.address_ptr, patience_us(), 0, NULL));
	EXPECT_OK(dat_cr_accept(next_request(server), pair.server_ep, 0, NULL));
	EXPECT_EVENT(client->conn_evd, DAT_CONNECTION_EVENT_ESTABLISHED);
	EXPECT_EVENT(server->conn_evd, DAT_CONNECTION_EVENT_ESTABLISHED);
	EXPECT_OK(dat_csp_free(csp));

	message = local_segment(&client->buffer, 0, 8);
	EXPECT_OK(post_recv(pair.server_ep, local_segment(&server->buffer, 0, 8), 1));
	EXPECT_OK(dat_ep_post_send_with_invalidate(pair.client_ep, 1, &message, cookie(2), 0,
						   DAT_FALSE, 0));
	EXPECT_DTO(client->request_evd, 2);
	EXPECT_EQ(EXPECT_DTO(server->recv_evd, 1).operation, DAT_DTO_RECEIVE);

	window = local_segment(&client->buffer, KIB, KIB);
	sink = remote_segment(&client->buffer, KIB, KIB);
	source = remote_segment(&server->buffer, KIB, KIB);
	fill_pattern(server->buffer.data + KIB, KIB, 7);
	/* siw has no memory windows, and so nothing that could keep an RMR to one EP. */
	if (transport_is("siw")) {
		EXPECT_RET(dat_rmr_create_for_ep(client->pz, &rmr), DAT_MODEL_NOT_SUPPORTED);
		EXPECT_OK(dat_rmr_create(client->pz, &rmr));
	} else {
		EXPECT_OK(dat_rmr_create_for_ep(client->pz, &rmr));
	}
	EXPECT_OK(dat_rmr_bind(rmr, client->buffer.lmr, &window, DAT_MEM_PRIV_ALL_FLAG,
			       DAT_VA_TYPE_VA, pair.client_ep, cookie(3), 0, &sink.rmr_context));
	EXPECT_EVENT(client->request_evd, DAT_RMR_BIND_COMPLETION_EVENT);
	EXPECT_OK(dat_ep_post_rdma_read_to_rmr(pair.client_ep, &sink, cookie(4), &source, 0));
	EXPECT_DTO(client->request_evd, 4);
	EXPECT_PATTERN(client->buffer.data + KIB, KIB, 7);
}

/* An IA's handle is a small number, which libdat2's own wrappers would follow. */
TEST(exports_refuse_bad_handles)
{
	DAT_HANDLE out;
	DAT_FD fd;

	node_open(server);
	for (int i = 0; i < 2; i++) {
		DAT_HANDLE bad = i ? server->ia : DAT_HANDLE_NULL, not_ia = i ? server->pz : NULL;

		EXPECT_RET(dat_cno_fd_create(not_ia, &fd, &out), DAT_INVALID_HANDLE);
		EXPECT_RET(dat_csp_create(not_ia, NULL, NULL, NULL, &out), DAT_INVALID_HANDLE);
		EXPECT_RET(dat_cno_trigger(bad, &out), DAT_INVALID_HANDLE);
		EXPECT_RET(dat_csp_query(bad, 0, NULL), DAT_INVALID_HANDLE);
		EXPECT_RET(dat_csp_free(bad), DAT_INVALID_HANDLE);
		EXPECT_RET(dat_rmr_create_for_ep(bad, &out), DAT_INVALID_HANDLE);
		EXPECT_RET(dat_ep_common_connect(bad, NULL, 1, 0, NULL), DAT_INVALID_HANDLE);
		EXPECT_RET(dat_ep_post_rdma_read_to_rmr(bad, NULL, cookie(0), NULL, 0),
			   DAT_INVALID_HANDLE);
		EXPECT_RET(dat_ep_post_send_with_invalidate(bad, 0, NULL, cookie(0), 0, 0, 0),
			   DAT_INVALID_HANDLE);
		EXPECT_RET(dat_ep_create(server->ia, server->ia, NULL, NULL, NULL, NULL, &out),
			   DAT_INVALID_HANDLE);
	}
}

TEST(providers_are_unrelated)
{
	DAT_NAME_PTR name = (DAT_NAME_PTR)env_string("IA");
	DAT_HA_RELATIONSHIP answer = DAT_HA_TRUE;

	EXPECT_OK(dat_registry_providers_related(name, name, &answer));
	EXPECT_EQ(answer, DAT_HA_FALSE);
	EXPECT_RET(dat_registry_providers_related(name, "absent", &answer), DAT_PROVIDER_NOT_FOUND);
	EXPECT_RET(dat_registry_providers_related(name, name, NULL), DAT_INVALID_PARAMETER);
}

/* libdat2 reads dat.conf as it loads, so a case runs itself again with another. */
static void run_with_entries(const char *name, const char *entries)
{
	static const char path[] = "/tmp/provider.conf";
	FILE *file;

	if (getenv("DAT_OVERRIDE"))
		return;
	file = fopen(path, "w");
	EXPECT(file);
	fputs(entries, file);
	EXPECT_SYS(fclose(file));
	setenv("DAT_OVERRIDE", path, 1);
	EXPECT(freopen("/dev/null", "w", stdout));
	EXPECT_SYS(execl("/proc/self/exe", "libdaplt", name, NULL));
}

TEST(entries_that_share_a_name)
{
	DAT_IA_HANDLE ias[2];
	char *entries;

	EXPECT_SYS(asprintf(&entries, ENTRY("twin", "nonthreadsafe", "libdaplt.so.2")
			    ENTRY("twin", "threadsafe", "libdaplt.so.2"),
			    env_string("ADDRESS"), env_string("ADDRESS6")));
	run_with_entries("entries_that_share_a_name", entries);
	for (int turn = 0; turn < 4; turn++) {
		DAT_EVD_HANDLE async_evd = DAT_HANDLE_NULL;
		DAT_PROVIDER_ATTR provider;
		DAT_BOOLEAN safe = turn % 2;
		DAT_IA_ATTR attr;

		if (turn >= 2)
			EXPECT_OK(dat_ia_close(ias[safe], DAT_CLOSE_GRACEFUL_FLAG));
		EXPECT_OK(dat_ia_openv("twin", 1, &async_evd, &ias[safe], 2, 0, safe));
		EXPECT_OK(dat_ia_query(ias[safe], NULL, DAT_IA_FIELD_ALL, &attr,
				       DAT_PROVIDER_FIELD_ALL, &provider));
		EXPECT_EQ(provider.is_thread_safe, safe);
		EXPECT_EQ(attr.ia_address_ptr->sa_family, safe ? AF_INET6 : AF_INET);
	}
}

/* The build makes a provider that differs only in having ABI version 0. */
TEST(other_abi_is_refused_with_the_cure)
{
	int messages = EXPECT_SYS(memfd_create("messages", 0)), real_stderr = dup(STDERR_FILENO);
	DAT_EVD_HANDLE async_evd = DAT_HANDLE_NULL;
	char *entry, *wanted, text[512] = {};
	DAT_RETURN result;
	DAT_IA_HANDLE ia;

	EXPECT_SYS(asprintf(&entry, ENTRY("other", "nonthreadsafe", "%s/other-abi/libdaplt.so.2"),
			    env_string("BUILD"), env_string("ADDRESS")));
	run_with_entries("other_abi_is_refused_with_the_cure", entry);
	EXPECT_SYS(dup2(messages, STDERR_FILENO));
	result = dat_ia_open("other", 8, &async_evd, &ia);
	EXPECT_SYS(dup2(real_stderr, STDERR_FILENO));
	EXPECT_RET(result, DAT_PROVIDER_NOT_FOUND);
	EXPECT_SYS(pread(messages, text, sizeof(text) - 1, 0));
	EXPECT_SYS(asprintf(&wanted, "the module (%s) has version %u, the provider (%s) 0; ",
			    DAPLT_VERSION, DAPLT_ABI_VERSION, DAPLT_VERSION));
	if (!strstr(text, wanted) || !strstr(text, "install one release of both, and reload"))
		FAIL("wanted both versions and the cure, got \"%s\"", text);
	EXPECT_EQ(count_files("/proc/self/task"), 1);
}

/* An event can outlast its endpoint's memory, and must not then name the newcomer. */
TEST(freed_handles_rest_and_are_then_reused)
{
	DAT_EP_HANDLE freed, ep;
	int frees = 0;

	pair_start(&pair);
	freed = pair.client_ep;
	EXPECT_OK(dat_ep_disconnect(freed, DAT_CLOSE_ABRUPT_FLAG));
	EXPECT_OK(dat_ep_free(freed));
	for (;;) {
		EXPECT_OK(dat_ep_create(client->ia, NULL, NULL, NULL, NULL, NULL, &ep));
		if (ep == freed)
			break;
		EXPECT_RET(dat_ep_reset(freed), DAT_INVALID_HANDLE);
		EXPECT_OK(dat_ep_free(ep));
		EXPECT_LE(++frees, QUARANTINE);
	}
	EXPECT_EQ(frees, QUARANTINE);
	EXPECT_EQ(EXPECT_EVENT(client->conn_evd, DAT_CONNECTION_EVENT_DISCONNECTED)
		  .event_data.connect_event_data.ep_handle, DAT_HANDLE_NULL);
}

static DAT_PZ_HANDLE latest_pz;
static bool stop_querying;

static void *query_latest(void *unused)
{
	while (!__atomic_load_n(&stop_querying, __ATOMIC_RELAXED)) {
		DAT_PZ_PARAM param;
		DAT_RETURN result = dat_pz_query(__atomic_load_n(&latest_pz, __ATOMIC_ACQUIRE),
						 DAT_PZ_FIELD_ALL, &param);

		if (result)
			EXPECT_RET(result, DAT_INVALID_HANDLE);
		else
			EXPECT_EQ(param.ia_handle, server->ia);
	}
	return NULL;
}

/* A zone that is released twice, or never, takes the IA's descriptor too early or never. */
TEST(freed_handles_can_be_used_by_other_threads)
{
	int descriptors = count_files("/proc/self/fd");
	pthread_t threads[TAKERS];
	DAT_PZ_HANDLE pz;

	node_open(server);
	latest_pz = server->pz;
	for (int i = 0; i < TAKERS; i++)
		EXPECT_EQ(pthread_create(&threads[i], NULL, query_latest, NULL), 0);
	for (int i = 0; i < 4 * QUARANTINE; i++) {
		EXPECT_OK(dat_pz_create(server->ia, &pz));
		__atomic_store_n(&latest_pz, pz, __ATOMIC_RELEASE);
		EXPECT_OK(dat_pz_free(pz));
	}
	__atomic_store_n(&stop_querying, true, __ATOMIC_RELAXED);
	for (int i = 0; i < TAKERS; i++)
		EXPECT_EQ(pthread_join(threads[i], NULL), 0);
	EXPECT_GT(count_files("/proc/self/fd"), descriptors);
	node_close(server);
	EXPECT_EQ(count_files("/proc/self/fd"), descriptors);
}

static void ignore(DAT_PVOID instance, DAT_EVD_HANDLE evd)
{
}

TEST(close_leaves_no_thread_or_descriptor)
{
	int descriptors = count_files("/proc/self/fd");
	DAT_CNO_HANDLE cno;

	node_open(server);
	EXPECT_OK(dat_cno_create(server->ia, DAT_OS_WAIT_PROXY_AGENT_NULL, &cno));
	/* The helper thread, and then the agent's. */
	EXPECT_EQ(count_files("/proc/self/task"), 2);
	EXPECT_OK(dat_cno_modify_agent(cno, (DAT_OS_WAIT_PROXY_AGENT) { NULL, ignore }));
	EXPECT_EQ(count_files("/proc/self/task"), 3);
	node_close(server);
	EXPECT_SOON(count_files("/proc/self/task") == 1);
	EXPECT_EQ(count_files("/proc/self/fd"), descriptors);
	EXPECT_RET(dat_pz_free(server->pz), DAT_INVALID_HANDLE);
}

static uint8_t times_taken[4000];
static size_t taken;

static void *take(void *evd)
{
	while (__atomic_load_n(&taken, __ATOMIC_RELAXED) < ARRAY_SIZE(times_taken)) {
		DAT_EVENT event;
		DAT_RETURN result = dat_evd_dequeue(evd, &event);
		size_t number;

		if (result == DAT_QUEUE_EMPTY) {
			sched_yield();
			continue;
		}
		EXPECT_OK(result);
		number = (uintptr_t)event.event_data.software_event_data.pointer;
		EXPECT_EQ(__atomic_add_fetch(&times_taken[number], 1, __ATOMIC_RELAXED), 1);
		__atomic_add_fetch(&taken, 1, __ATOMIC_RELAXED);
	}
	return NULL;
}

TEST(threads_share_an_evd_that_is_resized)
{
	pthread_t threads[TAKERS];
	DAT_EVD_HANDLE evd;

	node_open(server);
	evd = make_evd(server, ARRAY_SIZE(times_taken), DAT_EVD_SOFTWARE_FLAG);
	for (int i = 0; i < TAKERS; i++)
		EXPECT_EQ(pthread_create(&threads[i], NULL, take, evd), 0);
	for (size_t i = 0; i < ARRAY_SIZE(times_taken); i++) {
		EXPECT_OK(post_software(evd, i));
		if (i % 200 == 0)
			EXPECT_OK(dat_evd_resize(evd, ARRAY_SIZE(times_taken) + i));
	}
	for (int i = 0; i < TAKERS; i++)
		EXPECT_EQ(pthread_join(threads[i], NULL), 0);
	EXPECT_BYTES(times_taken, sizeof(times_taken), 1);
}

TEST(datagram_leaves_before_its_lmr_is_freed)
{
	DAT_IB_EXTENSION_EVENT_DATA found;
	DAT_CONN_QUAL qualifier;
	DAT_EP_ATTR attr;
	DAT_EVENT event;

	if (transport_is("siw"))
		SKIP("iWARP has no datagrams");
	node_open(server);
	attr = ep_attributes(server);
	attr.service_type = (DAT_SERVICE_TYPE)DAT_IB_SERVICE_TYPE_UD;
	pair_open(&pair, &attr);
	listen_any(server, &qualifier);
	start_connect(pair.client_ep, server->address, qualifier);
	event = EXPECT_EVENT(server->cr_evd, DAT_IB_UD_CONNECTION_REQUEST_EVENT);
	EXPECT_OK(dat_cr_accept(event.event_data.cr_arrival_event_data.cr_handle, pair.server_ep, 0,
				NULL));
	event = EXPECT_EVENT(client->conn_evd, DAT_IB_UD_CONNECTION_EVENT_ESTABLISHED);
	memcpy(&found, event.event_extension_data, sizeof(found));

	for (int i = 0; i < 50; i++) {
		struct region region = make_region(client, NULL, 64, DAT_MEM_PRIV_ALL_FLAG);
		DAT_LMR_TRIPLET segment = local_segment(&region, 0, 64);

		EXPECT_OK(post_recv(pair.server_ep, local_segment(&server->buffer, 0, KIB), i));
		EXPECT_OK(dat_ib_post_send_ud(pair.client_ep, 1, &segment, &found.remote_ah,
					      cookie(i), DAT_COMPLETION_SUPPRESS_FLAG));
		EXPECT_OK(dat_lmr_free(region.lmr));
		event = EXPECT_EVENT(server->recv_evd, DAT_IB_DTO_EVENT);
		EXPECT_EQ(event.event_data.dto_completion_event_data.status, DAT_DTO_SUCCESS);
	}
}
