// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * The second guest falls silent, with connections and attempts in every phase.
 * Each must end within the time that docs/connections.md gives, and no call may
 * wait for the network.
 *
 * PEER_TIMEOUT sets the module's peer_timeout for the run. With PATIENT=1, a
 * connect without a time-out is also left to the transport, which takes minutes.
 */
#include "responder.h"

#define CONNECT_TIMEOUT		(2 * SECOND)
#define DISCONNECT_LIMIT	(5 * SECOND)
#define FIRST_FRAME_LIMIT	SECOND
#define TRANSPORT_LIMIT		(140 * SECOND)
#define WRITES			6

enum {
	ABRUPT_CLOSE, GRACEFUL_CLOSE, WRITING, READING, DRAINING, SENT, IDLE,
	CONNECTING, UNANSWERED, ACCEPTING, PATIENT, WATCHES
};

struct watch {
	const char *what;
	DAT_EP_HANDLE ep;
	/* The events that may end it, or none if it is not under way. */
	unsigned int set;
	uint64_t start, least, most;
};

struct scene {
	struct responder responder;
	struct node node;
	struct region memory;
	DAT_RMR_TRIPLET window;
	DAT_CR_HANDLE request;
	uint64_t peer_timeout;
	struct watch watches[WATCHES];
};

static DAT_EP_HANDLE watch(struct scene *scene, int which, const char *what, unsigned int set,
			   uint64_t least, uint64_t most)
{
	struct watch *watch = &scene->watches[which];

	*watch = (struct watch){ what, watch->ep, set, now_us(), least, most };
	return watch->ep;
}

static void set_up(struct scene *scene)
{
	struct order call_back = { ORDER_CALL_BACK };
	struct node *node = &scene->node;
	DAT_CONN_QUAL qualifier;
	DAT_EP_HANDLE ep;

	responder_start(&scene->responder, env_string("IA"), env_string("PEER_ADDRESS"));
	node_open(node);
	scene->memory = make_region(node, NULL, WINDOW_SIZE, DAT_MEM_PRIV_ALL_FLAG);
	for (int i = 0; i < WATCHES; i++)
		scene->watches[i] = (struct watch){ .ep = make_ep(node, NULL) };
	for (int i = ABRUPT_CLOSE; i <= IDLE; i++)
		scene->window = responder_connect(&scene->responder, node, scene->watches[i].ep);

	listen_any(node, &qualifier);
	call_back.qualifier = qualifier;
	ep = make_ep(node, NULL);
	responder_rejects(&scene->responder, node, ep, call_back);
	scene->request = next_request(node);
}

static void post_writes(struct scene *scene, int which, int count)
{
	for (int i = 0; i < count; i++)
		EXPECT_OK(post_write(scene->watches[which].ep,
				     local_segment(&scene->memory, 0, WINDOW_SIZE), scene->window,
				     which));
}

