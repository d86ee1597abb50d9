// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * A DAT program that checks all it is told. Both ends of a connection repeat a
 * round: write a pattern to the other, read it back, and send a message. Every
 * post must complete once and in order, with the right bytes.
 */
#include <arpa/inet.h>
#include <poll.h>

#include "end.h"

#define TICK_US		100000
#define PART		(16 * KIB)
/* An end is at most this many messages ahead of its peer, so none finds no receive. */
#define LEAD		2
#define RECEIVES	(2 * LEAD)
#define RECEIVE_COOKIE	(1ULL << 32)

enum part { OUTBOX, WRITTEN, READ_BACK, TARGET, INBOX, PARTS = INBOX + RECEIVES };
enum phase { CONNECTING, CONNECTED, CLOSING, ENDED };

struct terms {
	uint32_t number;
	DAT_RMR_TRIPLET target;
};

struct queue {
	uint32_t posted, completed;
	bool failed;
};

struct link {
	enum phase phase;
	DAT_EP_HANDLE ep;
	struct region memory;
	DAT_RMR_TRIPLET target;
	struct queue receives, requests;
	uint32_t rounds, reads;
	/* ORDER_PROGRESS waits for the counts to pass these. */
	uint32_t old_rounds, old_received;
	uint64_t due_us;
};

static struct link links[LINKS];
static struct answer answer;
static struct node node;
static DAT_EVD_HANDLE evd;
static uint64_t first_seed, round_us;
static bool initiator, may_end;

static unsigned int number_of(const struct link *link)
{
	return link - links;
}

/* The streams are each end's messages, and each end's writes. */
static uint64_t seed_of(const struct link *link, uint32_t count, bool write, bool own)
{
	return first_seed + (count * LINKS + number_of(link)) * 4ULL + write * 2 +
	       (own == initiator);
}

/* Most transfers are a packet or two, which spares the emulator. */
static size_t length_of(uint64_t seed)
{
	uint32_t hash = seed * 2654435761U % 1000003;

	return 1 + hash / 8 % (hash % 8 ? 2 * KIB : PART);
}

static DAT_LMR_TRIPLET whole_part(struct link *link, enum part part)
{
	return local_segment(&link->memory, part * PART, PART);
}

static DAT_LMR_TRIPLET filled_part(struct link *link, enum part part, uint64_t seed)
{
	fill_pattern(link->memory.data + part * PART, length_of(seed), seed);
	return local_segment(&link->memory, part * PART, length_of(seed));
}

static void check_part(struct link *link, enum part part, uint64_t seed, size_t length)
{
	EXPECT_EQ(length, length_of(seed));
	EXPECT_PATTERN(link->memory.data + part * PART, length, seed);
	answer.bytes += length;
}

static void post_inbox(struct link *link)
{
	uint32_t count = link->receives.posted++;

	EXPECT_OK(post_recv(link->ep, whole_part(link, INBOX + count % RECEIVES),
			    RECEIVE_COOKIE | count));
}

/* On RoCE the first connection ignores LEAD, so its sends wait for a stopped peer's receives. */
static bool may_send(const struct link *link)
{
	return (link == links && !transport_is("siw")) ||
	       answer.sent[number_of(link)] < answer.received[number_of(link)] + LEAD;
}

static void begin_round(struct link *link)
{
	uint64_t seed = seed_of(link, link->rounds++, true, true);
	DAT_RMR_TRIPLET target = link->target;
	uint32_t *posted = &link->requests.posted;

	link->due_us = now_us() + round_us / 2 + random_below(round_us);
	target.segment_length = length_of(seed);
	EXPECT_OK(post_write(link->ep, filled_part(link, WRITTEN, seed), target, (*posted)++));
	EXPECT_OK(post_read(link->ep, whole_part(link, READ_BACK), target, (*posted)++));
	if (!may_send(link))
		return;
	seed = seed_of(link, answer.sent[number_of(link)], false, true);
	EXPECT_OK(post_send(link->ep, filled_part(link, OUTBOX, seed), (*posted)++));
}

static struct link *link_of(DAT_EP_HANDLE ep)
{
	for (struct link *link = links; link < links + LINKS; link++) {
		if (link->ep != ep)
			continue;
		test_context("%s %d, connection %u", initiator ? "initiator" : "acceptor", getpid(),
			     number_of(link));
		return link;
	}
	FAIL("an event for an unknown endpoint");
}

