// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Spoils calls, keeps them to the fuzzer's own address and ports, and judges their results. */
#include <fcntl.h>

#include "fuzz.h"

#define DEEPEST_FAULT	24

union args {
	uint32_t words[128];
	struct daplt_ia_open ia_open;
	struct daplt_ep_connect ep_connect;
	struct daplt_evd_wait evd_wait;
	struct daplt_cno_wait cno_wait;
};

static const int documented[] = {
	ENOTTY, E2BIG, EINVAL, EFAULT, EBADF, EPERM, EACCES, ENOENT, EBUSY, EBADFD, EOPNOTSUPP,
	ENODEV, EPROTO, EAFNOSUPPORT, EADDRNOTAVAIL, EADDRINUSE, ECONNREFUSED, ENOBUFS, EAGAIN,
	ETIMEDOUT, EINTR, ECANCELED, ENOMEM, EMFILE, ENFILE, EDQUOT, EIO,
};

/* Negative on a kernel that injects no faults. */
static __thread int fail_nth = -1;

void begin_thread(uint64_t number)
{
	test_context("thread %llu", (unsigned long long)number);
	fail_nth = open("/proc/thread-self/fail-nth", O_WRONLY);
}

uint32_t mutated_word(const struct adapter *ia, uint32_t word)
{
	static const uint32_t edges[] = { 0, 1, 2, 7, 8, 56, 57, 196, 255, 256, 257, 4095, 4096,
					  32767, 65535, 65536, INT32_MAX, 1U << 31, -8U, -1U };

	switch (random_below(6)) {
	case 0:
		return word ^ 1U << random_below(32);
	case 1:
		return word + random_below(17) - 8;
	case 2:
		return ia->handles[random_below(TYPES)][random_below(POOL)];
	case 3:
		return random_u64();
	default:
		return edges[random_below(ARRAY_SIZE(edges))];
	}
}

static void confine(unsigned long command, union args *args, const void *original)
{
	if (command == DAPLT_IA_OPEN)
		args->ia_open.address = ((const struct daplt_ia_open *)original)->address;
	if (command == DAPLT_EP_CONNECT)
		args->ep_connect.address = ((const struct daplt_ep_connect *)original)->address;
	if (command == DAPLT_EVD_WAIT)
		args->evd_wait.timeout_us %= LONGEST_WAIT_US;
	if (command == DAPLT_CNO_WAIT)
		args->cno_wait.timeout_us %= LONGEST_WAIT_US;
}

static bool judge(unsigned long command, const uint32_t *args, int result, int error)
{
	unsigned int index = command - DAPLT_INFO;

	COUNT(tally->calls[index]);
	if (!result) {
		COUNT(tally->successes[index]);
		return true;
	}
	if (error == ENODEV)
		device_lost = true;
	if (error == EDQUOT && args[1] != DAPLT_CAUSE_MAX_OBJECTS &&
	    args[1] != DAPLT_CAUSE_MAX_ENTRIES)
		FAIL("command %u gave EDQUOT with the cause %u", index, args[1]);
	for (size_t i = 0; result == -1 && i < ARRAY_SIZE(documented); i++)
		if (error == documented[i])
			return false;
	FAIL("command %u returned %d, with the undocumented errno %d", index, result, error);
}

bool call_plain(struct adapter *ia, unsigned long command, void *args)
{
	int result = ioctl(ia->fd, command, args);

	return judge(command, args, result, errno);
}

static bool call_with_fault(struct adapter *ia, unsigned long command, void *args)
{
	int result, error;
	char text[16];

	COUNT(tally->faults);
	sprintf(text, "%d", 1 + (int)random_below(DEEPEST_FAULT));
	EXPECT_SYS(write(fail_nth, text, strlen(text)));
	result = ioctl(ia->fd, command, args);
	error = errno;
	while (write(fail_nth, "0", 1) < 0)
		EXPECT_EQ(errno, EFAULT);
	return judge(command, args, result, error);
}

bool call(struct adapter *ia, unsigned long command, void *args)
{
	uint32_t size = *(uint32_t *)args, *word;
	union args copy = {};
	bool succeeded;

	/* If an allocation fails in its accept, siw frees a queue twice. */
	if (fail_nth >= 0 && one_in(40) && !(ia->iwarp && command == DAPLT_REQUEST_ACCEPT))
		return call_with_fault(ia, command, args);
	if (!one_in(8))
		return call_plain(ia, command, args);
	COUNT(tally->mutated);
	memcpy(&copy, args, size);
	do {
		word = &copy.words[random_below(size / sizeof(*word))];
		*word = mutated_word(ia, *word);
	} while (one_in(3));
	confine(command, &copy, args);
	succeeded = call_plain(ia, command, &copy);
	memcpy(args, &copy, size);
	return succeeded;
}
