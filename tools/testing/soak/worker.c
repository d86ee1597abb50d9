// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * A DAT program that checks all it is told. On each connection the initiator
 * repeats a round: it writes a pattern to the other end, reads it back, and
 * sends a message, which is answered with another. Any connection may end at any
 * time, but every post must complete once and in order, with the right bytes.
 */
#include <sys/mman.h>

#include "soak.h"

#define LINKS		8
#define INITIATED	2
#define MOST_ROUNDS	12
#define PART		(8 * KIB)
#define TICK_US		100000
/* A peer can vanish unannounced while the link is down. */
#define IDLE_US		(2000000 + 300000ULL * slowdown())

#define COUNT(counter, amount) __atomic_add_fetch(&(counter), amount, __ATOMIC_RELAXED)

enum part { OUTBOX, INBOX, WRITTEN, READ_BACK, TARGET, PARTS };
enum phase { UNUSED, CONNECTING, CONNECTED, CLOSING, ENDED };

struct terms {
	uint64_t seed;
	DAT_RMR_TRIPLET target;
};

struct queue {
	uint32_t posted, completed;
	bool failed;
};

struct link {
	enum phase phase;
	bool initiator, was_established;
	DAT_EP_HANDLE ep;
	struct region memory;
	struct terms terms;
	struct queue receives, requests;
	unsigned int round, rounds;
	bool answered;
	uint64_t heard_us;
};

#define RECEIVE_COOKIE	(1ULL << 32)

static struct link links[LINKS];
static struct node node;
static DAT_EVD_HANDLE evd;
static unsigned int opened_at;
static bool lost;

/* A call may fail only if something has happened to the link or device since the IA was opened. */
static bool worked(int line, const char *text, DAT_RETURN result)
{
	if (opened_at == __atomic_load_n(&board->disturbances, __ATOMIC_ACQUIRE))
		test_return(__FILE__, line, text, result, DAT_SUCCESS);
	return result == DAT_SUCCESS;
}

#define WORKED(call) worked(__LINE__, #call, call)

static uint64_t seed_of(const struct link *link, unsigned int round, int stream)
{
	return link->terms.seed + 4 * round + stream;
}

static size_t length_of(uint64_t seed)
{
	return 1 + seed * 2654435761U % 65521 % PART;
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
	COUNT(board->bytes, length);
}

static void hang_up(struct link *link, DAT_CLOSE_FLAGS how)
{
	WORKED(dat_ep_disconnect(link->ep, how));
	link->phase = CLOSING;
	link->heard_us = now_us();
}

static void post_inbox(struct link *link)
{
	link->receives.posted += WORKED(post_recv(link->ep,
						  local_segment(&link->memory, INBOX * PART, PART),
						  RECEIVE_COOKIE | link->receives.posted));
}

static void post_outbox(struct link *link)
{
	uint64_t seed = seed_of(link, link->round, link->initiator);

	link->requests.posted += WORKED(post_send(link->ep, filled_part(link, OUTBOX, seed),
						  link->requests.posted));
}

static void begin_round(struct link *link)
{
	uint64_t seed = seed_of(link, link->round, 2);
	DAT_RMR_TRIPLET target = link->terms.target;
	struct queue *queue = &link->requests;

	target.segment_length = length_of(seed);
	if (!WORKED(post_write(link->ep, filled_part(link, WRITTEN, seed), target, queue->posted)))
		return;
	queue->posted++;
	if (!WORKED(post_read(link->ep, local_segment(&link->memory, READ_BACK * PART, PART),
			      target, queue->posted)))
		return;
	queue->posted++;
	post_outbox(link);
}

/* Buffers are reused only once the peer has spoken and all requests are complete. */
static void advance(struct link *link)
{
	if (link->phase != CONNECTED || !link->answered ||
	    link->requests.posted != link->requests.completed)
		return;
	link->answered = false;
	post_inbox(link);
	if (!link->initiator) {
		post_outbox(link);
		link->round++;
	} else if (++link->round < link->rounds) {
		begin_round(link);
	} else {
		COUNT(board->finished, 1);
		hang_up(link, random_below(2) ? DAT_CLOSE_GRACEFUL_FLAG : DAT_CLOSE_ABRUPT_FLAG);
	}
}