/* The module knows why the connection has ended. */
NORETURN static void explain(const struct link *link, DAT_DTO_COMPLETION_STATUS status)
{
	EXPECT_SYS(system("dapltctl show | grep -w -e pid -e end >&2"));
	FAIL("a transfer ended with %s, in phase %d and round %u", status_name(status), link->phase,
	     link->rounds);
}

static void completed(const DAT_DTO_COMPLETION_EVENT_DATA *done)
{
	struct link *link = link_of(done->ep_handle);
	bool receive = done->user_cookie.as_64 & RECEIVE_COOKIE;
	struct queue *queue = receive ? &link->receives : &link->requests;
	uint32_t count = queue->completed++;

	EXPECT_LT(count, queue->posted);
	EXPECT_EQ((uint32_t)done->user_cookie.as_64, count);
	answer.completions++;
	if (done->status != DAT_DTO_SUCCESS) {
		if (!may_end)
			explain(link, done->status);
		answer.flushed++;
		queue->failed = true;
		return;
	}
	EXPECT(!queue->failed);
	EXPECT(link->phase == CONNECTED || link->phase == CLOSING);
	if (receive) {
		check_part(link, INBOX + count % RECEIVES, seed_of(link, count, false, false),
			   done->transfered_length);
		answer.received[number_of(link)]++;
		post_inbox(link);
	} else if (done->operation == DAT_DTO_RDMA_READ) {
		check_part(link, READ_BACK, seed_of(link, link->reads++, true, true),
			   done->transfered_length);
	} else if (done->operation == DAT_DTO_SEND) {
		answer.sent[number_of(link)]++;
	}
}

static struct terms terms_of(struct link *link)
{
	DAT_RMR_TRIPLET target = remote_segment(&link->memory, TARGET * PART, PART);

	return (struct terms){ number_of(link), target };
}

static struct link *take_terms(const void *data, DAT_COUNT size)
{
	struct terms terms;

	EXPECT_GE(size, sizeof(terms));
	memcpy(&terms, data, sizeof(terms));
	EXPECT_LT(terms.number, LINKS);
	links[terms.number].target = terms.target;
	return &links[terms.number];
}

static void requested(DAT_CR_HANDLE cr)
{
	struct terms terms;
	DAT_CR_PARAM param;
	struct link *link;

	EXPECT_OK(dat_cr_query(cr, DAT_CR_FIELD_ALL, &param));
	link = take_terms(param.private_data, param.private_data_size);
	terms = terms_of(link);
	EXPECT_OK(dat_cr_accept(cr, link->ep, sizeof(terms), &terms));
}

static void connection_changed(const DAT_EVENT *event)
{
	const DAT_CONNECTION_EVENT_DATA *data = &event->event_data.connect_event_data;
	struct link *link = link_of(data->ep_handle);
	DAT_EVENT_NUMBER number = event->event_number;

	if (link->phase == CONNECTING && number == DAT_CONNECTION_EVENT_ESTABLISHED) {
		link->phase = CONNECTED;
		if (initiator)
			EXPECT_EQ(take_terms(data->private_data, data->private_data_size), link);
		return;
	}
	if (!may_end || link->phase == ENDED ||
	    (number != DAT_CONNECTION_EVENT_DISCONNECTED && number != DAT_CONNECTION_EVENT_BROKEN))
		FAIL("%s in phase %d", event_name(number), link->phase);
	link->phase = ENDED;
	answer.broken += number == DAT_CONNECTION_EVENT_BROKEN;
}

static void take_event(DAT_TIMEOUT timeout)
{
	DAT_RETURN result;
	DAT_EVENT event;
	DAT_COUNT more;

	result = dat_evd_wait(evd, timeout, 1, &event, &more);
	if (DAT_GET_TYPE(result) == DAT_TIMEOUT_EXPIRED)
		return;
	EXPECT_OK(result);
	if (event.event_number == DAT_DTO_COMPLETION_EVENT)
		completed(&event.event_data.dto_completion_event_data);
	else if (event.event_number == DAT_CONNECTION_REQUEST_EVENT)
		requested(event.event_data.cr_arrival_event_data.cr_handle);
	else
		connection_changed(&event);
}

static bool is_idle(const struct queue *queue)
{
	return queue->completed == queue->posted;
}

