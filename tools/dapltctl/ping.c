// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* dapltctl ping: a DAT program like any other, which echoes messages and times them. */
#include <limits.h>
#include <netdb.h>
#include <time.h>

#include "edit.h"
#include "libdat.h"
#include "registry.h"

#define GREETING	"dapltctl ping 1"
#define LARGEST_MESSAGE	65536
#define BUFFERS		2
#define QUEUE_LENGTH	16

static struct {
	const char *name;
	unsigned long port, count, size, seconds;
	bool listen, once;
} settings = { .port = 18520, .count = 5, .size = 8, .seconds = 5 };

static DAT_IA_HANDLE ia;
static DAT_PZ_HANDLE pz;
static DAT_EVD_HANDLE connections, receives, sends;
static DAT_LMR_CONTEXT lmr_context;
static struct daplt_address local;
static unsigned char buffers[BUFFERS][LARGEST_MESSAGE];

static void must(DAT_RETURN result, const char *what)
{
	const char *major = "an unknown error", *minor = "";

	if (!result)
		return;
	dat.strerror(result, &major, &minor);
	fail("cannot %s: %s%s%s", what, major, *minor ? " " : "", minor);
}

static uint64_t now_us(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000ULL + now.tv_nsec / 1000;
}

/* Connecting a datagram socket sends nothing, but shows the address that the route starts at. */
static bool routes_from(const struct addrinfo *target, const char *parameters)
{
	int fd = socket(target->ai_family, SOCK_DGRAM | SOCK_CLOEXEC, 0);
	struct daplt_address own, source;
	union socket_address name;
	socklen_t length = sizeof(name);
	struct fault fault;
	bool found;

	if (fd < 0)
		return false;
	found = !connect(fd, target->ai_addr, target->ai_addrlen) &&
		!getsockname(fd, &name.any, &length) && address_from_socket(&source, &name.any) &&
		!device_locate(parameters, &own, &fault) &&
		!memcmp(own.bytes, source.bytes, sizeof(own.bytes));
	close(fd);
	return found;
}

/* The name of daplt's that the route to one of @targets starts at, or else the first. */
static const char *default_name(const struct addrinfo *targets)
{
	const char *override = getenv("DAT_OVERRIDE"), **paths = files_in_use(override);
	const struct registry *registry = registry_ask(override);
	const char *first = NULL, *parameters;
	struct datconf conf = {};

	for (const char **path = paths; *path; path++)
		datconf_read(&conf, *path);
	for (DAT_COUNT i = 0; i < registry->count; i++) {
		const DAT_PROVIDER_INFO *info = &registry->names[i];
		const struct line *line = registry_line(registry, &conf, info);

		parameters = line ? line->fields[FIELD_PARAMETERS] :
				    registry_builtin(registry, info->ia_name);
		if (!parameters || (info->is_thread_safe && !registry->ours) ||
		    (line && (!line_is_daplt(line) ||
			      (line_is_taken_over(line) && !may_be_local(parameters)))))
			continue;
		first = first ?: info->ia_name;
		for (const struct addrinfo *target = targets; target; target = target->ai_next)
			if (routes_from(target, parameters))
				return info->ia_name;
	}
	if (!first)
		fail("%s has no usable daplt entry; run dapltctl conf --write", *paths);
	return first;
}

static DAT_EVD_HANDLE make_evd(DAT_EVD_FLAGS flags)
{
	DAT_EVD_HANDLE evd;

	must(dat.evd_create(ia, QUEUE_LENGTH, DAT_HANDLE_NULL, flags, &evd), "create an EVD");
	return evd;
}

