// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * The rules that every command follows. Each case spoils a valid call in some
 * ways, and then makes the call unspoilt: it must still succeed.
 */
#include <sys/mman.h>

#include "commands.h"

#define TAIL	24
#define MARK	0x5a5a5a5a

typedef void spoiler(const struct command *command, struct call *call, const struct field *field);

static bool has_field(const struct command *command, unsigned int kinds)
{
	for (const struct field *field = command->fields; field->kind; field++)
		if (kinds & 1 << field->kind)
			return true;
	return false;
}

static void begin_call(const struct command *command, struct call *call)
{
	test_context("%s", command->name);
	memset(call, 0, sizeof(*call));
	call->fd = raw_open_ia();
	call->evd = raw_make_evd(call->fd, RAW_EVD_LENGTH, -1);
	command->prepare(call);
}

static void end_call(const struct command *command, struct call *call, void *args)
{
	test_context("%s, valid", command->name);
	EXPECT_SYS(ioctl(call->fd, command->number, args));
	EXPECT_NO_KERNEL_DATA(args, command->size);
}

/* @kinds is a set of bits, one for each &enum field_kind. */
static void spoil_fields(unsigned int kinds, spoiler *spoil)
{
	struct call call;

	become_nobody();
	for (const struct command **command = commands; *command; command++) {
		if (!has_field(*command, kinds))
			continue;
		begin_call(*command, &call);
		for (const struct field *field = (*command)->fields; field->kind; field++)
			if (kinds & 1 << field->kind)
				spoil(*command, &call, field);
		end_call(*command, &call, call.args);
	}
}

/* @spoil returns where it has put the valid call. */
static void spoil_commands(void *(*spoil)(const struct command *command, struct call *call))
{
	struct call call;

	become_nobody();
	for (const struct command **command = commands; *command; command++) {
		begin_call(*command, &call);
		end_call(*command, &call, spoil(*command, &call));
	}
}

static uint64_t field_value(const struct call *call, const struct field *field)
{
	uint64_t value = 0;

	memcpy(&value, call->args + field->offset, field->size);
	return value;
}

static void expect_value_refused(const struct command *command, const struct call *call,
				 const struct field *field, uint64_t value, int error)
{
	uint8_t args[MAX_ARGS];

	test_context("%s, %s = %#llx", command->name, field->name, (unsigned long long)value);
	memcpy(args, call->args, sizeof(args));
	memcpy(args + field->offset, &value, field->size);
	EXPECT_REFUSED(call->fd, command->number, args, error);
}

static void *copy_call(void *to, const struct call *call, size_t length, uint32_t size)
{
	memcpy(to, call->args, length);
	memcpy(to, &size, sizeof(size));
	return to;
}

/* The valid call ends at the fence, so nothing past its size is read or written. */
static void *spoil_short(const struct command *command, struct call *call)
{
	const uint32_t sizes[] = { 0, 1, 4, command->size - 4, command->size - 1 };
	uint8_t *args = fenced_page() + getpagesize() - command->size;

	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++) {
		test_context("%s, size %u", command->name, sizes[i]);
		EXPECT_REFUSED(call->fd, command->number,
			       copy_call(args, call, command->size, sizes[i]), EINVAL);
	}
	return copy_call(args, call, command->size, command->size);
}

TEST(short_and_exact_structures)
{
	spoil_commands(spoil_short);
}

/* The valid call's zero tail is on a read-only page, so none of it is written. */
static void *spoil_long(const struct command *command, struct call *call)
{
	size_t page = getpagesize();
	uint8_t *tail = map_memory(2 * page) + page, *args = tail - command->size;

	copy_call(args, call, command->size, command->size + TAIL);
	for (size_t at = 0; at < TAIL; at += TAIL - 1) {
		test_context("%s, byte %zu of the tail", command->name, at);
		tail[at] = 1;
		EXPECT_REFUSED(call->fd, command->number, args, E2BIG);
		copy_call(args, call, command->size, UINT32_MAX);
		EXPECT_REFUSED(call->fd, command->number, args, E2BIG);
		copy_call(args, call, command->size, command->size + TAIL);
		tail[at] = 0;
	}
	EXPECT_SYS(mprotect(tail, page, PROT_NONE));
	EXPECT_REFUSED(call->fd, command->number, args, EFAULT);
	EXPECT_SYS(mprotect(tail, page, PROT_READ));
	return args;
}

TEST(oversized_structures)
{
	spoil_commands(spoil_long);
}

static void *spoil_place(const struct command *command, struct call *call)
{
	size_t size = getpagesize();
	uint8_t *page = fenced_page();

	EXPECT_REFUSED(call->fd, command->number, NULL, EFAULT);
	EXPECT_REFUSED(call->fd, command->number, (void *)-size, EFAULT);
	EXPECT_REFUSED(call->fd, command->number, page + size, EFAULT);
	test_context("%s, cut short by a fence", command->name);
	EXPECT_REFUSED(call->fd, command->number,
		       copy_call(page + size - command->size + 4, call, command->size - 4,
				 command->size), EFAULT);
	test_context("%s, read-only", command->name);
	copy_call(page, call, command->size, command->size);
	EXPECT_SYS(mprotect(page, size, PROT_READ));
	if (!(command->traits & HAS_OUTPUT))
		return page;
	EXPECT_REFUSED(call->fd, command->number, page, EFAULT);
	return call->args;
}

TEST(structures_in_bad_memory)
{
	spoil_commands(spoil_place);
}

