// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* The registry by itself, on the host: choosing an entry, handles, and passing calls on. */
#include <dlfcn.h>
#include <pthread.h>

#include "fixture.h"
#include "sample.h"

#define MOST_IAS	4095
#define NOT_FOUND	(DAT_CLASS_ERROR | DAT_PROVIDER_NOT_FOUND)
#define PASSED		0x1234

/* The first three fields, a library or NULL for the sample provider, and its parameters */
struct entry {
	const char *start, *library, *parameters;
};

static void use_entries(const struct entry *entries, size_t count)
{
	FILE *file = tmpfile();
	char *path;

	EXPECT(file);
	for (const struct entry *entry = entries; entry < entries + count; entry++) {
		if (entry->library)
			fprintf(file, "%s default %s", entry->start, entry->library);
		else
			fprintf(file, "%s default \"%s/rig/libsample.so\"", entry->start,
				env_string("BUILD"));
		fprintf(file, " sample.1.0 \"%s\" \"\"\n", entry->parameters ?: "");
	}
	EXPECT_SYS(fflush(file));
	EXPECT_SYS(asprintf(&path, "/proc/self/fd/%d", fileno(file)));
	EXPECT_SYS(setenv("DAT_OVERRIDE", path, 1));
}

#define USE_ENTRIES(...) \
	use_entries((struct entry[]){ __VA_ARGS__ }, ARRAY_SIZE(((struct entry[]){ __VA_ARGS__ })))

static DAT_RETURN try_open(char *name, int major, int minor, DAT_BOOLEAN thread_safe,
			   DAT_IA_HANDLE *ia)
{
	DAT_EVD_HANDLE async_evd = DAT_HANDLE_NULL;

	return dat_ia_openv(name, 1, &async_evd, ia, major, minor, thread_safe);
}

static DAT_IA_HANDLE open_ia(char *name)
{
	DAT_IA_HANDLE ia;

	EXPECT_OK(try_open(name, 2, 0, DAT_FALSE, &ia));
	return ia;
}

static struct sample_ia *object_of(DAT_IA_HANDLE ia)
{
	DAT_IA_HANDLE object;

	EXPECT_OK(dats_get_ia_handle(ia, &object));
	return object;
}

static struct sample *sample_of(DAT_IA_HANDLE ia)
{
	return object_of(ia)->sample;
}

TEST(list)
{
	const DAT_PROVIDER_INFO wanted[] = { { "b", 2, 0, DAT_TRUE }, { "a", 1, 2 }, { "c", 2 } };
	DAT_PROVIDER_INFO infos[4], *list[] = { infos, infos + 1, infos + 2, infos + 3 };
	DAT_COUNT count;

	USE_ENTRIES({ "b u2.0 threadsafe" }, { "a u1.2 nonthreadsafe" }, { "b u2.0 threadsafe" },
		    { "c u1.2 nonthreadsafe", "libdaplt.so.2" });
	EXPECT_RET(dat_registry_list_providers(0, &count, NULL), DAT_INVALID_PARAMETER);
	EXPECT_EQ(count, 3);
	EXPECT_OK(dat_registry_list_providers(1, &count, list));
	EXPECT_EQ(count, 1);
	EXPECT_OK(dat_registry_list_providers(4, &count, list));
	EXPECT_EQ(count, 3);
	EXPECT_MEM(infos, wanted, sizeof(wanted));
	EXPECT_RET(dat_registry_list_providers(4, NULL, list), DAT_INVALID_PARAMETER);
	EXPECT_RET(dat_registry_list_providers(4, &count, NULL), DAT_INVALID_PARAMETER);
	EXPECT_RET(dat_registry_list_providers(-1, &count, list), DAT_INVALID_PARAMETER);
	list[1] = NULL;
	EXPECT_RET(dat_registry_list_providers(4, &count, list), DAT_INVALID_PARAMETER);
}