static void open_ia(const struct addrinfo *targets)
{
	DAT_REGION_DESCRIPTION region = { .for_va = buffers };
	DAT_EVD_HANDLE async_evd = DAT_HANDLE_NULL;
	DAT_RMR_CONTEXT rmr_context;
	DAT_LMR_HANDLE lmr;
	DAT_VADDR address;
	DAT_IA_ATTR attr;
	DAT_VLEN size;

	/* The child that asks libdat2 must load it afresh. */
	settings.name = settings.name ?: default_name(targets);
	load_libdat();
	must(dat.ia_openv((char *)settings.name, QUEUE_LENGTH, &async_evd, &ia, DAT_VERSION_MAJOR,
			  DAT_VERSION_MINOR, DAT_THREADSAFE),
	     format("open %s", settings.name));
	must(dat.ia_query(ia, NULL, DAT_IA_FIELD_ALL, &attr, 0, NULL), "query the IA");
	address_from_socket(&local, attr.ia_address_ptr);
	must(dat.pz_create(ia, &pz), "create a protection zone");
	must(dat.lmr_create(ia, DAT_MEM_TYPE_VIRTUAL, region, sizeof(buffers), pz,
			    DAT_MEM_PRIV_LOCAL_READ_FLAG | DAT_MEM_PRIV_LOCAL_WRITE_FLAG,
			    DAT_VA_TYPE_VA, &lmr, &lmr_context, &rmr_context, &size, &address),
	     "register memory");
}

/* Each connection has EVDs of its own, so that none of its events outlive it. */
static DAT_EP_HANDLE make_ep(void)
{
	DAT_EP_HANDLE ep;

	connections = make_evd(DAT_EVD_CONNECTION_FLAG);
	receives = make_evd(DAT_EVD_DTO_FLAG);
	sends = make_evd(DAT_EVD_DTO_FLAG);
	must(dat.ep_create(ia, pz, receives, sends, connections, NULL, &ep), "create an endpoint");
	return ep;
}

static bool next_event(DAT_EVD_HANDLE evd, DAT_TIMEOUT timeout, DAT_EVENT *event)
{
	DAT_RETURN result;
	DAT_COUNT more;

	do
		result = dat.evd_wait(evd, timeout, 1, event, &more);
	while (DAT_GET_TYPE(result) == DAT_INTERRUPTED_CALL);
	return !result;
}

static DAT_TIMEOUT patience(void)
{
	return settings.seconds * 1000000;
}

static void end_connection(DAT_EP_HANDLE ep)
{
	DAT_EVENT event;

	if (!dat.ep_disconnect(ep, DAT_CLOSE_ABRUPT_FLAG))
		next_event(connections, patience(), &event);
	dat.ep_free(ep);
	dat.evd_free(connections);
	dat.evd_free(receives);
	dat.evd_free(sends);
}

static bool post(DAT_EP_HANDLE ep, bool sending, unsigned int buffer, size_t length)
{
	DAT_LMR_TRIPLET segment = { to_u64(buffers[buffer]), length, lmr_context };
	DAT_DTO_COOKIE cookie = { .as_64 = buffer };

	return !(sending ? dat.ep_post_send : dat.ep_post_recv)(ep, 1, &segment, cookie, 0);
}

/* Returns the length of the next transfer, or -1 if it fails or takes too long. */
static long completion(DAT_EVD_HANDLE evd)
{
	DAT_EVENT event;
	const DAT_DTO_COMPLETION_EVENT_DATA *dto = &event.event_data.dto_completion_event_data;

	return next_event(evd, patience(), &event) && !dto->status ? (long)dto->transfered_length :
								     -1;
}

/* Two buffers take turns, so that a receive is posted while the other is being sent back. */
static unsigned long echo(DAT_CR_HANDLE cr)
{
	DAT_EP_HANDLE ep = make_ep();
	unsigned long echoed = 0;
	DAT_EVENT event;
	long length;

	if (!post(ep, false, 0, LARGEST_MESSAGE) || !post(ep, false, 1, LARGEST_MESSAGE))
		fail("cannot post a receive");
	if (!dat.cr_accept(cr, ep, 0, NULL) && next_event(connections, patience(), &event)) {
		while ((length = completion(receives)) >= 0 &&
		       post(ep, true, echoed % BUFFERS, length)) {
			/* A client that has the last reply may leave without acknowledging it. */
			unsigned int buffer = echoed++ % BUFFERS;

			if (completion(sends) < 0 || !post(ep, false, buffer, LARGEST_MESSAGE))
				break;
		}
	}
	end_connection(ep);
	return echoed;
}

