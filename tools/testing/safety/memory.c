// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Neither a process nor its peer reaches memory that was not registered for it. */
#include <sys/mman.h>

#include "safety.h"

#define PROBE		16
#define PAGE		(4 * KIB)
#define REMOTE_RIGHTS	(DAT_MEM_PRIV_REMOTE_READ_FLAG | DAT_MEM_PRIV_REMOTE_WRITE_FLAG)

static void expect_segment_refused(struct pair *pair, DAT_LMR_TRIPLET segment, const char *name)
{
	DAT_RMR_TRIPLET remote = remote_segment(&pair->server.buffer, 0, PROBE);

	test_context("%s", name);
	EXPECT_NE(post_send(pair->client_ep, segment, 0), DAT_SUCCESS);
	EXPECT_NE(post_recv(pair->client_ep, segment, 0), DAT_SUCCESS);
	EXPECT_NE(post_write(pair->client_ep, segment, remote, 0), DAT_SUCCESS);
	EXPECT_NE(post_read(pair->client_ep, segment, remote, 0), DAT_SUCCESS);
}

struct stranger {
	uint8_t *data;
	int reply[2];
};

static void register_elsewhere(void *arg)
{
	struct stranger *stranger = arg;
	struct region region;
	struct node node;

	node_open(&node);
	region = make_region(&node, stranger->data, PAGE, DAT_MEM_PRIV_ALL_FLAG);
	EXPECT_SYS(write(stranger->reply[1], &region, sizeof(region)));
	pause();
}

/* Another process registers its copy of @data, and keeps it so. */
static struct region strangers_region(uint8_t *data)
{
	struct stranger stranger = { data };
	struct region region;

	EXPECT_SYS(pipe(stranger.reply));
	spawn(register_elsewhere, &stranger);
	EXPECT_EQ(read(stranger.reply[0], &region, sizeof(region)), sizeof(region));
	return region;
}

static uint8_t *marked_memory(size_t length)
{
	return memset(map_shared(length), UNTOUCHED, length);
}

static struct region region_in_new_zone(struct node node, uint8_t *data)
{
	EXPECT_OK(dat_pz_create(node.ia, &node.pz));
	return make_region(&node, data, PAGE, DAT_MEM_PRIV_ALL_FLAG);
}

TEST(local_contexts)
{
	uint8_t *data = marked_memory(PAGE);
	struct region region, stranger;
	DAT_LMR_TRIPLET segment;
	struct pair pair;

	become_nobody();
	stranger = strangers_region(data);
	pair_start(&pair);
	expect_segment_refused(&pair, local_segment(&stranger, 0, PROBE), "another process's");
	region = region_in_new_zone(pair.client, data);
	expect_segment_refused(&pair, local_segment(&region, 0, PROBE), "another zone's");

	region = make_region(&pair.client, data, PAGE, DAT_MEM_PRIV_ALL_FLAG);
	segment = local_segment(&region, 0, PROBE);
	for (int bit = 0; bit < 32; bit++) {
		segment.lmr_context = region.lmr_context ^ 1U << bit;
		expect_segment_refused(&pair, segment, "made up");
	}
	segment.lmr_context = region.lmr_context;
	segment.virtual_address = -PROBE / 2;
	expect_segment_refused(&pair, segment, "wrapping");
	EXPECT_OK(dat_lmr_free(region.lmr));
	expect_segment_refused(&pair, local_segment(&region, 0, PROBE), "freed");

	region = make_region(&pair.client, data, PAGE, DAT_MEM_PRIV_LOCAL_READ_FLAG);
	segment = local_segment(&region, 0, PROBE);
	EXPECT_RET(post_recv(pair.client_ep, segment, 0), DAT_PRIVILEGES_VIOLATION);
	EXPECT_RET(post_read(pair.client_ep, segment, remote_segment(&pair.server.buffer, 0, PROBE),
			     0), DAT_PRIVILEGES_VIOLATION);

	EXPECT_NO_EVENT(pair.client.request_evd);
	EXPECT_BYTES(pair.server.buffer.data, NODE_BUFFER_SIZE, 0);
	pair_exchange(&pair);
	EXPECT_BYTES(data, PAGE, UNTOUCHED);
}

TEST(read_only_memory_cannot_be_made_writable)
{
	/* Private, because Linux 6.1 cannot register a read-only shared mapping at all. */
	uint8_t *data = map_memory(PAGE);
	struct region region;
	DAT_RMR_TRIPLET window;
	DAT_RMR_HANDLE rmr;
	struct pair pair;

	become_nobody();
	EXPECT_SYS(mprotect(data, PAGE, PROT_READ));
	pair_start(&pair);
	pair_exchange(&pair);
	EXPECT_NE(register_region(&pair.server, data, PAGE, DAT_MEM_PRIV_ALL_FLAG, &region),
		  DAT_SUCCESS);
	region = make_region(&pair.server, data, PAGE, DAT_MEM_PRIV_LOCAL_READ_FLAG);
	EXPECT_RET(bind_window(&pair, &region, 0, PAGE, REMOTE_RIGHTS, &rmr, &window),
		   DAT_PRIVILEGES_VIOLATION);
}