TEST(open_matches_name_version_and_thread_safety)
{
	char long_name[DAT_NAME_MAX_LENGTH + 1] = {};
	DAT_IA_HANDLE ia;

	USE_ENTRIES({ "plain u2.0 nonthreadsafe" }, { "safe u2.0 threadsafe" },
		    { "twin u2.0 threadsafe", NULL, "other" },
		    { "twin u2.0 nonthreadsafe", NULL, "exact" });
	EXPECT_EQ(try_open("Plain", 2, 0, DAT_FALSE, &ia), NOT_FOUND | DAT_NAME_NOT_REGISTERED);
	EXPECT_EQ(try_open("plain", 1, 2, DAT_FALSE, &ia), NOT_FOUND | DAT_MAJOR_NOT_FOUND);
	EXPECT_EQ(try_open("plain", 2, 1, DAT_FALSE, &ia), NOT_FOUND | DAT_MINOR_NOT_FOUND);
	EXPECT_EQ(try_open("plain", 2, 0, DAT_TRUE, &ia), NOT_FOUND | DAT_THREAD_SAFETY_NOT_FOUND);
	EXPECT_EQ(sample_of(open_ia("safe")), sample_of(open_ia("safe")));
	EXPECT_STR(sample_of(open_ia("twin"))->parameters, "exact");

	memset(long_name, 'n', DAT_NAME_MAX_LENGTH);
	EXPECT_RET(try_open(long_name, 2, 0, DAT_FALSE, &ia), DAT_INVALID_PARAMETER);
	EXPECT_RET(try_open(NULL, 2, 0, DAT_FALSE, &ia), DAT_INVALID_PARAMETER);
	EXPECT_RET(try_open("plain", 2, 0, DAT_FALSE, NULL), DAT_INVALID_HANDLE);
}

TEST(open_passes_over_libraries_that_are_no_provider)
{
	USE_ENTRIES({ "a u2.0 nonthreadsafe", "libgone.so" },
		    { "a u2.0 nonthreadsafe", "libm.so.6" },
		    { "a u2.0 nonthreadsafe", NULL, "third" }, { "a u2.0 nonthreadsafe" });
	EXPECT(freopen("/dev/null", "w", stderr));
	EXPECT_STR(sample_of(open_ia("a"))->parameters, "third");
}

TEST(provider_lasts_from_first_open_to_last_close)
{
	DAT_EVD_HANDLE async_evd = DAT_HANDLE_NULL;
	DAT_IA_HANDLE first, second, back;
	struct sample *sample;

	USE_ENTRIES({ "a u2.0 nonthreadsafe" });
	EXPECT_RET(dat_ia_open("a", -1, &async_evd, &first), DAT_INVALID_PARAMETER);
	first = open_ia("a");
	second = open_ia("a");
	sample = sample_of(first);
	EXPECT_EQ(sample->serial, 2);
	EXPECT_OK(dats_get_ia_handle(object_of(second), &back));
	EXPECT_EQ(back, second);
	EXPECT_RET(dat_registry_add_provider(&sample->table, &sample->info),
		   DAT_PROVIDER_ALREADY_REGISTERED);
	EXPECT_RET(dat_registry_remove_provider(&sample->table, &sample->info),
		   DAT_PROVIDER_IN_USE);

	EXPECT_RET(dat_ia_close(first, DAT_CLOSE_GRACEFUL_FLAG), DAT_INVALID_STATE);
	EXPECT_OK(dat_ia_close(first, DAT_CLOSE_ABRUPT_FLAG));
	EXPECT_RET(dat_ia_close(first, DAT_CLOSE_ABRUPT_FLAG), DAT_INVALID_HANDLE);
	EXPECT_RET(dat_get_handle_type(first, NULL), DAT_INVALID_HANDLE);
	EXPECT_EQ(sample_of(second)->serial, 2);
	EXPECT_OK(dat_ia_close(second, DAT_CLOSE_ABRUPT_FLAG));
	EXPECT_EQ(sample_of(open_ia("a"))->serial, 3);
}

