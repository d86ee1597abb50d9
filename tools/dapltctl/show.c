// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* dapltctl show: the open IAs that the caller may see, and their objects. */
#include <limits.h>
#include <pwd.h>
#include <sys/ioctl.h>

#include "dapltctl.h"

static const char *const counter_names[] = {
	[DAPLT_COUNT_CONNECTS] = "connects",
	[DAPLT_COUNT_REQUESTS] = "requests",
	[DAPLT_COUNT_ACCEPTS] = "accepts",
	[DAPLT_COUNT_REJECTS] = "rejects",
	[DAPLT_COUNT_OVERFLOWS] = "overflows",
	[DAPLT_COUNT_ABANDONED] = "abandoned",
	[DAPLT_COUNT_ESTABLISHED] = "established",
	[DAPLT_COUNT_REJECTED] = "rejected",
	[DAPLT_COUNT_TIMEOUTS] = "timeouts",
	[DAPLT_COUNT_FAILURES] = "failures",
	[DAPLT_COUNT_DISCONNECTS] = "disconnects",
	[DAPLT_COUNT_BROKEN] = "broken",
};

static const char *const state_names[] = {
	[DAPLT_EP_UNCONNECTED] = "UNCONNECTED",
	[DAPLT_EP_RESERVED] = "RESERVED",
	[DAPLT_EP_PASSIVE_PENDING] = "PASSIVE_PENDING",
	[DAPLT_EP_TENTATIVE] = "TENTATIVE",
	[DAPLT_EP_ACTIVE_PENDING] = "ACTIVE_PENDING",
	[DAPLT_EP_COMPLETION_PENDING] = "COMPLETION_PENDING",
	[DAPLT_EP_CONNECTED] = "CONNECTED",
	[DAPLT_EP_DISCONNECT_PENDING] = "DISCONNECT_PENDING",
	[DAPLT_EP_DISCONNECTED] = "DISCONNECTED",
};

static const char *const end_names[] = {
	[DAPLT_END_LOCAL_DISCONNECT] = "local_disconnect",
	[DAPLT_END_PEER_DISCONNECT] = "peer_disconnect",
	[DAPLT_END_REJECTED] = "rejected",
	[DAPLT_END_REFUSED] = "refused",
	[DAPLT_END_UNREACHABLE] = "unreachable",
	[DAPLT_END_TIMED_OUT] = "timed_out",
	[DAPLT_END_LOCAL_ERROR] = "local_error",
	[DAPLT_END_QP_ERROR] = "qp_error",
	[DAPLT_END_PEER_SILENT] = "peer_silent",
	[DAPLT_END_DEVICE_LOST] = "device_lost",
};

static const char *const type_names[] = {
	[DAPLT_TYPE_PZ] = "PZ",
	[DAPLT_TYPE_LMR] = "LMR",
	[DAPLT_TYPE_RMR] = "RMR",
	[DAPLT_TYPE_EVD] = "EVD",
	[DAPLT_TYPE_CNO] = "CNO",
	[DAPLT_TYPE_EP] = "EP",
	[DAPLT_TYPE_SP] = "SP",
	[DAPLT_TYPE_SRQ] = "SRQ",
	[DAPLT_TYPE_PEER] = "PEER",
};

static void json_address(const char *key, const struct daplt_address *address)
{
	json_string(key, address->family ? address_text(address, true) : NULL);
}

/* Text leaves out the kinds that have nothing to show but their number. */
static void show_object(const struct daplt_list_objects *object)
{
	unsigned int handle = object->out_handle, used = object->out_used;
	unsigned int capacity = object->out_capacity;
	const char *state = object->out_state < ARRAY_SIZE(state_names) ?
			    state_names[object->out_state] : "UNKNOWN";
	const char *end = object->out_end < ARRAY_SIZE(end_names) ? end_names[object->out_end] :
								    "unknown";

	json_open(NULL, '{');
	json_string("type", object->out_type < ARRAY_SIZE(type_names) ?
			    type_names[object->out_type] : NULL);
	json_number("handle", handle);
	switch (object->out_type) {
	case DAPLT_TYPE_SP:
		say("  SP   %-8u %s  backlog %u/%u", handle, address_text(&object->out_local, true),
		    used, capacity);
		json_address("local", &object->out_local);
		break;
	case DAPLT_TYPE_EP:
		say("  EP   %-8u %s  local %s  remote %s  posts %u/%u%s%s", handle, state,
		    address_text(&object->out_local, true), address_text(&object->out_remote, true),
		    used, capacity, end ? "  end " : "", end ?: "");
		json_string("state", state);
		json_string("end", end);
		json_address("local", &object->out_local);
		json_address("remote", &object->out_remote);
		break;
	case DAPLT_TYPE_PEER:
		say("  PEER %-8u %s", handle, address_text(&object->out_remote, true));
		json_address("remote", &object->out_remote);
		break;
	case DAPLT_TYPE_EVD:
		say("  EVD  %-8u events %u/%u", handle, used, capacity);
		break;
	case DAPLT_TYPE_SRQ:
		say("  SRQ  %-8u posts %u/%u", handle, used, capacity);
		break;
	case DAPLT_TYPE_LMR:
	case DAPLT_TYPE_RMR:
		json_number("pinned", object->out_pinned);
		break;
	}
	if (capacity) {
		json_number("used", used);
		json_number("capacity", capacity);
	}
	json_close('}');
}