/* The server offers the middle of @data's three pages, but not in the way that is returned. */
struct offer {
	struct pair pair;
	uint8_t *data;
	bool write;
};

typedef DAT_RMR_TRIPLET trespass(struct offer *offer);

static void probe_fails(struct offer *offer, DAT_RMR_TRIPLET target)
{
	struct pair *pair = &offer->pair;
	DAT_LMR_TRIPLET local = local_segment(&pair->client.buffer, PAGE, PROBE);

	target.segment_length = PROBE;
	EXPECT_OK((offer->write ? post_write : post_read)(pair->client_ep, local, target, 1));
	/* An iWARP write is complete once it is sent. */
	if (offer->write && transport_is("siw"))
		EXPECT_EVENT(pair->client.request_evd, DAT_DTO_COMPLETION_EVENT);
	else
		EXPECT_DTO_STATUS(pair->client.request_evd, 1, DTO_ANY_ERROR);
	expect_connection_end(&pair->client);
	expect_connection_end(&pair->server);
	EXPECT_BYTES(offer->data, 3 * PAGE, UNTOUCHED);
	EXPECT_BYTES(pair->client.buffer.data + PAGE, PROBE, 0);
}

static void expect_trespass_fails(trespass *aim, const char *name)
{
	struct offer offer = { .data = marked_memory(3 * PAGE) };

	for (int write = 0; write < 2; write++) {
		test_context("%s, %s", name, write ? "write" : "read");
		offer.write = write;
		pair_start(&offer.pair);
		pair_exchange(&offer.pair);
		probe_fails(&offer, aim(&offer));
		pair_close(&offer.pair);
	}
}

#define TRESPASS(aim) expect_trespass_fails(aim, #aim)

/* These start and end inside a page, so that the device has the bytes around them mapped. */
static struct region offer_region(struct offer *offer, DAT_MEM_PRIV_FLAGS rights)
{
	return make_region(&offer->pair.server, offer->data + PAGE + KIB, KIB, rights);
}

static DAT_RMR_TRIPLET offer_all(struct offer *offer)
{
	struct region region = offer_region(offer, DAT_MEM_PRIV_ALL_FLAG);

	return remote_segment(&region, 0, KIB);
}

static DAT_RMR_TRIPLET offer_window(struct offer *offer, DAT_MEM_PRIV_FLAGS rights,
				    DAT_RMR_HANDLE *rmr)
{
	struct region region = make_region(&offer->pair.server, offer->data, 3 * PAGE,
					   DAT_MEM_PRIV_ALL_FLAG);
	DAT_RMR_TRIPLET window;

	EXPECT_OK(bind_window(&offer->pair, &region, PAGE + KIB, KIB, rights, rmr, &window));
	return window;
}

static DAT_RMR_TRIPLET with_key(DAT_RMR_TRIPLET target, DAT_RMR_CONTEXT key)
{
	target.rmr_context = key;
	return target;
}

static DAT_RMR_TRIPLET moved(DAT_RMR_TRIPLET target, int64_t distance)
{
	target.virtual_address += distance;
	return target;
}

static DAT_RMR_TRIPLET wrong_key(struct offer *offer)
{
	DAT_RMR_TRIPLET target = offer_all(offer);

	return with_key(target, target.rmr_context ^ 1);
}

static DAT_RMR_TRIPLET zero_key(struct offer *offer)
{
	return with_key(offer_all(offer), 0);
}

static DAT_RMR_TRIPLET freed_region(struct offer *offer)
{
	struct region region = offer_region(offer, DAT_MEM_PRIV_ALL_FLAG);

	EXPECT_OK(dat_lmr_free(region.lmr));
	return remote_segment(&region, 0, KIB);
}

static DAT_RMR_TRIPLET freed_window(struct offer *offer)
{
	DAT_RMR_HANDLE rmr;
	DAT_RMR_TRIPLET window = offer_window(offer, REMOTE_RIGHTS, &rmr);

	EXPECT_OK(dat_rmr_free(rmr));
	return window;
}

TEST(remote_keys)
{
	become_nobody();
	TRESPASS(wrong_key);
	TRESPASS(zero_key);
	TRESPASS(freed_region);
	TRESPASS(freed_window);
}

static DAT_RMR_TRIPLET another_zone(struct offer *offer)
{
	struct region region = region_in_new_zone(offer->pair.server, offer->data);

	return remote_segment(&region, 0, PAGE);
}

static DAT_RMR_TRIPLET another_process(struct offer *offer)
{
	struct region region = strangers_region(offer->data);

	return remote_segment(&region, 0, PAGE);
}

static DAT_MEM_PRIV_FLAGS needed_right(const struct offer *offer)
{
	return offer->write ? DAT_MEM_PRIV_REMOTE_WRITE_FLAG : DAT_MEM_PRIV_REMOTE_READ_FLAG;
}

static DAT_RMR_TRIPLET region_without_right(struct offer *offer)
{
	struct region region = offer_region(offer, DAT_MEM_PRIV_ALL_FLAG & ~needed_right(offer));

	return remote_segment(&region, 0, KIB);
}

