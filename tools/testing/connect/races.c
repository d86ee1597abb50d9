// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * Pairs of things that happen at once. Either may win, but every attempt gets
 * one outcome and every connection one end.
 *
 * The delay between the two follows the results: it grows after one side wins
 * and shrinks after the other does. It so stays where the race is close, on a
 * machine of any speed.
 */
#include <pthread.h>

#include "races.h"

struct race {
	struct pair pair;
	DAT_CONN_QUAL qualifier;
	unsigned int round;
	/* How long the second action comes after the first; before it, if negative. */
	int64_t lag;
	unsigned int early, late;
	DAT_CR_HANDLE request;
	struct node target;
	DAT_RETURN result;
};

bool next_round(unsigned int *round)
{
	test_context("round %u", ++*round);
	return *round <= env_number("ROUNDS", 50);
}

void jitter(uint64_t limit)
{
	usleep(random_below(limit));
}

/* An IA with nothing but an EVD for requests, which is cheap to open in every round. */
static void open_bare(struct node *node)
{
	*node = (struct node){};
	EXPECT_OK(dat_ia_open((DAT_NAME_PTR)env_string("IA"), 1, &node->async_evd, &node->ia));
	node->cr_evd = make_evd(node, 8, DAT_EVD_CR_FLAG);
}

static void race_start(struct race *race)
{
	*race = (struct race){};
	race->qualifier = pair_listen(&race->pair);
	race->pair.client_ep = make_small_ep(&race->pair.client);
	race->pair.server_ep = make_small_ep(&race->pair.server);
}

static int64_t stride(const struct race *race)
{
	return llabs(race->lag) / 4 + 50 * slowdown();
}

static int64_t jittered_lag(const struct race *race)
{
	return race->lag + random_below(2 * stride(race)) - stride(race);
}

/* Records whether the second action came too early for the first to succeed. */
static void score(struct race *race, bool early)
{
	int64_t limit = 100 * MS * slowdown();

	race->lag += early ? stride(race) : -stride(race);
	race->lag = MAX(MIN(race->lag, limit), -limit);
	race->early += early;
	race->late += !early;
}

static void race_finish(struct race *race, const char *early, const char *late)
{
	EXPECT_NO_EVENT(race->pair.client.conn_evd);
	EXPECT(is_empty(race->pair.server.conn_evd));
	printf("%u %s, %u %s\n", race->early, early, race->late, late);
	/* Otherwise there was no race. */
	if (race->round > 50)
		EXPECT(race->early && race->late);
	node_close(&race->pair.client);
	node_close(&race->pair.server);
	EXPECT_SOON(!count_ids(race->qualifier));
}

static void sleep_for(int64_t time)
{
	if (time > 0)
		usleep(time);
}

struct runner {
	struct race *race;
	void (*action)(struct race *race);
	int64_t delay;
	pthread_barrier_t *gate;
};

static void *run(void *arg)
{
	struct runner *runner = arg;

	pthread_barrier_wait(runner->gate);
	sleep_for(runner->delay);
	runner->action(runner->race);
	return NULL;
}

static void run_both(struct race *race, void (*first)(struct race *race),
		     void (*second)(struct race *race))
{
	int64_t lag = jittered_lag(race);
	pthread_barrier_t gate;
	struct runner runners[] = { { race, first, -lag, &gate }, { race, second, lag, &gate } };
	pthread_t thread;

	pthread_barrier_init(&gate, NULL, 2);
	EXPECT_EQ(pthread_create(&thread, NULL, run, &runners[1]), 0);
	run(&runners[0]);
	pthread_join(thread, NULL);
	pthread_barrier_destroy(&gate);
}

/* Takes the events of an attempt that is doomed, and says whether it was established first. */
static bool expect_history(const struct node *node, DAT_EP_HANDLE ep, unsigned int failures)
{
	DAT_EVENT event = EXPECT_ANY_OF(node->conn_evd, ep, ONE_OF(ESTABLISHED) | failures);

	if (event.event_number != ESTABLISHED)
		return false;
	EXPECT_ANY_OF(node->conn_evd, ep, ENDED);
	return true;
}

