// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Calls that are likely to be valid, so that there are live objects for spoilt ones to hit. */
#include <poll.h>
#include <sys/mman.h>

#include "fuzz.h"

#define PICK(ia, type)	((ia)->handles[DAPLT_TYPE_##type][usual_slot()])
#define ANY(pool)	((pool)[random_below(POOL)])
#define MAYBE(n, value)	(one_in(n) ? (value) : 0)
#define MESSAGE_SIZE	(2 * KIB)
#define SEGMENTS	3

static unsigned int usual_slot(void)
{
	return MAYBE(6, random_below(POOL));
}

static unsigned int spare_slot(void)
{
	return 1 + random_below(POOL - 1);
}

/* An endpoint that was connected when last heard of, or 0. */
static uint32_t live_ep(const struct adapter *ia)
{
	unsigned int first = random_below(POOL);
	uint32_t ep = 0;

	for (int i = 0; i < POOL && !ep; i++)
		ep = ia->connected[(first + i) % POOL];
	return ep;
}

static void forget_connection(struct adapter *ia, uint32_t ep)
{
	for (int i = 0; i < POOL; i++)
		if (ia->connected[i] == ep)
			ia->connected[i] = 0;
}

static uint64_t some_bytes(void)
{
	return (uintptr_t)arena + CANARY_SIZE + random_below(ARENA_SIZE / 2);
}

static void free_object(struct adapter *ia, uint32_t handle, enum daplt_type type)
{
	struct daplt_free args = ARGS(free, .handle = handle, .type = type);

	if (handle && call(ia, DAPLT_FREE, &args))
		forget_connection(ia, args.handle);
}

/* Returns the object's slot. The one that had it is freed, or else left for close to find. */
static unsigned int keep(struct adapter *ia, enum daplt_type type, uint32_t handle)
{
	unsigned int slot = ia->handles[type][0] ? spare_slot() : 0;

	free_object(ia, __atomic_exchange_n(&ia->handles[type][slot], handle, __ATOMIC_RELAXED),
		    type);
	return slot;
}

static void free_something(struct adapter *ia)
{
	enum daplt_type type = 1 + random_below(TYPES - 1);

	free_object(ia, ia->handles[type][one_in(100) ? 0 : spare_slot()], type);
}

static void create_pz(struct adapter *ia)
{
	struct daplt_pz_create args = ARGS(pz_create);

	if (call(ia, DAPLT_PZ_CREATE, &args))
		keep(ia, DAPLT_TYPE_PZ, args.out_handle);
}

static void keep_lmr(struct adapter *ia, const struct daplt_lmr_create *args)
{
	unsigned int slot = keep(ia, DAPLT_TYPE_LMR, args->out_handle);

	ia->lmrs[slot] = (struct raw_lmr){ (uint8_t *)(uintptr_t)args->address, args->length,
					   args->out_handle, args->out_key };
	ia->targets[slot] = ia->lmrs[slot];
}

static void create_lmr(struct adapter *ia)
{
	struct daplt_lmr_create args = ARGS(lmr_create, .pz = PICK(ia, PZ), .address = some_bytes(),
					    .length = 1 + random_below(ARENA_SIZE / 4),
					    .rights = RAW_ALL_RIGHTS & ~MAYBE(3, random_u64()));

	if (call(ia, DAPLT_LMR_CREATE, &args))
		keep_lmr(ia, &args);
}

static struct daplt_segment part_of(struct raw_lmr lmr, size_t length)
{
	size_t room = lmr.length > length ? lmr.length - length : 1;

	return raw_segment(&lmr, MAYBE(2, random_below(room)) & ~7, length);
}

static struct daplt_segment some_segment(const struct adapter *ia, size_t length)
{
	return part_of(ia->lmrs[MAYBE(3, usual_slot())], length);
}

static void replace_ring(struct adapter *ia, struct ring *ring, uint32_t handle,
			 const struct daplt_ring_layout *layout)
{
	if (ring->evd.ring)
		EXPECT_SYS(munmap(ring->evd.ring, ring->evd.layout.length));
	ring->evd = (struct raw_evd){ ia->fd, handle, *layout };
	raw_map_ring(&ring->evd);
}

static void keep_evd(struct adapter *ia, const struct daplt_evd_create *args)
{
	struct ring *ring = &ia->rings[keep(ia, DAPLT_TYPE_EVD, args->out_handle)];

	pthread_mutex_lock(&ring->lock);
	replace_ring(ia, ring, args->out_handle, &args->out_ring);
	pthread_mutex_unlock(&ring->lock);
}