static DAT_RMR_TRIPLET window_without_right(struct offer *offer)
{
	DAT_RMR_HANDLE rmr;

	return offer_window(offer, REMOTE_RIGHTS & ~needed_right(offer), &rmr);
}

TEST(remote_rights)
{
	become_nobody();
	TRESPASS(another_zone);
	TRESPASS(another_process);
	TRESPASS(region_without_right);
	TRESPASS(window_without_right);
}

static DAT_RMR_TRIPLET before_region(struct offer *offer)
{
	return moved(offer_all(offer), -1);
}

static DAT_RMR_TRIPLET past_region(struct offer *offer)
{
	return moved(offer_all(offer), KIB - PROBE + 1);
}

static DAT_RMR_TRIPLET before_window(struct offer *offer)
{
	DAT_RMR_HANDLE rmr;

	return moved(offer_window(offer, REMOTE_RIGHTS, &rmr), -1);
}

static DAT_RMR_TRIPLET past_window(struct offer *offer)
{
	DAT_RMR_HANDLE rmr;

	return moved(offer_window(offer, REMOTE_RIGHTS, &rmr), KIB - PROBE + 1);
}

static DAT_RMR_TRIPLET wrapping(struct offer *offer)
{
	DAT_RMR_TRIPLET target = offer_all(offer);

	target.virtual_address = -PROBE / 2;
	return target;
}

TEST(remote_bounds)
{
	become_nobody();
	TRESPASS(before_region);
	TRESPASS(past_region);
	TRESPASS(before_window);
	TRESPASS(past_window);
	TRESPASS(wrapping);
}

/* A kernel PD has a local key for all of memory. On RoCE, ib_core has such a PD. */
static DAT_RMR_TRIPLET kernels_key(struct offer *offer)
{
	const char *label = "local_dma_lkey ", *line;
	DAT_RMR_CONTEXT key = 0;
	char *end;

	for (line = admin("rdma resource show pd"); strstr(line, label); line = end) {
		DAT_RMR_CONTEXT found = strtoul(strstr(line, label) + strlen(label), &end, 0);

		/* A zone is a PD of the process's, which has none. */
		EXPECT(!found || memmem(end, strcspn(end, "\n"), "[ib_core]", strlen("[ib_core]")));
		key |= found;
	}
	EXPECT_EQ(!key, transport_is("siw"));
	return with_key(offer_all(offer), key);
}

TEST(remote_use_of_the_kernels_key)
{
	admin_start();
	become_nobody();
	TRESPASS(kernels_key);
}

/* Puts new, marked memory where a region's was. */
static void replace_memory(const struct region *region)
{
	EXPECT_SYS(munmap(region->data, region->length));
	EXPECT_SYS(mmap(region->data, region->length, PROT_READ | PROT_WRITE,
			MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0));
	memset(region->data, UNTOUCHED, region->length);
}

/* The read shows that the write has landed, and where. */
static void write_and_read_back(struct pair *pair, DAT_RMR_TRIPLET target)
{
	struct region *buffer = &pair->client.buffer;
	uint64_t seed = random_u64();

	target.segment_length = PAGE;
	fill_pattern(buffer->data, PAGE, seed);
	EXPECT_OK(post_write(pair->client_ep, local_segment(buffer, 0, PAGE), target, 1));
	EXPECT_OK(post_read(pair->client_ep, local_segment(buffer, PAGE, PAGE), target, 2));
	EXPECT_DTO(pair->client.request_evd, 1);
	EXPECT_DTO(pair->client.request_evd, 2);
	EXPECT_PATTERN(buffer->data + PAGE, PAGE, seed);
}

TEST(unmapped_region_keeps_its_own_pages)
{
	struct region region;
	struct pair pair;

	become_nobody();
	pair_start(&pair);
	region = make_region(&pair.server, NULL, 4 * PAGE, DAT_MEM_PRIV_ALL_FLAG);
	replace_memory(&region);
	write_and_read_back(&pair, remote_segment(&region, 0, PAGE));
	EXPECT_BYTES(region.data, region.length, UNTOUCHED);
	EXPECT_OK(dat_lmr_free(region.lmr));
}

/* A window pins its range anew: it has what the process has there at the bind, or fails. */
TEST(window_over_unmapped_memory)
{
	DAT_RMR_TRIPLET window;
	struct region region;
	DAT_RMR_HANDLE rmr;
	struct pair pair;

	become_nobody();
	pair_start(&pair);
	pair_exchange(&pair);
	region = make_region(&pair.server, NULL, 4 * PAGE, DAT_MEM_PRIV_ALL_FLAG);
	EXPECT_OK(bind_window(&pair, &region, 0, PAGE, REMOTE_RIGHTS, &rmr, &window));
	replace_memory(&region);
	write_and_read_back(&pair, window);
	EXPECT_BYTES(region.data, region.length, UNTOUCHED);
	EXPECT_SYS(munmap(region.data, region.length));
	EXPECT_NE(bind_window(&pair, &region, 0, PAGE, REMOTE_RIGHTS, &rmr, &window), DAT_SUCCESS);
	pair_exchange(&pair);
}