static struct link *link_of(DAT_EP_HANDLE ep)
{
	for (struct link *link = links; link < links + LINKS; link++) {
		if (link->phase != UNUSED && link->ep == ep) {
			link->heard_us = now_us();
			return link;
		}
	}
	FAIL("an event for an endpoint that had nothing more to report");
}

static void completed(const DAT_DTO_COMPLETION_EVENT_DATA *done)
{
	struct link *link = link_of(done->ep_handle);
	bool receive = done->user_cookie.as_64 & RECEIVE_COOKIE;
	struct queue *queue = receive ? &link->receives : &link->requests;

	EXPECT_LT(queue->completed, queue->posted);
	EXPECT_EQ((uint32_t)done->user_cookie.as_64, queue->completed++);
	COUNT(board->completions, 1);
	if (done->status != DAT_DTO_SUCCESS) {
		COUNT(board->flushed, 1);
		queue->failed = true;
		return;
	}
	EXPECT(!queue->failed);
	EXPECT(link->phase == CONNECTED || link->phase == CLOSING);
	if (receive) {
		check_part(link, INBOX, seed_of(link, link->round, !link->initiator),
			   done->transfered_length);
		link->answered = true;
	} else if (done->operation == DAT_DTO_RDMA_READ) {
		check_part(link, READ_BACK, seed_of(link, link->round, 2), done->transfered_length);
	}
	advance(link);
}

static void connection_changed(const DAT_EVENT *event)
{
	const DAT_CONNECTION_EVENT_DATA *data = &event->event_data.connect_event_data;
	struct link *link = link_of(data->ep_handle);

	EXPECT_NE(link->phase, ENDED);
	if (event->event_number != DAT_CONNECTION_EVENT_ESTABLISHED) {
		link->phase = ENDED;
		return;
	}
	EXPECT(!link->was_established);
	link->was_established = true;
	if (link->phase != CONNECTING)
		return;
	link->phase = CONNECTED;
	if (!link->initiator)
		return;
	COUNT(board->established, 1);
	EXPECT_GE(data->private_data_size, sizeof(link->terms));
	EXPECT_MEM(data->private_data, &link->terms.seed, sizeof(link->terms.seed));
	memcpy(&link->terms, data->private_data, sizeof(link->terms));
	begin_round(link);
}

static void release(struct link *link)
{
	if (link->ep)
		EXPECT_OK(dat_ep_free(link->ep));
	if (link->memory.lmr)
		EXPECT_OK(dat_lmr_free(link->memory.lmr));
	EXPECT_SYS(munmap(link->memory.data, PARTS * PART));
	*link = (struct link){};
}

static struct link *new_link(bool initiator)
{
	struct link *link = initiator ? links : links + INITIATED;
	struct link *end = initiator ? links + INITIATED : links + LINKS;
	DAT_EP_ATTR attr = ep_attributes(&node);

	while (link < end && link->phase != UNUSED)
		link++;
	if (link == end)
		return NULL;
	*link = (struct link){ .phase = CONNECTING, .initiator = initiator, .heard_us = now_us() };
	attr.max_recv_dtos = 2;
	attr.max_request_dtos = 3;
	if (!WORKED(register_region(&node, map_memory(PARTS * PART), PARTS * PART,
				    DAT_MEM_PRIV_ALL_FLAG, &link->memory)) ||
	    !WORKED(dat_ep_create(node.ia, node.pz, evd, evd, evd, &attr, &link->ep))) {
		release(link);
		return NULL;
	}
	post_inbox(link);
	return link;
}

static void initiate(void)
{
	DAT_CONN_QUAL qualifier = board->qualifiers[random_below(WORKERS)];
	struct link *link = qualifier ? new_link(true) : NULL;

	if (!link)
		return;
	link->terms.seed = random_u64();
	link->rounds = 1 + random_below(MOST_ROUNDS);
	COUNT(board->attempts, 1);
	if (!WORKED(dat_ep_connect(link->ep, node.address, qualifier, IDLE_US,
				   sizeof(link->terms), &link->terms, DAT_QOS_BEST_EFFORT,
				   DAT_CONNECT_DEFAULT_FLAG)))
		release(link);
}