TEST(open_has_a_limit)
{
	DAT_IA_HANDLE ia, last;

	USE_ENTRIES({ "a u2.0 nonthreadsafe" });
	EXPECT(freopen("/dev/null", "w", stderr));
	for (int i = 0; i < MOST_IAS; i++)
		last = open_ia("a");
	EXPECT_RET(try_open("a", 2, 0, DAT_FALSE, &ia), DAT_INSUFFICIENT_RESOURCES);
	EXPECT_OK(dat_ia_close(last, DAT_CLOSE_ABRUPT_FLAG));
	EXPECT_EQ(open_ia("a"), last);
}

static void *open_and_close(void *unused)
{
	for (int i = 0; i < 20000; i++) {
		DAT_IA_HANDLE ia = open_ia("a");

		EXPECT_STR(sample_of(ia)->parameters, "shared");
		EXPECT_OK(dat_ia_close(ia, DAT_CLOSE_ABRUPT_FLAG));
	}
	return NULL;
}

TEST(threads_open_and_close)
{
	pthread_t threads[4];

	USE_ENTRIES({ "a u2.0 nonthreadsafe", NULL, "shared" });
	for (size_t i = 0; i < ARRAY_SIZE(threads); i++)
		EXPECT_EQ(pthread_create(&threads[i], NULL, open_and_close, NULL), 0);
	for (size_t i = 0; i < ARRAY_SIZE(threads); i++)
		pthread_join(threads[i], NULL);
	EXPECT_EQ(open_ia("a"), 1);
}

static DAT_HANDLE received;

static DAT_RETURN receive(DAT_HANDLE handle)
{
	received = handle;
	return PASSED;
}

#define CALL(name) { "dat_" #name, offsetof(DAT_PROVIDER, name##_func) }

/* Only the call's own member of the table is set, so any other would crash. */
TEST(calls_reach_their_member_of_the_table)
{
	static const struct {
		const char *name;
		size_t offset;
	} calls[] = {
		CALL(cno_create), CALL(cno_fd_create), CALL(cno_free), CALL(cno_modify_agent),
		CALL(cno_query), CALL(cno_trigger), CALL(cno_wait), CALL(cr_accept),
		CALL(cr_handoff), CALL(cr_query), CALL(cr_reject), CALL(csp_create),
		CALL(csp_free), CALL(csp_query), CALL(ep_common_connect), CALL(ep_connect),
		CALL(ep_create), CALL(ep_create_with_srq), CALL(ep_disconnect),
		CALL(ep_dup_connect), CALL(ep_free), CALL(ep_get_status), CALL(ep_modify),
		CALL(ep_post_rdma_read), CALL(ep_post_rdma_read_to_rmr), CALL(ep_post_rdma_write),
		CALL(ep_post_recv), CALL(ep_post_send), CALL(ep_post_send_with_invalidate),
		CALL(ep_query), CALL(ep_recv_query), CALL(ep_reset), CALL(ep_set_watermark),
		CALL(evd_clear_unwaitable), CALL(evd_create), CALL(evd_dequeue), CALL(evd_disable),
		CALL(evd_enable), CALL(evd_free), CALL(evd_modify_cno), CALL(evd_post_se),
		CALL(evd_query), CALL(evd_resize), CALL(evd_set_unwaitable), CALL(evd_wait),
		CALL(get_consumer_context), CALL(get_handle_type), CALL(ia_query),
		CALL(lmr_create), CALL(lmr_free), CALL(lmr_query), CALL(lmr_sync_rdma_read),
		CALL(lmr_sync_rdma_write), CALL(psp_create), CALL(psp_create_any), CALL(psp_free),
		CALL(psp_query), CALL(pz_create), CALL(pz_free), CALL(pz_query), CALL(rmr_bind),
		CALL(rmr_create), CALL(rmr_create_for_ep), CALL(rmr_free), CALL(rmr_query),
		CALL(rsp_create), CALL(rsp_free), CALL(rsp_query), CALL(set_consumer_context),
		CALL(srq_create), CALL(srq_free), CALL(srq_post_recv), CALL(srq_query),
		CALL(srq_resize), CALL(srq_set_lw),
	};
	DAT_IA_HANDLE ia;

	USE_ENTRIES({ "a u2.0 nonthreadsafe" });
	ia = open_ia("a");
	for (size_t i = 0; i < ARRAY_SIZE(calls); i++) {
		/* With room for the arguments that the longest calls take from the stack */
		DAT_RETURN (*call)(DAT_HANDLE handle, ...) = dlsym(RTLD_DEFAULT, calls[i].name);
		void **member = (void *)((char *)&sample_of(ia)->table + calls[i].offset);
		struct { char bytes[64]; } rest = {};
		DAT_RETURN by_index;

		test_context("%s", calls[i].name);
		EXPECT(call);
		*member = receive;
		EXPECT_RET(call(DAT_HANDLE_NULL, rest), DAT_INVALID_HANDLE);
		received = NULL;
		EXPECT_EQ(call(object_of(ia), rest), PASSED);
		EXPECT_EQ(received, object_of(ia));
		/* An index is translated or refused, and never followed. */
		by_index = call(ia, rest);
		EXPECT(by_index == PASSED || DAT_GET_TYPE(by_index) == DAT_INVALID_HANDLE);
		EXPECT_EQ(received, object_of(ia));
		*member = NULL;
	}
}