static void act_in_silence(struct scene *scene)
{
	/* A read on rxe is also allowed a second for each MiB, rounded up to the next look. */
	uint64_t stall = scene->peer_timeout + 3 * SECOND, start = now_us();
	struct responder *responder = &scene->responder;
	struct order order = { ORDER_IGNORE };
	DAT_EP_HANDLE ep;

	ep = watch(scene, ABRUPT_CLOSE, "abrupt disconnect", ONE_OF(DISCONNECTED), 0, 0);
	EXPECT_OK(dat_ep_disconnect(ep, ABRUPT));
	ep = watch(scene, GRACEFUL_CLOSE, "graceful disconnect", ONE_OF(DISCONNECTED), 0,
		   DISCONNECT_LIMIT);
	EXPECT_OK(dat_ep_disconnect(ep, GRACEFUL));

	/* More than a TCP socket holds, in case the earlier writes have all been taken. */
	watch(scene, WRITING, "writes", ONE_OF(BROKEN), 0, stall);
	post_writes(scene, WRITING, WRITES);
	ep = watch(scene, READING, "read", ONE_OF(BROKEN), 0, stall);
	EXPECT_OK(post_read(ep, local_segment(&scene->memory, 0, WINDOW_SIZE), scene->window,
			    READING));
	ep = watch(scene, DRAINING, "graceful disconnect with writes", ENDED, 0, stall);
	post_writes(scene, DRAINING, WRITES);
	EXPECT_OK(dat_ep_disconnect(ep, GRACEFUL));

	/* siw completes this at once. */
	ep = watch(scene, SENT, "one small write", ONE_OF(BROKEN), 0, stall);
	EXPECT_OK(post_write(ep, local_segment(&scene->memory, 0, 8), scene->window, SENT));

	ep = watch(scene, CONNECTING, "connect", ONE_OF(TIMED_OUT), CONNECT_TIMEOUT,
		   CONNECT_TIMEOUT);
	responder_call(responder, ep, CONNECT_TIMEOUT, order);
	if (IWARP)
		ep = watch(scene, ACCEPTING, "accept", ONE_OF(ESTABLISHED), 0, FIRST_FRAME_LIMIT);
	else
		ep = watch(scene, ACCEPTING, "accept", ONE_OF(ACCEPT_FAILED), scene->peer_timeout,
			   scene->peer_timeout);
	EXPECT_OK(dat_cr_accept(scene->request, ep, 0, NULL));
	if (env_number("PATIENT", 0)) {
		ep = watch(scene, PATIENT, "connect without a time-out", ONE_OF(UNREACHABLE), 0,
			   TRANSPORT_LIMIT);
		responder_call(responder, ep, DAT_TIMEOUT_INFINITE, order);
	}
	EXPECT_LT(now_us() - start, SLACK);
}

static struct watch *most_urgent(struct scene *scene)
{
	struct watch *found = NULL;

	for (struct watch *watch = scene->watches; watch < scene->watches + WATCHES; watch++)
		if (watch->set &&
		    (!found || watch->start + watch->most < found->start + found->most))
			found = watch;
	return found;
}

static void expect_ends(struct scene *scene)
{
	struct watch *watch;
	DAT_EVENT event;
	DAT_COUNT more;
	int64_t time;

	while ((watch = most_urgent(scene))) {
		test_context("%s", watch->what);
		time = watch->start + watch->most + SLACK - now_us();
		EXPECT_OK(dat_evd_wait(scene->node.conn_evd, MAX(time, 0), 1, &event, &more));
		for (watch = scene->watches;
		     watch->ep != event.event_data.connect_event_data.ep_handle; watch++)
			EXPECT(watch < scene->watches + WATCHES - 1);
		time = now_us() - watch->start;
		printf("%s: %s after %.1f s\n", watch->what, event_name(event.event_number),
		       (double)time / SECOND);
		EXPECT(watch->set & ONE_OF(event.event_number));
		EXPECT_GE(time, watch->least);
		watch->set = 0;
		/* TCP has yet to deliver the accept's reply. */
		if (event.event_number == ESTABLISHED) {
			watch->set = ONE_OF(BROKEN);
			watch->most += scene->peer_timeout;
		}
	}
}

static void expect_completions(struct scene *scene)
{
	unsigned int counts[WATCHES] = {};

	for (int i = 0; i < 3 * WRITES + 2; i++)
		counts[EXPECT_EVENT(scene->node.request_evd, DAT_DTO_COMPLETION_EVENT).event_data
		       .dto_completion_event_data.user_cookie.as_64]++;
	EXPECT_EQ(counts[WRITING], 2 * WRITES);
	EXPECT_EQ(counts[READING], 1);
	EXPECT(is_empty(scene->node.request_evd));
}

static void fall_silent(const char *action, const char *reverse)
{
	struct scene scene = { .peer_timeout = env_number("PEER_TIMEOUT", 3) * SECOND };
	FILE *timeout, *silence;
	DAT_EP_HANDLE ep;

	need_peer();
	timeout = change_parameter("peer_timeout", scene.peer_timeout / SECOND);
	set_up(&scene);
	ep = watch(&scene, UNANSWERED, "connect made before", ONE_OF(TIMED_OUT),
		   2 * CONNECT_TIMEOUT, 2 * CONNECT_TIMEOUT);
	responder_call(&scene.responder, ep, 2 * CONNECT_TIMEOUT, (struct order){ ORDER_IGNORE });
	post_writes(&scene, WRITING, WRITES);
	silence = change(action, reverse);
	act_in_silence(&scene);
	expect_ends(&scene);
	expect_completions(&scene);
	undo(timeout);
	undo(silence);

	/* An idle connection has no reason to notice, and the others' EPs serve again. */
	test_context("afterwards");
	EXPECT(is_empty(scene.node.conn_evd));
	ep = scene.watches[WRITING].ep;
	EXPECT_OK(dat_ep_reset(ep));
	responder_connect(&scene.responder, &scene.node, ep);
	responder_echo(&scene.node, ep);
	responder_echo(&scene.node, scene.watches[IDLE].ep);
}