static void create_evd(struct adapter *ia)
{
	struct daplt_evd_create args = ARGS(evd_create, .length = 1 + MAYBE(2, random_below(40)),
					    .streams = RAW_ALL_STREAMS | MAYBE(4, DAPLT_EVD_ALARMS),
					    .cno = MAYBE(2, PICK(ia, CNO)));

	if (call(ia, DAPLT_EVD_CREATE, &args))
		keep_evd(ia, &args);
}

static void resize_evd(struct adapter *ia)
{
	struct ring *ring = &ANY(ia->rings);
	struct daplt_evd_resize args = ARGS(evd_resize, .length = 1 + random_below(200));

	pthread_mutex_lock(&ring->lock);
	args.evd = ring->evd.handle;
	if (call(ia, DAPLT_EVD_RESIZE, &args))
		replace_ring(ia, ring, args.evd, &args.out_ring);
	pthread_mutex_unlock(&ring->lock);
}

static void overwrite_ring(struct adapter *ia)
{
	struct ring *ring = &ia->rings[spare_slot()];

	pthread_mutex_lock(&ring->lock);
	if (ring->evd.ring && one_in(2))
		fill_pattern(ring->evd.ring, ring->evd.layout.length, random_u64());
	else if (ring->evd.ring)
		ring->evd.ring->head += random_below(9) - 4;
	pthread_mutex_unlock(&ring->lock);
}

static void use_evd(struct adapter *ia)
{
	uint32_t evd = ANY(ia->handles[DAPLT_TYPE_EVD]);

	if (one_in(2))
		call(ia, DAPLT_EVD_POST, &ARGS(evd_post, .evd = evd));
	else
		call(ia, DAPLT_EVD_MODIFY, &ARGS(evd_modify, .evd = evd, .mask = random_below(8),
						 .settings = MAYBE(3, random_below(4)),
						 .cno = MAYBE(2, PICK(ia, CNO))));
}

static void create_cno(struct adapter *ia)
{
	struct daplt_cno_create args = ARGS(cno_create, .flags = random_below(2));

	if (!call(ia, DAPLT_CNO_CREATE, &args))
		return;
	keep(ia, DAPLT_TYPE_CNO, args.out_handle);
	if (args.out_fd < 0)
		return;
	poll(&(struct pollfd){ args.out_fd, POLLIN }, 1, random_below(3));
	EXPECT_SYS(close(args.out_fd));
}

static void wait_on_cno(struct adapter *ia)
{
	call(ia, DAPLT_CNO_WAIT, &ARGS(cno_wait, .cno = PICK(ia, CNO),
				       .timeout_us = MAYBE(2, 1000)));
}

static void create_srq(struct adapter *ia)
{
	struct daplt_srq_create args = ARGS(srq_create, .pz = PICK(ia, PZ), .segments = SEGMENTS,
					    .depth = 1 + random_below(16));

	if (call(ia, DAPLT_SRQ_CREATE, &args))
		keep(ia, DAPLT_TYPE_SRQ, args.out_handle);
}

static void modify_srq(struct adapter *ia)
{
	call(ia, DAPLT_SRQ_MODIFY, &ARGS(srq_modify, .srq = PICK(ia, SRQ), .mask = random_below(4),
					 .depth = random_below(40), .watermark = random_below(4)));
}

static void post_receive_on(struct adapter *ia, uint32_t handle, enum daplt_op op)
{
	call(ia, DAPLT_POST, &ARGS(post, .handle = handle, .op = op, .count = 1,
				   .flags = MAYBE(16, DAPLT_POST_QUIET),
				   .first = some_segment(ia, MESSAGE_SIZE)));
}

static void post_receive(struct adapter *ia)
{
	if (one_in(4))
		post_receive_on(ia, PICK(ia, SRQ), DAPLT_OP_SRQ_RECV);
	else
		post_receive_on(ia, one_in(8) ? PICK(ia, EP) : live_ep(ia), DAPLT_OP_RECV);
}

static struct daplt_ep_attr some_attr(const struct adapter *ia, bool datagram)
{
	return (struct daplt_ep_attr){
		.flags = (datagram ? DAPLT_EP_DATAGRAM : 0) | MAYBE(3, random_below(8) << 1),
		.pz = one_in(30) ? 0 : ia->handles[DAPLT_TYPE_PZ][MAYBE(3, usual_slot())],
		.recv_evd = one_in(10) ? 0 : PICK(ia, EVD),
		.request_evd = one_in(10) ? 0 : PICK(ia, EVD),
		.connect_evd = one_in(30) ? 0 : PICK(ia, EVD),
		.srq = MAYBE(5, PICK(ia, SRQ)),
		.recv_depth = random_below(12),
		.request_depth = random_below(32),
		.recv_segments = 1 + random_below(SEGMENTS),
		.request_segments = SEGMENTS,
		.reads_in = one_in(10) ? 0 : 1 + random_below(4),
		.reads_out = one_in(10) ? 0 : 1 + random_below(4),
	};
}