static void spoil_bits(const struct command *command, struct call *call, const struct field *field)
{
	for (uint64_t bit = 1; bit < 1ULL << 8 * field->size; bit <<= 1)
		if (!(field->detail & bit))
			expect_value_refused(command, call, field, field_value(call, field) | bit,
					     EINVAL);
}

TEST(reserved_fields)
{
	spoil_fields(1 << FIELD_RESERVED, spoil_bits);
}

TEST(unknown_flags)
{
	spoil_fields(1 << FIELD_FLAGS, spoil_bits);
}

static void spoil_handle(const struct command *command, struct call *call,
			 const struct field *field)
{
	uint32_t handle;

	if (field->kind == FIELD_HANDLE)
		expect_value_refused(command, call, field, 0, ENOENT);
	expect_value_refused(command, call, field, UINT32_MAX, ENOENT);
	expect_value_refused(command, call, field, field_value(call, field) ^ 1U << 31, ENOENT);
	for (int type = DAPLT_TYPE_EVD; type <= DAPLT_TYPE_SP; type++) {
		handle = make_object(&call->evd, type);
		if (type != field->detail)
			expect_value_refused(command, call, field, handle, ENOENT);
		EXPECT_SYS(raw_free(call->fd, handle, type));
		if (type != field->detail)
			continue;
		/* A successor must not answer to the freed handle. */
		make_object(&call->evd, type);
		expect_value_refused(command, call, field, handle, ENOENT);
	}
}

TEST(wrong_and_freed_handles)
{
	spoil_fields(1 << FIELD_HANDLE | 1 << FIELD_OPTIONAL, spoil_handle);
}

static void spoil_request(const struct command *command, struct call *call,
			  const struct field *field)
{
	uint64_t cookie = field_value(call, field);

	for (uint64_t bit = 1; bit; bit <<= 1)
		if (cookie != bit)
			expect_value_refused(command, call, field, cookie ^ bit, ENOENT);
}

TEST(every_bit_of_a_request_counts)
{
	spoil_fields(1 << FIELD_REQUEST, spoil_request);
}

static void spoil_pointer(const struct command *command, struct call *call,
			  const struct field *field)
{
	uintptr_t fence = (uintptr_t)fenced_page() + getpagesize();

	expect_value_refused(command, call, field, 8, EFAULT);
	expect_value_refused(command, call, field, fence, EFAULT);
	expect_value_refused(command, call, field, fence - 4, EFAULT);
	expect_value_refused(command, call, field, 0xffffffff81000000, EFAULT);
	expect_value_refused(command, call, field, field_value(call, field) | 1ULL << 63, EFAULT);
}

TEST(bad_pointers)
{
	spoil_fields(1 << FIELD_POINTER, spoil_pointer);
}

static void *spoil_file(const struct command *command, struct call *call)
{
	int unbound = EXPECT_SYS(raw_open_device()), closed = raw_open_ia();

	EXPECT_SYS(ioctl(closed, DAPLT_IA_CLOSE, &ARGS(ia_close)));
	if (command->number == DAPLT_IA_OPEN) {
		EXPECT_REFUSED(call->evd.fd, command->number, call->args, EBADFD);
		EXPECT_REFUSED(closed, command->number, call->args, EBADFD);
	} else if (command->traits & NEEDS_NO_IA) {
		call->fd = unbound;
	} else {
		EXPECT_REFUSED(unbound, command->number, call->args, EBADFD);
		if (!(command->traits & OUTLASTS_IA))
			EXPECT_REFUSED(closed, command->number, call->args, EBADFD);
	}
	return call->args;
}

TEST(unbound_and_closed_files)
{
	spoil_commands(spoil_file);
}

struct child_call {
	unsigned long number;
	struct call *call;
};

static void call_from_child(void *arg)
{
	const struct child_call *child = arg;

	EXPECT_ERRNO(ioctl(child->call->fd, child->number, child->call->args), EPERM);
}

static void *spoil_caller(const struct command *command, struct call *call)
{
	join(spawn(call_from_child, &(struct child_call){ command->number, call }));
	return call->args;
}

TEST(calls_from_another_address_space)
{
	spoil_commands(spoil_caller);
}

TEST(cause_is_left_alone)
{
	struct call call;
	uint32_t *cause = (uint32_t *)call.args + 1;

	become_nobody();
	for (const struct command **command = commands; *command; command++) {
		if ((*command)->number == DAPLT_INFO)
			continue;
		begin_call(*command, &call);
		*cause = MARK;
		end_call(*command, &call, call.args);
		EXPECT_EQ(*cause, MARK);
	}
	call.fd = raw_open_ia();
	SET(&call, ep_query, .cause = MARK);
	EXPECT_REFUSED(call.fd, DAPLT_EP_QUERY, call.args, ENOENT);
	EXPECT_EQ(*cause, MARK);
}

TEST(unknown_commands)
{
	uint32_t args[MAX_ARGS / 4] = { MAX_ARGS };
	int fd = raw_open_ia();

	for (unsigned int number = 0; number < 256; number++) {
		test_context("number %u", number);
		if (number < DAPLT_IOCTL_BASE || number >= DAPLT_IOCTL_BASE + COMMAND_COUNT)
			EXPECT_REFUSED(fd, _IO(DAPLT_IOCTL_TYPE, number), args, ENOTTY);
	}
	EXPECT_REFUSED(fd, _IO(DAPLT_IOCTL_TYPE + 1, DAPLT_IOCTL_BASE), args, ENOTTY);
	EXPECT_REFUSED(fd, _IOWR(DAPLT_IOCTL_TYPE, DAPLT_IOCTL_BASE, struct daplt_info), args,
		       ENOTTY);
}
