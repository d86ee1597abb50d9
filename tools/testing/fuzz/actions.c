// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Calls that are likely to be valid, so that there are live objects for spoilt ones to hit. */
#include <poll.h>
#include <sys/mman.h>

#include "fuzz.h"

static unsigned int spare_slot(void)
{
	return 1 + random_below(POOL - 1);
}

void free_object(struct adapter *ia, uint32_t handle, enum daplt_type type)
{
	if (handle)
		call(ia, DAPLT_FREE, &ARGS(free, .handle = handle, .type = type));
}

unsigned int keep(struct adapter *ia, enum daplt_type type, uint32_t handle)
{
	unsigned int slot = ia->handles[type][0] ? spare_slot() : 0;

	free_object(ia, __atomic_exchange_n(&ia->handles[type][slot], handle, __ATOMIC_RELAXED),
		    type);
	return slot;
}

static void free_something(struct adapter *ia)
{
	enum daplt_type type = DAPLT_TYPE_EVD + random_below(TYPES - DAPLT_TYPE_EVD);

	free_object(ia, ia->handles[type][one_in(100) ? 0 : spare_slot()], type);
}

static void keep_evd(struct adapter *ia, const struct daplt_evd_create *args)
{
	struct ring *ring = &ia->rings[keep(ia, DAPLT_TYPE_EVD, args->out_handle)];

	if (pthread_mutex_trylock(&ring->lock))
		return;
	if (ring->evd.ring)
		EXPECT_SYS(munmap(ring->evd.ring, sizeof(*ring->evd.ring)));
	ring->evd = (struct raw_evd){ ia->fd, args->out_handle, 0, args->out_offset };
	ring->scribbled = false;
	raw_map_ring(&ring->evd);
	pthread_mutex_unlock(&ring->lock);
}

/* Its channel may be watched already, the other IA's, no channel at all, or closed under it. */
static void create_evd(struct adapter *ia)
{
	struct ibv_comp_channel *own = one_in(3) ? ibv_create_comp_channel(ia->verbs) : NULL;
	const int fds[] = { -1, -1, -1, ia->channel->fd, ia->other->channel->fd, random_below(32) };
	struct daplt_evd_create args = ARGS(evd_create, .length = 1 + random_below(16),
					    .channel_fd = own ? own->fd : ANY(fds));

	if (call(ia, DAPLT_EVD_CREATE, &args))
		keep_evd(ia, &args);
	if (own)
		ibv_destroy_comp_channel(own);
}

static void use_evd(struct adapter *ia)
{
	if (one_in(2))
		call(ia, DAPLT_EVD_NOTIFY, &ARGS(evd_notify, .evd = PICK(ia, EVD)));
	else
		call(ia, DAPLT_EVD_MODIFY,
		     &ARGS(evd_modify, .evd = PICK(ia, EVD), .length = 1 + random_below(256),
			   .cno = MAYBE(2, PICK(ia, CNO)), .flags = MAYBE(4, DAPLT_EVD_DISABLED)));
}

static void check_entry(const struct daplt_ring_entry *entry)
{
	const struct daplt_event *event = &entry->event;

	EXPECT(event->type >= DAPLT_EVENT_REQUEST && event->type <= DAPLT_EVENT_KEEPALIVE);
	EXPECT_LE(event->status, DAPLT_UNREACHABLE);
	EXPECT_EQ(!!event->status,
		  event->type == DAPLT_EVENT_CONNECTION || event->type == DAPLT_EVENT_PEER);
	EXPECT_NE(event->handle, 0);
	EXPECT_EQ(event->reserved, 0);
	EXPECT_LE(entry->detail.data_length, DAPLT_PRIVATE_DATA_SIZE);
	EXPECT_NO_KERNEL_DATA(&entry->detail, sizeof(entry->detail));
	COUNT(tally->events[event->type]);
}