static DAT_RETURN extend(DAT_HANDLE handle, DAT_EXTENDED_OP op, va_list arguments)
{
	received = handle;
	return op + va_arg(arguments, int);
}

TEST(extensions)
{
	DAT_IA_HANDLE ia;

	USE_ENTRIES({ "a u2.0 nonthreadsafe" });
	ia = open_ia("a");
	EXPECT_RET(dat_extension_op(ia, 1), DAT_NOT_IMPLEMENTED);
	EXPECT_RET(dat_extension_op(NULL, DAT_OPEN_EXTENSION_BASE, "a"), DAT_NOT_IMPLEMENTED);
	EXPECT_RET(dat_extension_op(NULL, DAT_OPEN_EXTENSION_BASE, "b"), DAT_PROVIDER_NOT_FOUND);
	EXPECT_RET(dat_extension_op(ia, DAT_CLOSE_EXTENSION_BASE), DAT_INVALID_HANDLE);
	EXPECT_RET(dat_extension_op(NULL, 1), DAT_INVALID_HANDLE);
	sample_of(ia)->table.handle_extendedop_func = extend;
	EXPECT_EQ(dat_extension_op(ia, 1, 20), 21);
	EXPECT_EQ(received, object_of(ia));

	/* An IA that is open for a query keeps its provider too. */
	EXPECT_OK(dat_extension_op(NULL, DAT_OPEN_EXTENSION_BASE, "a", -DAT_OPEN_EXTENSION_BASE));
	EXPECT_STR(received, "a");
	EXPECT_OK(dat_ia_close(ia, DAT_CLOSE_ABRUPT_FLAG));
	ia = open_ia("a");
	EXPECT_EQ(sample_of(ia)->serial, 1);
	EXPECT_OK(dat_extension_op(object_of(ia), DAT_CLOSE_EXTENSION_BASE,
				   -DAT_CLOSE_EXTENSION_BASE));
	EXPECT_OK(dat_ia_close(ia, DAT_CLOSE_ABRUPT_FLAG));
	EXPECT_EQ(sample_of(open_ia("a"))->serial, 2);
}

TEST(strerror)
{
	const char *type, *subtype;

	EXPECT_OK(dat_strerror(NOT_FOUND | DAT_THREAD_SAFETY_NOT_FOUND, &type, &subtype));
	EXPECT_STR(type, "DAT_PROVIDER_NOT_FOUND");
	EXPECT_STR(subtype, "DAT_THREAD_SAFETY_NOT_FOUND");
	EXPECT_OK(dat_strerror(DAT_NOT_IMPLEMENTED, &type, NULL));
	EXPECT_STR(type, "DAT_NOT_IMPLEMENTED");
	EXPECT_RET(dat_strerror(0x7770777, &type, &subtype), DAT_INVALID_PARAMETER);
	EXPECT_STR(type, "unknown error");
	EXPECT_STR(subtype, "unknown minor error");
}