static void requested(DAT_CR_HANDLE cr)
{
	struct link *link;
	DAT_CR_PARAM param;

	if (!WORKED(dat_cr_query(cr, DAT_CR_FIELD_ALL, &param)))
		return;
	link = new_link(false);
	if (!link) {
		WORKED(dat_cr_reject(cr, 0, NULL));
		return;
	}
	EXPECT_GE(param.private_data_size, sizeof(link->terms));
	memcpy(&link->terms, param.private_data, sizeof(link->terms));
	link->terms.target = remote_segment(&link->memory, TARGET * PART, PART);
	if (!WORKED(dat_cr_accept(cr, link->ep, sizeof(link->terms), &link->terms)))
		release(link);
}

/* Returns whether any link is in use. */
static bool tend_links(void)
{
	bool busy = false;

	for (struct link *link = links; link < links + LINKS; link++) {
		uint64_t silence = now_us() - link->heard_us;

		if (link->phase == ENDED && link->receives.posted == link->receives.completed &&
		    link->requests.posted == link->requests.completed)
			release(link);
		if (link->phase == UNUSED)
			continue;
		busy = true;
		if (link->phase < CLOSING && silence > 2 * IDLE_US)
			hang_up(link, DAT_CLOSE_ABRUPT_FLAG);
		else if (link->phase >= CLOSING && silence > 4ULL * patience_us())
			FAIL("lost events: phase %d, receives %u of %u, requests %u of %u",
			     link->phase, link->receives.completed, link->receives.posted,
			     link->requests.completed, link->requests.posted);
	}
	return busy;
}

static void serve(void)
{
	DAT_RETURN result;
	DAT_EVENT event;
	DAT_COUNT more;

	while (tend_links() || !lost) {
		if (!lost && !(board->disturbances & 1))
			initiate();
		result = dat_evd_wait(evd, TICK_US, 1, &event, &more);
		if (DAT_GET_TYPE(result) != DAT_TIMEOUT_EXPIRED) {
			EXPECT_OK(result);
			if (event.event_number == DAT_DTO_COMPLETION_EVENT)
				completed(&event.event_data.dto_completion_event_data);
			else if (event.event_number == DAT_CONNECTION_REQUEST_EVENT)
				requested(event.event_data.cr_arrival_event_data.cr_handle);
			else
				connection_changed(&event);
		}
		while (dat_evd_dequeue(node.async_evd, &event) == DAT_SUCCESS)
			lost |= event.event_number == DAT_ASYNC_ERROR_IA_CATASTROPHIC &&
				event.event_data.asynch_error_event_data.reason ==
				DAT_IA_CATASTROPHIC_ERROR;
	}
}

static bool furnish(DAT_CONN_QUAL *qualifier)
{
	DAT_CONN_QUAL chosen;
	DAT_PSP_HANDLE psp;

	if (!WORKED(dat_ia_query(node.ia, NULL, DAT_IA_FIELD_ALL, &node.attr, 0, NULL)) ||
	    !WORKED(dat_pz_create(node.ia, &node.pz)) ||
	    !WORKED(dat_evd_create(node.ia, 2 * LINKS, DAT_HANDLE_NULL, DAT_EVD_CR_FLAG |
				   DAT_EVD_DTO_FLAG | DAT_EVD_CONNECTION_FLAG, &evd)) ||
	    !WORKED(dat_psp_create_any(node.ia, &chosen, evd, DAT_PSP_CONSUMER_FLAG, &psp)))
		return false;
	node.address = node.attr.ia_address_ptr;
	*qualifier = chosen;
	return true;
}

void worker(void *number)
{
	for (;; usleep(TICK_US)) {
		opened_at = __atomic_load_n(&board->disturbances, __ATOMIC_ACQUIRE);
		node = (struct node){};
		lost = false;
		if (opened_at & 1 ||
		    !WORKED(dat_ia_open((DAT_NAME_PTR)env_string("IA"), 8, &node.async_evd,
					&node.ia)))
			continue;
		if (furnish(&board->qualifiers[(uintptr_t)number]))
			serve();
		EXPECT_OK(dat_ia_close(node.ia, DAT_CLOSE_ABRUPT_FLAG));
	}
}