static void take_event(struct adapter *ia)
{
	struct ring *ring = &ia->rings[usual_slot()];
	struct daplt_evd_wait wait = ARGS(evd_wait, .timeout_us = MAYBE(4, LONGEST_WAIT_US - 1));
	struct daplt_ring_entry entry;
	struct daplt_ring *shared;
	bool taken = false;

	if (pthread_mutex_trylock(&ring->lock))
		return;
	shared = ring->evd.ring;
	if (shared) {
		wait.evd = ring->evd.handle;
		wait.sequence = raw_sequence(&ring->evd);
		/* After a lie, it goes on from wherever the module is. */
		if (shared->tail - shared->head > DAPLT_RING_ENTRIES && ring->scribbled)
			shared->head = shared->tail;
		taken = raw_take(&ring->evd, &entry);
		if (taken && !ring->scribbled)
			check_entry(&entry);
		if (!ia->silent) {
			shared->signals_seen = shared->signals;
			shared->polls++;
		}
	}
	pthread_mutex_unlock(&ring->lock);
	if (taken)
		answer_event(ia, &entry);
	else
		call(ia, DAPLT_EVD_WAIT, &wait);
}

static void scribble(struct adapter *ia, void *memory, size_t length)
{
	uint32_t *word = (uint32_t *)memory + random_below(length / sizeof(*word));

	COUNT(tally->lies);
	if (one_in(10))
		fill_pattern(memory, length, random_u64());
	else
		*word = mutated_word(ia, *word);
}

static void scribble_on_ring(struct adapter *ia)
{
	struct ring *ring = &ia->rings[one_in(40) ? 0 : spare_slot()];
	struct daplt_ring *shared;

	if (pthread_mutex_trylock(&ring->lock))
		return;
	shared = ring->evd.ring;
	if (shared && one_in(3)) {
		shared->state = random_below(DAPLT_RING_READY + 2);
	} else if (shared) {
		ring->scribbled = true;
		if (one_in(3))
			scribble(ia, shared, one_in(2) ? sizeof(*shared) :
							 offsetof(struct daplt_ring, reserved0));
		else
			scribble(ia, &shared->head, 5 * sizeof(shared->head));
	}
	pthread_mutex_unlock(&ring->lock);
}

static void scribble_on_usage(struct adapter *ia)
{
	struct daplt_usage *more = one_in(8) ? raw_map_usage(ia->fd, 1 + random_below(3)) : NULL;

	if (more)
		EXPECT_SYS(munmap(more, getpagesize()));
	scribble(ia, &ANY(ia->usage), offsetof(struct daplt_usage, reserved));
}

static void take_action(struct adapter *ia)
{
	struct daplt_ia_action action = ARGS(ia_action);

	poll(&(struct pollfd){ ia->fd, POLLIN }, 1, 0);
	if (ia->silent || !call(ia, DAPLT_IA_ACTION, &action))
		return;
	EXPECT(action.out_type && action.out_type <= DAPLT_ACTION_DESTROY_QP);
	COUNT(tally->actions[action.out_type]);
}

/* The descriptor may go before its CNO, or after it. */
static void create_cno(struct adapter *ia)
{
	struct daplt_cno_create args = ARGS(cno_create);
	int old;

	if (!call(ia, DAPLT_CNO_CREATE, &args))
		return;
	keep(ia, DAPLT_TYPE_CNO, args.out_handle);
	old = __atomic_exchange_n(&ia->cno_fd, args.out_fd, __ATOMIC_RELAXED);
	if (old)
		EXPECT_SYS(close(old));
}

static void wait_on_cno(struct adapter *ia)
{
	if (ia->cno_fd)
		poll(&(struct pollfd){ ia->cno_fd, POLLIN }, 1, MAYBE(4, 1));
	call(ia, DAPLT_CNO_WAIT,
	     &ARGS(cno_wait, .cno = PICK(ia, CNO), .timeout_us = random_below(LONGEST_WAIT_US)));
}