TEST_LIMIT(silence_of_a_paused_peer, 240)
{
	fall_silent("peerctl pause", "peerctl resume");
}

TEST_LIMIT(silence_of_a_cut_link, 240)
{
	fall_silent("peerctl cut", "peerctl restore");
}

TEST(silence_is_found_by_a_keepalive)
{
	const unsigned int peer_timeout = 3;
	struct responder responder;
	DAT_RMR_TRIPLET window;
	FILE *timeout, *silence;
	struct node node;
	DAT_EP_HANDLE ep;
	uint64_t start;

	need_peer();
	responder_start(&responder, env_string("IA"), env_string("PEER_ADDRESS"));
	node_open_named(&node, KEEPALIVE_IA);
	ep = make_ep(&node, NULL);
	timeout = change_parameter("peer_timeout", peer_timeout);
	window = responder_connect(&responder, &node, ep);
	undo(timeout);

	/* It shows in no event, and takes none of the consumer's room. */
	usleep(2500 * MS);
	for (int i = 0; i < EP_DEPTH; i++)
		EXPECT_OK(post_write(ep, local_segment(&node.buffer, 0, 8), window, i));
	for (int i = 0; i < EP_DEPTH; i++)
		EXPECT_DTO(node.request_evd, i);
	responder_echo(&node, ep);

	silence = change("peerctl cut", "peerctl restore");
	start = now_us();
	EXPECT_OUTCOME(node.conn_evd, ep, BROKEN);
	EXPECT_LT(now_us() - start, (1 + peer_timeout) * SECOND + SLACK);
	EXPECT(is_empty(node.request_evd));
	undo(silence);
}

/* The earliest phase of a connect: the neighbour's link address is not known. */
TEST(silence_during_address_resolution)
{
	DAT_EP_HANDLE hasty, bounded, patient, quitter;
	union address peer;
	struct node node;
	uint64_t start;
	FILE *timeout, *silence;

	need_peer();
	peer = parse_address(env_string("PEER_ADDRESS"), 0);
	node_open(&node);
	hasty = make_ep(&node, NULL);
	bounded = make_ep(&node, NULL);
	patient = make_ep(&node, NULL);
	quitter = make_ep(&node, NULL);
	timeout = change_parameter("peer_timeout", 5);
	silence = change("peerctl cut && ip neighbour flush dev $NETDEV nud all",
			 "peerctl restore");
	start = now_us();
	EXPECT_OK(connect_with(quitter, &peer.any, 5000, DAT_TIMEOUT_INFINITE, 0, NULL));
	EXPECT_OK(connect_with(hasty, &peer.any, 5000, 300 * MS, 0, NULL));
	EXPECT_OK(connect_with(bounded, &peer.any, 5000, 9 * SECOND, 0, NULL));
	EXPECT_OK(connect_with(patient, &peer.any, 5000, DAT_TIMEOUT_INFINITE, 0, NULL));
	EXPECT_OUTCOME(node.conn_evd, hasty, TIMED_OUT);
	EXPECT_OK(dat_ep_disconnect(quitter, GRACEFUL));
	EXPECT_OUTCOME(node.conn_evd, quitter, DISCONNECTED);
	EXPECT_OUTCOME(node.conn_evd, bounded, UNREACHABLE);
	EXPECT_GE(now_us() - start, 9 * SECOND);
	EXPECT_OUTCOME(node.conn_evd, patient, UNREACHABLE);
	undo(timeout);
	printf("%s after %.1f s\n", event_name(UNREACHABLE), (double)(now_us() - start) / SECOND);
	undo(silence);
}