static bool client_history(struct race *race, unsigned int failures)
{
	return expect_history(&race->pair.client, race->pair.client_ep, failures);
}

static bool server_history(struct race *race, unsigned int failures)
{
	return expect_history(&race->pair.server, race->pair.server_ep, failures);
}

static void accept_request(struct race *race)
{
	EXPECT_OK(dat_cr_accept(race->request, race->pair.server_ep, 0, NULL));
}

static void disconnect(DAT_EP_HANDLE ep)
{
	EXPECT_OK(dat_ep_disconnect(ep, random_below(2) ? GRACEFUL : ABRUPT));
}

static void disconnect_client(struct race *race)
{
	disconnect(race->pair.client_ep);
}

/*
 * Starts a connect whose timer fires at the time returned, which is soon after
 * its request has been taken. A connect that is too slow for that is made again.
 */
static uint64_t request_with_timer(struct race *race)
{
	static DAT_TIMEOUT timeout = 10 * MS;
	struct pair *pair = &race->pair;
	DAT_EVENT event;
	uint64_t expiry;
	DAT_COUNT more;

	for (;; timeout += timeout / 2) {
		expiry = now_us() + timeout;
		EXPECT_OK(connect_with(pair->client_ep, pair->server.address, race->qualifier,
				       timeout, 0, NULL));
		if (dat_evd_wait(pair->server.cr_evd, timeout, 1, &event, &more) == DAT_SUCCESS)
			break;
		EXPECT_OUTCOME(pair->client.conn_evd, pair->client_ep, TIMED_OUT);
		EXPECT_OK(dat_ep_reset(pair->client_ep));
		/* Its request may yet arrive, and must not be taken for the next one's. */
		node_close(&pair->server);
		node_open(&pair->server);
		pair->server_ep = make_small_ep(&pair->server);
		listen_any(&pair->server, &race->qualifier);
	}
	race->request = event.event_data.cr_arrival_event_data.cr_handle;
	if ((int64_t)(expiry - now_us()) < race->lag)
		timeout += timeout / 4;
	else
		timeout -= timeout / 32;
	return expiry;
}

/* Here the timer is the second action. */
static void approach_expiry(struct race *race)
{
	uint64_t expiry = request_with_timer(race);

	sleep_for(expiry - jittered_lag(race) - now_us());
}

RACE(timer_against_accept)
{
	struct pair *pair;
	struct race race;
	DAT_EVENT event;

	race_start(&race);
	pair = &race.pair;
	while (next_round(&race.round)) {
		approach_expiry(&race);
		accept_request(&race);
		event = EXPECT_ANY_OF(pair->client.conn_evd, pair->client_ep,
				      ONE_OF(ESTABLISHED) | ONE_OF(TIMED_OUT));
		score(&race, event.event_number == TIMED_OUT);
		if (event.event_number == TIMED_OUT) {
			expect_failed_accept(pair->server.conn_evd, pair->server_ep);
		} else {
			/* A timer that has lost does the connection no harm. */
			EXPECT_OUTCOME(pair->server.conn_evd, pair->server_ep, ESTABLISHED);
			pair_exchange(pair);
			disconnect_client(&race);
			EXPECT_OUTCOME(pair->client.conn_evd, pair->client_ep, DISCONNECTED);
			EXPECT_OUTCOME(pair->server.conn_evd, pair->server_ep, DISCONNECTED);
		}
		pair_reset(pair);
	}
	race_finish(&race, "timed out", "established");
}