/* The list also ends if the IA is closed meanwhile. */
static void show_objects(int fd, uint32_t ia)
{
	struct daplt_list_objects object = { .size = sizeof(object), .ia = ia };
	unsigned long long pinned = 0;
	unsigned int lmrs = 0, rmrs = 0;

	json_open("objects", '[');
	while (!ioctl(fd, DAPLT_LIST_OBJECTS, &object)) {
		show_object(&object);
		pinned += object.out_pinned;
		lmrs += object.out_type == DAPLT_TYPE_LMR;
		rmrs += object.out_type == DAPLT_TYPE_RMR;
		object = (struct daplt_list_objects){
			.size = sizeof(object), .ia = ia, .after = object.out_handle
		};
	}
	json_close(']');
	say("  memory        pinned %llu bytes  LMRs %u  RMRs %u", pinned, lmrs, rmrs);
	json_number("pinned", pinned);
}

static void show_counters(const __u64 *counters)
{
	char text[ARRAY_SIZE(counter_names) * 40], *end = text;

	json_open("counters", '{');
	for (size_t i = 0; i < ARRAY_SIZE(counter_names); i++) {
		end += sprintf(end, "  %s %llu", counter_names[i], (unsigned long long)counters[i]);
		json_number(counter_names[i], counters[i]);
		if (i == DAPLT_COUNT_ABANDONED || i == ARRAY_SIZE(counter_names) - 1) {
			say("  counters    %s", text);
			end = text;
		}
	}
	json_close('}');
}

static void show_ia(int fd, const struct daplt_list_ias *ia)
{
	char *command = checked(strndup(ia->out_command, sizeof(ia->out_command)));
	const struct passwd *user = getpwuid(ia->out_uid);

	say("IA %u  pid %u (%s)  user %s  %s/%u  %s%s", ia->out_id, ia->out_pid, command,
	    user ? user->pw_name : format("%u", ia->out_uid), ia->out_device, ia->out_port,
	    address_text(&ia->out_address, false), ia->out_lost ? "  REMOVED" : "");
	json_open(NULL, '{');
	json_number("id", ia->out_id);
	json_number("pid", ia->out_pid);
	json_string("command", command);
	json_number("uid", ia->out_uid);
	json_string("device", ia->out_device);
	json_number("port", ia->out_port);
	json_string("address", address_text(&ia->out_address, false));
	json_bool("removed", ia->out_lost);
	show_objects(fd, ia->out_id);
	show_counters(ia->out_counters);
	json_close('}');
	free(command);
}

static int by_process(const void *first, const void *second)
{
	const struct daplt_list_ias *a = first, *b = second;

	if (a->out_pid != b->out_pid)
		return a->out_pid < b->out_pid ? -1 : 1;
	return a->out_id < b->out_id ? -1 : a->out_id > b->out_id;
}

static size_t list_ias(int fd, unsigned long pid, struct daplt_list_ias **ias)
{
	struct daplt_list_ias ia = { .size = sizeof(ia) };
	size_t count = 0;

	while (!ioctl(fd, DAPLT_LIST_IAS, &ia)) {
		if (!pid || ia.out_pid == pid) {
			*ias = checked(reallocarray(*ias, count + 1, sizeof(ia)));
			(*ias)[count++] = ia;
		}
		ia = (struct daplt_list_ias){ .size = sizeof(ia), .after = ia.out_id };
	}
	if (errno != ENOENT)
		fail("cannot list the IAs: %s", strerror(errno));
	if (count)
		qsort(*ias, count, sizeof(ia), by_process);
	return count;
}

static int show(int argc, char **argv)
{
	static const struct option options[] = {
		{ "pid", required_argument, NULL, 'p' },
		JSON_OPTION, HELP_OPTION, {}
	};
	struct daplt_list_ias *ias = NULL;
	struct daplt_info info;
	unsigned long pid = 0;
	struct fault fault;
	size_t count;
	int fd;

	while (next_option(argc, argv, ":p:jh", options) == 'p')
		pid = number_option("pid", 1, INT_MAX);
	if (optind < argc)
		usage_error("unexpected argument \"%s\"", argv[optind]);
	fd = device_open(&fault);
	if (fd < 0 || device_check(fd, &info, &fault))
		fail("%s; %s", fault.cause, fault.cure);

	count = list_ias(fd, pid, &ias);
	json_open(NULL, '{');
	json_open("ias", '[');
	for (size_t i = 0; i < count; i++)
		show_ia(fd, &ias[i]);
	json_close(']');
	json_close('}');
	free(ias);
	return EXIT_SUCCESS;
}

const struct command show_command = {
	.name = "show",
	.summary = "list open IAs, with their objects and counters",
	.help = "Usage: dapltctl show [--pid PID]\n"
		"List open IAs by process: your own, or as root everyone's.\n\n"
		"  -p, --pid PID          only this process's\n",
	.run = show,
};