static uint32_t new_ep(struct adapter *ia, uint64_t request, bool datagram)
{
	struct daplt_ep_create args = ARGS(ep_create, .request = request,
					   .attr = some_attr(ia, datagram));

	if (!call(ia, DAPLT_EP_CREATE, &args))
		return 0;
	keep(ia, DAPLT_TYPE_EP, args.out_handle);
	while (!one_in(3))
		post_receive_on(ia, args.out_handle, DAPLT_OP_RECV);
	return args.out_handle;
}

static void change_ep(struct adapter *ia)
{
	uint32_t ep = one_in(3) ? live_ep(ia) : ANY(ia->handles[DAPLT_TYPE_EP]);

	switch (random_below(5)) {
	case 0:
		call(ia, DAPLT_EP_MODIFY, &ARGS(ep_modify, .ep = ep, .attr = some_attr(ia, false)));
		break;
	case 1:
		call(ia, DAPLT_EP_WATERMARK, &ARGS(ep_watermark, .ep = ep, .soft = random_below(8),
						   .hard = random_below(32)));
		break;
	case 2:
		call(ia, DAPLT_EP_RESET, &ARGS(ep_reset, .ep = ep));
		break;
	default:
		call(ia, DAPLT_EP_DISCONNECT,
		     &ARGS(ep_disconnect, .ep = ep, .flags = random_below(2)));
	}
}

static void listen_on(struct adapter *ia, uint32_t evd, uint32_t ep)
{
	struct daplt_sp_create args = ARGS(sp_create, .evd = evd, .ep = ep);

	if (!call(ia, DAPLT_SP_CREATE, &args))
		return;
	if (!keep(ia, DAPLT_TYPE_SP, args.out_handle))
		ia->port = args.out_port;
	ANY(tally->ports) = args.out_port;
}

static void create_sp(struct adapter *ia)
{
	listen_on(ia, PICK(ia, EVD), MAYBE(2, new_ep(ia, 0, false)));
}

static uint16_t some_port(const struct adapter *ia)
{
	return MAYBE(4, ANY(tally->ports)) ?: ia->other->port;
}

static void start_connect(struct adapter *ia)
{
	uint32_t ep = one_in(5) ? ANY(ia->handles[DAPLT_TYPE_EP]) : new_ep(ia, 0, one_in(8));
	struct daplt_ep_connect args = ARGS(ep_connect, .ep = ep,
					    .address = raw_address(some_port(ia)),
					    .timeout_us = one_in(6) ? 1 + random_below(50000) :
								      DAPLT_FOREVER,
					    .data = some_bytes(), .data_length = random_below(57));

	if (args.address.port && call(ia, DAPLT_EP_CONNECT, &args) && args.out_peer) {
		keep(ia, DAPLT_TYPE_PEER, args.out_peer);
		ANY(ia->connected) = args.ep;
	}
}

static void accept_request(struct adapter *ia, const struct daplt_request_query *query)
{
	struct daplt_request_accept args = ARGS(request_accept, .request = query->request,
						.ep = query->out_ep, .data = some_bytes(),
						.data_length = random_below(57));

	if (!args.ep)
		args.ep = new_ep(ia, MAYBE(4, args.request),
				 query->out_flags & DAPLT_REQUEST_DATAGRAM);
	if (call(ia, DAPLT_REQUEST_ACCEPT, &args) && args.out_peer) {
		keep(ia, DAPLT_TYPE_PEER, args.out_peer);
		ANY(ia->connected) = args.ep;
	}
}

static void answer(struct adapter *ia, uint64_t request)
{
	struct daplt_request_query query = ARGS(request_query, .request = request);

	call(ia, DAPLT_REQUEST_QUERY, &query);
	if (one_in(20))
		new_ep(ia, request, false);
	if (one_in(8))
		call(ia, DAPLT_REQUEST_REJECT, &ARGS(request_reject, .request = request,
						     .data = some_bytes(),
						     .data_length = random_below(57)));
	else if (one_in(8))
		call(ia, DAPLT_REQUEST_HANDOFF,
		     &ARGS(request_handoff, .request = request, .port = some_port(ia)));
	else
		accept_request(ia, &query);
}