static void tick(void)
{
	for (uint64_t now = now_us(), end = now + TICK_US; now < end; now = now_us())
		take_event(end - now);
	for (struct link *link = links; link < links + LINKS; link++)
		if (link->phase == CONNECTED && is_idle(&link->requests) &&
		    !link->requests.failed && now_us() >= link->due_us)
			begin_round(link);
}

static bool has_progressed(const struct link *link)
{
	return link->reads > link->old_rounds &&
	       answer.received[number_of(link)] > link->old_received;
}

static bool has_finished(const struct link *link)
{
	return link->phase == ENDED && is_idle(&link->receives) && is_idle(&link->requests);
}

static void await_links(bool (*condition)(const struct link *link))
{
	uint64_t deadline = now_us() + LIMIT_US;

	for (struct link *link = links; link < links + LINKS; link++) {
		for (; !condition(link); tick()) {
			if (now_us() < deadline)
				continue;
			link_of(link->ep);
			FAIL("stuck in phase %d: receives %u of %u, requests %u of %u", link->phase,
			     link->receives.completed, link->receives.posted,
			     link->requests.completed, link->requests.posted);
		}
	}
}

static void obey(enum order order)
{
	struct link *link;

	if (order == ORDER_PROGRESS) {
		for (link = links; link < links + LINKS; link++) {
			link->old_rounds = link->rounds;
			link->old_received = answer.received[number_of(link)];
		}
		await_links(has_progressed);
	} else if (order == ORDER_ALLOW_END) {
		may_end = true;
	} else if (order == ORDER_DISCONNECT) {
		for (link = links; link < links + LINKS; link++) {
			if (link->phase == ENDED)
				continue;
			if (is_idle(&link->requests) && !link->requests.failed)
				begin_round(link);
			EXPECT_OK(dat_ep_disconnect(link->ep, DAT_CLOSE_GRACEFUL_FLAG));
			link->phase = CLOSING;
		}
	} else {
		await_links(has_finished);
		EXPECT_NO_EVENT(evd);
	}
}

static void open_link(struct link *link, DAT_CONN_QUAL qualifier)
{
	struct sockaddr_in peer = { AF_INET, 0, { inet_addr(env_string("PEER_ADDRESS")) } };
	DAT_EP_ATTR attr = ep_attributes(&node);
	struct terms terms;

	attr.max_recv_dtos = RECEIVES;
	attr.max_request_dtos = 3;
	link->memory = make_region(&node, NULL, PARTS * PART, DAT_MEM_PRIV_ALL_FLAG);
	EXPECT_OK(dat_ep_create(node.ia, node.pz, evd, evd, evd, &attr, &link->ep));
	for (int i = 0; i < RECEIVES; i++)
		post_inbox(link);
	terms = terms_of(link);
	if (initiator)
		EXPECT_OK(dat_ep_connect(link->ep, (struct sockaddr *)&peer, qualifier,
					 DAT_TIMEOUT_INFINITE, sizeof(terms), &terms,
					 DAT_QOS_BEST_EFFORT, DAT_CONNECT_DEFAULT_FLAG));
}

void run_end(DAT_CONN_QUAL qualifier, uint64_t seed, unsigned int round_ms)
{
	struct pollfd input = { STDIN_FILENO, POLLIN };
	char order = 0;

	initiator = qualifier;
	first_seed = seed;
	round_us = round_ms * 1000ULL * slowdown();
	answer.pid = getpid();
	become_nobody();
	node_open(&node);
	evd = make_evd(&node, 16 * LINKS,
		       DAT_EVD_CR_FLAG | DAT_EVD_DTO_FLAG | DAT_EVD_CONNECTION_FLAG);
	node.cr_evd = evd;
	for (struct link *link = links; link < links + LINKS; link++)
		open_link(link, qualifier);
	if (!initiator)
		listen_any(&node, &answer.qualifier);
	for (;;) {
		EXPECT_EQ(write(STDOUT_FILENO, &answer, sizeof(answer)), sizeof(answer));
		if (order == ORDER_FINISH)
			break;
		while (!EXPECT_SYS(poll(&input, 1, 0)))
			tick();
		EXPECT_EQ(read(STDIN_FILENO, &order, 1), 1);
		obey(order);
	}
	node_close(&node);
	exit(0);
}