static bool serve(DAT_CR_HANDLE cr)
{
	struct daplt_address remote = {};
	unsigned long echoed;
	DAT_CR_PARAM request;

	must(dat.cr_query(cr, DAT_CR_FIELD_ALL, &request), "query a request");
	if (request.private_data_size < (DAT_COUNT)sizeof(GREETING) ||
	    memcmp(request.private_data, GREETING, sizeof(GREETING))) {
		dat.cr_reject(cr, 0, NULL);
		return false;
	}
	address_from_socket(&remote, request.remote_ia_address_ptr);
	echoed = echo(cr);
	say("%s: echoed %lu", address_text(&remote, false), echoed);
	json_open(NULL, '{');
	json_string("client", address_text(&remote, false));
	json_number("echoed", echoed);
	json_close('}');
	return true;
}

static void listen_for_pings(void)
{
	DAT_EVD_HANDLE requests;
	DAT_PSP_HANDLE psp;
	DAT_EVENT event;

	open_ia(NULL);
	requests = make_evd(DAT_EVD_CR_FLAG);
	must(dat.psp_create(ia, settings.port, requests, DAT_PSP_CONSUMER_FLAG, &psp),
	     format("listen on port %lu", settings.port));
	address_set_port(&local, settings.port);
	say("listening on %s (%s)", address_text(&local, true), settings.name);
	do {
		fflush(stdout);
		if (!next_event(requests, DAT_TIMEOUT_INFINITE, &event))
			fail("cannot wait for a request");
	} while (!serve(event.event_data.cr_arrival_event_data.cr_handle) || !settings.once);
}

static const char *refusal(DAT_EVENT_NUMBER outcome)
{
	switch (outcome) {
	case DAT_CONNECTION_EVENT_PEER_REJECTED:
		return "another program has the port, and rejected the request; try another --port";
	case DAT_CONNECTION_EVENT_NON_PEER_REJECTED:
		return "refused; run dapltctl ping --listen there";
	case DAT_CONNECTION_EVENT_TIMED_OUT:
		return "timed out; check the link and firewall, and run dapltctl doctor there";
	case DAT_CONNECTION_EVENT_UNREACHABLE:
		return "unreachable; check the address, the route and the link";
	default:
		return "the connection broke";
	}
}

static uint64_t round_trip(DAT_EP_HANDLE ep, unsigned long number)
{
	uint64_t start, time;
	long length;

	for (size_t i = 0; i < settings.size; i++)
		buffers[0][i] = number + i * 7 + i / 251;
	if (!post(ep, false, 1, LARGEST_MESSAGE))
		fail("cannot post a receive");
	start = now_us();
	length = post(ep, true, 0, settings.size) ? completion(receives) : -1;
	time = now_us() - start;
	if (length < 0 || completion(sends) < 0)
		fail("message %lu got no reply", number);
	if (length != settings.size || memcmp(buffers[0], buffers[1], length))
		fail("the reply to message %lu differs from it", number);
	return time;
}