static void listen_on(struct adapter *ia, uint32_t evd, uint32_t ep)
{
	struct daplt_sp_create args = ARGS(sp_create, .evd = evd, .ep = ep);

	if (!call(ia, DAPLT_SP_CREATE, &args))
		return;
	ANY(tally->ports) = args.out_port;
	if (!keep(ia, DAPLT_TYPE_SP, args.out_handle))
		ia->port = args.out_port;
}

static void create_sp(struct adapter *ia)
{
	struct daplt_ep_create ep = ARGS(ep_create, .evd = PICK(ia, EVD));

	if (one_in(3) && call(ia, DAPLT_EP_CREATE, &ep))
		listen_on(ia, PICK(ia, EVD), ep.out_handle);
	else
		listen_on(ia, PICK(ia, EVD), MAYBE(2, ANY(ia->endpoints).handle));
}

static void query(struct adapter *ia)
{
	switch (random_below(5)) {
	case 0:
		call(ia, DAPLT_INFO, &ARGS(info));
		call(ia, DAPLT_IA_QUERY, &ARGS(ia_query));
		break;
	case 1:
		call(ia, DAPLT_EP_QUERY, &ARGS(ep_query, .ep = ANY(ia->endpoints).handle));
		break;
	case 2:
		call(ia, DAPLT_LIST_IAS, &ARGS(list_ias, .after = MAYBE(2, ia->other->id)));
		break;
	default:
		call(ia, DAPLT_LIST_OBJECTS,
		     &ARGS(list_objects, .ia = ia->id + random_below(5) - 2,
			   .after = one_in(4) ? DAPLT_USAGE_HANDLE :
						ANY(ia->handles[random_below(TYPES)]) - 1));
	}
}

static const struct {
	void (*run)(struct adapter *ia);
	unsigned int weight;
} actions[] = {
	{ take_event, 80 }, { transfer, 16 }, { poll_queues, 8 }, { query, 6 },
	{ start_connect, 4 }, { change_ep, 3 }, { take_action, 4 }, { report_falsely, 3 },
	{ free_something, 2 }, { use_evd, 3 }, { wait_on_cno, 2 }, { answer_late, 1 },
	{ scribble_on_ring, 3 }, { scribble_on_usage, 3 }, { destroy_busy_qp, 1 },
	{ create_evd, 2 }, { create_cno, 1 }, { create_sp, 1 },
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
	actions[i].run(ia);
}

bool furnish(struct adapter *ia)
{
	struct daplt_evd_create evd = ARGS(evd_create, .length = 64);
	uint8_t tos = MAYBE(2, random_below(256));
	struct daplt_ia_open good = ARGS(ia_open, .abi = DAPLT_ABI_VERSION, .tos = tos,
					 .flags = tos ? DAPLT_OPEN_TOS : 0,
					 .keepalive = MAYBE(2, 1),
					 .address = raw_address(0)), doubtful = good;
	struct daplt_ia_query query = ARGS(ia_query);

	ia->fd = EXPECT_SYS(raw_open_device());
	if (!call(ia, DAPLT_IA_OPEN, &doubtful) && !call_plain(ia, DAPLT_IA_OPEN, &good))
		return false;
	EXPECT(call_plain(ia, DAPLT_IA_QUERY, &query));
	ia->id = query.out_id;
	ia->iwarp = query.out_attr.transport == DAPLT_TRANSPORT_IWARP;
	ia->silent = one_in(6);
	ia->usage = raw_map_usage(ia->fd, 1);
	if (!ia->usage || !open_verbs(ia, query.out_attr.index))
		return false;
	evd.channel_fd = ia->channel->fd;
	if (!call_plain(ia, DAPLT_EVD_CREATE, &evd))
		return false;
	keep_evd(ia, &evd);
	for (int tries = 0; tries < 3 && !ia->port; tries++)
		listen_on(ia, evd.out_handle, 0);
	create_cno(ia);
	return true;
}