/* ib_cm would drop a REJ that overtook its REQ, and the accept would wait for peer_timeout. */
RACE(withdrawal_against_arrival)
{
	struct pair *pair;
	struct race race;
	DAT_EVENT event;
	DAT_COUNT more;

	if (IWARP)
		SKIP("iWARP has no such step");
	race_start(&race);
	pair = &race.pair;
	while (next_round(&race.round)) {
		bool sent = false;

		start_connect(pair->client_ep, pair->server.address, race.qualifier);
		sleep_for(jittered_lag(&race));
		disconnect_client(&race);
		EXPECT_OUTCOME(pair->client.conn_evd, pair->client_ep, DISCONNECTED);
		while (!dat_evd_wait(pair->server.cr_evd, 10 * MS, 1, &event, &more)) {
			race.request = event.event_data.cr_arrival_event_data.cr_handle;
			accept_request(&race);
			EXPECT_OUTCOME(pair->server.conn_evd, pair->server_ep, ACCEPT_FAILED);
			EXPECT_OK(dat_ep_reset(pair->server_ep));
			sent = true;
		}
		score(&race, !sent);
		pair_reset(pair);
	}
	race_finish(&race, "withdrawn before the REQ", "after it");
}

RACE(timer_against_disconnect)
{
	struct race race;
	DAT_EVENT event;

	race_start(&race);
	while (next_round(&race.round)) {
		approach_expiry(&race);
		disconnect_client(&race);
		event = EXPECT_ANY_OF(race.pair.client.conn_evd, race.pair.client_ep,
				      ONE_OF(DISCONNECTED) | ONE_OF(TIMED_OUT));
		score(&race, event.event_number == TIMED_OUT);
		EXPECT_OK(dat_cr_reject(race.request, 0, NULL));
		pair_reset(&race.pair);
	}
	race_finish(&race, "timed out", "disconnected");
}

RACE(disconnect_against_establishment)
{
	struct race race;

	race_start(&race);
	while (next_round(&race.round)) {
		race.request = pair_request(&race.pair, race.qualifier);
		run_both(&race, accept_request, disconnect_client);
		score(&race, !client_history(&race, ONE_OF(DISCONNECTED)));
		server_history(&race, ONE_OF(ACCEPT_FAILED));
		pair_reset(&race.pair);
	}
	race_finish(&race, "given up", "established");
}

RACE(disconnect_against_confirmation)
{
	struct race race;
	bool established;

	race_start(&race);
	while (next_round(&race.round)) {
		race.request = pair_request(&race.pair, race.qualifier);
		accept_request(&race);
		sleep_for(jittered_lag(&race));
		disconnect(race.pair.server_ep);
		established = server_history(&race, ONE_OF(DISCONNECTED));
		client_history(&race, ONE_OF(NON_PEER_REJECTED));
		score(&race, !established);
		pair_reset(&race.pair);
	}
	/* The accept may well be complete before its call returns. */
	race.round = 0;
	race_finish(&race, "given up", "established");
}

static void write_until_ended(struct race *race)
{
	struct pair *pair = &race->pair;
	DAT_EVENT event;

	do {
		EXPECT_OK(post_write(pair->client_ep, local_segment(&pair->client.buffer, 0, KIB),
				     remote_segment(&pair->server.buffer, 0, KIB), 1));
		event = EXPECT_EVENT(pair->client.request_evd, DAT_DTO_COMPLETION_EVENT);
	} while (event.event_data.dto_completion_event_data.status == DAT_DTO_SUCCESS);
}

static void cut_off_client(struct race *race)
{
	jitter(2 * MS * slowdown());
	EXPECT_OK(dat_ep_disconnect(race->pair.server_ep, ABRUPT));
	memset(race->pair.server.buffer.data, 0, KIB);
}

/* Nothing lands once an abrupt disconnect has returned. */
RACE(disconnect_against_traffic)
{
	struct pair *pair;
	struct race race;

	race_start(&race);
	pair = &race.pair;
	while (next_round(&race.round)) {
		pair_accept(pair, pair_request(pair, race.qualifier));
		run_both(&race, write_until_ended, cut_off_client);
		EXPECT_OUTCOME(pair->server.conn_evd, pair->server_ep, DISCONNECTED);
		EXPECT_ANY_OF(pair->client.conn_evd, pair->client_ep, ENDED);
		EXPECT_BYTES(pair->server.buffer.data, KIB, 0);
		pair_reset(pair);
	}
}

static void free_client(struct race *race)
{
	EXPECT_OK(dat_ep_free(race->pair.client_ep));
}