static void ping_host(const char *host)
{
	struct addrinfo hints = { .ai_socktype = SOCK_STREAM }, *targets, *target;
	int error = getaddrinfo(host, format("%lu", settings.port), &hints, &targets);
	unsigned long long connect_time, least = ULLONG_MAX, most = 0, total = 0;
	struct daplt_address remote;
	DAT_EP_HANDLE ep;
	DAT_EVENT event;

	if (error)
		fail("cannot resolve %s: %s", host, gai_strerror(error));
	open_ia(targets);
	for (target = targets; target && target->ai_family != local.family;)
		target = target->ai_next;
	if (!target)
		fail("%s has no address of the same family as %s (%s); choose another --ia", host,
		     settings.name, address_text(&local, false));
	address_from_socket(&remote, target->ai_addr);

	ep = make_ep();
	connect_time = now_us();
	must(dat.ep_connect(ep, target->ai_addr, settings.port, patience(), sizeof(GREETING),
			    GREETING, DAT_QOS_BEST_EFFORT, DAT_CONNECT_DEFAULT_FLAG), "connect");
	if (!next_event(connections, 2 * patience(), &event))
		event.event_number = DAT_CONNECTION_EVENT_TIMED_OUT;
	if (event.event_number != DAT_CONNECTION_EVENT_ESTABLISHED)
		fail("%s: %s", address_text(&remote, true), refusal(event.event_number));
	connect_time = now_us() - connect_time;
	say("connected to %s from %s (%s) in %llu us", address_text(&remote, true),
	    address_text(&local, false), settings.name, connect_time);

	for (unsigned long number = 1; number <= settings.count; number++) {
		unsigned long long time = round_trip(ep, number);

		least = time < least ? time : least;
		most = time > most ? time : most;
		total += time;
	}
	end_connection(ep);

	say("%lu round trips of %lu bytes: min %llu, mean %llu, max %llu us", settings.count,
	    settings.size, least, total / settings.count, most);
	json_open(NULL, '{');
	json_string("ia", settings.name);
	json_string("local", address_text(&local, false));
	json_string("remote", address_text(&remote, true));
	json_number("connect_us", connect_time);
	json_number("count", settings.count);
	json_number("size", settings.size);
	json_number("min_us", least);
	json_number("mean_us", total / settings.count);
	json_number("max_us", most);
	json_close('}');
	freeaddrinfo(targets);
}

static int ping(int argc, char **argv)
{
	static const struct option options[] = {
		{ "listen", no_argument, NULL, 'l' },
		{ "once", no_argument, NULL, '1' },
		{ "ia", required_argument, NULL, 'i' },
		{ "port", required_argument, NULL, 'p' },
		{ "count", required_argument, NULL, 'c' },
		{ "size", required_argument, NULL, 's' },
		{ "timeout", required_argument, NULL, 't' },
		JSON_OPTION, HELP_OPTION, {}
	};
	int letter;

	while ((letter = next_option(argc, argv, ":l1i:p:c:s:t:jh", options)) != -1) {
		settings.listen |= letter == 'l';
		settings.once |= letter == '1';
		if (letter == 'i')
			settings.name = optarg;
		else if (letter == 'p')
			settings.port = number_option("port", 1, UINT16_MAX);
		else if (letter == 'c')
			settings.count = number_option("count", 1, INT_MAX);
		else if (letter == 's')
			settings.size = number_option("size", 0, LARGEST_MESSAGE);
		else if (letter == 't')
			settings.seconds = number_option("timeout", 1, 1800);
	}
	if (argc - optind != !settings.listen)
		usage_error("give either one host or --listen");
	if (settings.once && !settings.listen)
		usage_error("--once needs --listen");

	if (settings.listen)
		listen_for_pings();
	else
		ping_host(argv[optind]);
	dat.ia_close(ia, DAT_CLOSE_ABRUPT_FLAG);
	return EXIT_SUCCESS;
}

const struct command ping_command = {
	.name = "ping",
	.summary = "check the path to another host through DAT",
	.help = "Usage: dapltctl ping --listen [--once] [OPTION...]\n"
		"       dapltctl ping [OPTION...] HOST\n"
		"Connect to a listener on HOST, and time the connection and some round trips.\n\n"
		"  -l, --listen           answer pings, one client at a time\n"
		"  -1, --once             stop after the first client\n"
		"  -i, --ia NAME          the dat.conf entry (the one on the route, or the first)\n"
		"  -p, --port PORT        the connection qualifier (18520)\n"
		"  -c, --count N          round trips (5)\n"
		"  -s, --size BYTES       in a message, up to 65536 (8)\n"
		"  -t, --timeout SECONDS  for the connection, and for each message (5)\n",
	.run = ping,
};