static void answer_late(struct adapter *ia)
{
	answer(ia, ANY(ia->requests));
}

static void react(struct adapter *ia, const struct daplt_event *event)
{
	if (event->type == DAPLT_EVENT_REQUEST) {
		ANY(ia->requests) = event->cookie;
		if (!one_in(6))
			answer(ia, event->cookie);
	} else if (event->type == DAPLT_EVENT_CONNECTION && event->status == DAPLT_ESTABLISHED) {
		__atomic_add_fetch(&tally->established, 1, __ATOMIC_RELAXED);
		ANY(ia->connected) = event->handle;
	} else if (event->type == DAPLT_EVENT_CONNECTION) {
		forget_connection(ia, event->handle);
	} else if (event->type == DAPLT_EVENT_TRANSFER && event->status == DAPLT_STATUS_SUCCESS) {
		__atomic_add_fetch(&tally->transfers, 1, __ATOMIC_RELAXED);
	}
}

/* An overwritten ring can seem to hold any number of events. */
static void take_events(struct adapter *ia)
{
	struct ring *ring = &ia->rings[MAYBE(2, spare_slot())];
	struct daplt_event events[16];
	size_t count = 0;

	call(ia, DAPLT_EVD_WAIT, &ARGS(evd_wait, .evd = ring->evd.handle,
				       .threshold = random_below(3), .timeout_us = MAYBE(4, 1000)));
	pthread_mutex_lock(&ring->lock);
	while (ring->evd.ring && count < ARRAY_SIZE(events) && raw_take(&ring->evd, &events[count]))
		count++;
	pthread_mutex_unlock(&ring->lock);
	for (size_t i = 0; i < count; i++)
		react(ia, &events[i]);
}

static void aim_datagram(struct adapter *ia, struct daplt_post *post)
{
	struct daplt_peer_query peer = ARGS(peer_query, .peer = ANY(ia->handles[DAPLT_TYPE_PEER]));

	call(ia, DAPLT_PEER_QUERY, &peer);
	post->data = peer.peer;
	post->remote_key = peer.out_qp;
}

static void post_request(struct adapter *ia)
{
	enum daplt_op op = one_in(4) ? DAPLT_OP_SEND + random_below(8) :
			   one_in(2) ? DAPLT_OP_READ : DAPLT_OP_WRITE;
	size_t length = op >= DAPLT_OP_FETCH_ADD ? 8 : random_below(MESSAGE_SIZE / SEGMENTS);
	size_t count = op >= DAPLT_OP_FETCH_ADD ? 1 : random_below(SEGMENTS + 1);
	struct raw_lmr target = ia->other->targets[MAYBE(3, usual_slot())];
	struct daplt_segment rest[SEGMENTS - 1];
	struct daplt_post post = ARGS(post, .handle = live_ep(ia), .op = op, .count = count,
				      .flags = MAYBE(5, random_below(16)),
				      .first = some_segment(ia, length), .rest = (uintptr_t)rest,
				      .remote_address = part_of(target, count * length).address,
				      .remote_length = count * length, .remote_key = target.key);

	for (size_t i = 0; i < ARRAY_SIZE(rest); i++)
		rest[i] = some_segment(ia, length);
	if (op == DAPLT_OP_SEND_DATAGRAM)
		aim_datagram(ia, &post);
	if (op == DAPLT_OP_SEND_INVALIDATE)
		post.remote_key = ia->other->targets[spare_slot()].key;
	if (op == DAPLT_OP_READ && one_in(8)) {
		target = ia->targets[spare_slot()];
		target.handle = target.key;
		post.first = part_of(target, length);
		post.flags |= DAPLT_POST_WINDOW;
	}
	if (!call(ia, DAPLT_POST, &post) && errno != EINVAL && one_in(16))
		forget_connection(ia, post.handle);
}

static void create_rmr(struct adapter *ia)
{
	struct daplt_rmr_create args = ARGS(rmr_create, .pz = PICK(ia, PZ));

	if (call(ia, DAPLT_RMR_CREATE, &args))
		keep(ia, DAPLT_TYPE_RMR, args.out_handle);
}