RACE(accept_against_withdrawal)
{
	struct race race;
	bool established;

	race_start(&race);
	while (next_round(&race.round)) {
		race.request = pair_request(&race.pair, race.qualifier);
		run_both(&race, accept_request, free_client);
		established = server_history(&race, ONE_OF(ACCEPT_FAILED));
		/* On iWARP the server cannot tell, so the client's last event has to. */
		if (IWARP)
			established = !is_empty(race.pair.client.conn_evd);
		else
			is_empty(race.pair.client.conn_evd);
		score(&race, !established);
		race.pair.client_ep = make_small_ep(&race.pair.client);
		pair_reset(&race.pair);
	}
	race_finish(&race, "withdrawn", "established");
}

static void connect_client(struct race *race)
{
	start_connect(race->pair.client_ep, race->pair.server.address, race->qualifier);
}

static void free_psp(struct race *race)
{
	EXPECT_OK(dat_psp_free(race->pair.psp));
}

/*
 * iw_cm drops, unanswered, a request that it has queued for a listener that is then destroyed.
 * ib_cm refuses it with the very REJ that a consumer of OFA's 1.2 provider sends.
 */
static void expect_refusal(struct race *race)
{
	uint64_t deadline = now_us() + quiet_us();
	unsigned int set = ONE_OF(NON_PEER_REJECTED);
	DAT_EP_HANDLE ep = race->pair.client_ep;

	if (IWARP) {
		EXPECT_SOON(state_of(ep) == DAT_EP_STATE_DISCONNECTED || now_us() > deadline);
		disconnect(ep);
		set |= ONE_OF(DISCONNECTED);
	} else {
		set |= ONE_OF(PEER_REJECTED);
	}
	EXPECT_ANY_OF(race->pair.client.conn_evd, ep, set);
}

RACE(sp_free_against_arrival)
{
	struct pair *pair;
	struct race race;
	DAT_EVENT event;
	bool announced;

	race_start(&race);
	pair = &race.pair;
	while (next_round(&race.round)) {
		run_both(&race, connect_client, free_psp);
		/* Nothing is announced once the free has returned. */
		announced = dat_evd_dequeue(pair->server.cr_evd, &event) == DAT_SUCCESS;
		if (announced) {
			pair_accept(pair, event.event_data.cr_arrival_event_data.cr_handle);
			disconnect_client(&race);
			EXPECT_OUTCOME(pair->client.conn_evd, pair->client_ep, DISCONNECTED);
			EXPECT_OUTCOME(pair->server.conn_evd, pair->server_ep, DISCONNECTED);
		} else {
			expect_refusal(&race);
		}
		EXPECT(is_empty(pair->server.cr_evd));
		score(&race, !announced);
		pair_reset(pair);
		pair->psp = listen_any(&pair->server, &race.qualifier);
	}
	race_finish(&race, "refused", "announced");
}

static void hand_off(struct race *race)
{
	race->result = dat_cr_handoff(race->request, race->qualifier + 1);
}

static void close_target(struct race *race)
{
	EXPECT_OK(dat_ia_close(race->target.ia, ABRUPT));
}

RACE(handoff_against_close)
{
	struct pair *pair;
	struct race race;
	DAT_PSP_HANDLE psp;

	race_start(&race);
	pair = &race.pair;
	while (next_round(&race.round)) {
		open_bare(&race.target);
		EXPECT_OK(dat_psp_create(race.target.ia, race.qualifier + 1, race.target.cr_evd,
					 DAT_PSP_CONSUMER_FLAG, &psp));
		race.request = pair_request(pair, race.qualifier);
		run_both(&race, hand_off, close_target);
		if (race.result == DAT_SUCCESS) {
			EXPECT_OUTCOME(pair->client.conn_evd, pair->client_ep, NON_PEER_REJECTED);
		} else {
			EXPECT_RET(race.result, DAT_INVALID_PARAMETER);
			EXPECT_OK(dat_cr_reject(race.request, 0, NULL));
			EXPECT_OUTCOME(pair->client.conn_evd, pair->client_ep, PEER_REJECTED);
		}
		score(&race, race.result != DAT_SUCCESS);
		pair_reset(pair);
	}
	race_finish(&race, "kept", "handed off");
}