static void bind_rmr(struct adapter *ia)
{
	size_t length = one_in(5) ? 0 : random_below(ARENA_SIZE / 8);
	struct daplt_rmr_bind args = ARGS(rmr_bind, .rmr = ANY(ia->handles[DAPLT_TYPE_RMR]),
					  .ep = live_ep(ia),
					  .flags = MAYBE(4, random_below(16)),
					  .segment = some_segment(ia, length),
					  .rights = RAW_ALL_RIGHTS & ~MAYBE(4, random_u64()));

	if (call(ia, DAPLT_RMR_BIND, &args))
		ia->targets[spare_slot()] = (struct raw_lmr){
			(uint8_t *)(uintptr_t)args.segment.address, args.segment.length, 0,
			args.out_key };
}

static void query(struct adapter *ia)
{
	switch (random_below(8)) {
	case 0:
		call(ia, DAPLT_INFO, &ARGS(info));
		call(ia, DAPLT_IA_QUERY, &ARGS(ia_query));
		break;
	case 1:
		call(ia, DAPLT_LMR_SYNC, &ARGS(lmr_sync, .segment = some_segment(ia, 8)));
		break;
	case 2:
		call(ia, DAPLT_RMR_QUERY, &ARGS(rmr_query, .rmr = PICK(ia, RMR)));
		break;
	case 3:
		call(ia, DAPLT_SRQ_QUERY, &ARGS(srq_query, .srq = PICK(ia, SRQ)));
		break;
	case 4:
		call(ia, DAPLT_EP_QUERY,
		     &ARGS(ep_query, .ep = live_ep(ia), .data = MAYBE(2, some_bytes())));
		break;
	case 5:
		call(ia, DAPLT_LIST_IAS, &ARGS(list_ias, .after = MAYBE(2, ia->other->id)));
		break;
	default:
		call(ia, DAPLT_LIST_OBJECTS,
		     &ARGS(list_objects, .ia = ia->id + random_below(5) - 2,
			   .after = ANY(ia->handles[random_below(TYPES)]) - 1));
	}
}

static const struct {
	void (*run)(struct adapter *ia);
	unsigned int weight;
	bool needs_connection;
} actions[] = {
	{ post_request, 70, true }, { post_receive, 16, true }, { bind_rmr, 8, true },
	{ take_events, 50 }, { start_connect, 3 }, { change_ep, 3 }, { query, 6 },
	{ free_something, 3 }, { use_evd, 3 }, { wait_on_cno, 2 }, { answer_late, 1 },
	{ create_lmr, 2 }, { create_pz, 1 }, { create_evd, 1 }, { resize_evd, 1 },
	{ overwrite_ring, 1 }, { create_cno, 1 }, { create_srq, 1 }, { modify_srq, 1 },
	{ create_sp, 1 }, { create_rmr, 1 },
};

void act(struct adapter *ia)
{
	unsigned int total = 0, choice;
	size_t i;

	for (i = 0; i < ARRAY_SIZE(actions); i++)
		total += actions[i].weight;
	choice = random_below(total);
	for (i = 0; choice >= actions[i].weight; i++)
		choice -= actions[i].weight;
	if (!actions[i].needs_connection || live_ep(ia))
		actions[i].run(ia);
	else if (one_in(30))
		start_connect(ia);
}

bool furnish(struct adapter *ia)
{
	struct daplt_evd_create evd = ARGS(evd_create, .streams = RAW_ALL_STREAMS, .length = 64);
	struct daplt_lmr_create lmr = ARGS(lmr_create, .address = (uintptr_t)arena + CANARY_SIZE,
					   .length = ARENA_SIZE / 2, .rights = RAW_ALL_RIGHTS);
	struct daplt_ia_open good = ARGS(ia_open, .abi = DAPLT_ABI_VERSION,
					 .address = raw_address(0)), doubtful = good;
	struct daplt_ia_query query = ARGS(ia_query);

	ia->fd = EXPECT_SYS(raw_open_device());
	if (!call(ia, DAPLT_IA_OPEN, &doubtful) && !call_plain(ia, DAPLT_IA_OPEN, &good))
		return false;
	call_plain(ia, DAPLT_IA_QUERY, &query);
	ia->id = query.out_id;
	if (query.out_attr.caps & DAPLT_CAP_ATOMIC)
		lmr.rights |= DAPLT_REMOTE_ATOMIC;
	create_pz(ia);
	lmr.pz = ia->handles[DAPLT_TYPE_PZ][0];
	if (!call_plain(ia, DAPLT_LMR_CREATE, &lmr) || !call_plain(ia, DAPLT_EVD_CREATE, &evd))
		return false;
	keep_lmr(ia, &lmr);
	keep_evd(ia, &evd);
	listen_on(ia, evd.out_handle, 0);
	create_cno(ia);
	create_srq(ia);
	create_rmr(ia);
	create_evd(ia);
	return true;
}
