// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * A QEMU plugin that counts, exactly, what a one-CPU guest executes between
 * datbench's marks. Each span adds these lines to the file given as out=:
 *
 *	block ADDRESS INSTRUCTIONS TIMES
 *	access LINE ADDRESS CALLER CALLEE WRITTEN	(after MARK_WATCH)
 *	end
 *
 * LINE is a physical cache line that the instruction at ADDRESS used. CALLER is
 * the last block before it that lay outside the core kernel, and CALLEE the one
 * that followed. Stacks and per-CPU variables are left out, since no two CPUs
 * would share them.
 */
#include <err.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "marks.h"
#include "qemu.h"

#define KERNEL_TEXT	0xffffffff80000000
#define MODULE_TEXT	0xffffffffc0000000
#define LINE_SHIFT	6
#define PAGE_SHIFT	12
#define GS_PREFIX	0x65
#define CALL_OPCODE	0xe8

struct block {
	struct block *next;
	uint64_t address;
	uint64_t length;
	uint64_t instructions;
};

struct access {
	uint64_t line, address, caller, callee, written;
};

int qemu_plugin_version = 1;
static uint64_t plugin;
static FILE *out;
static struct block *blocks;
static bool counting, watching;
static uint64_t caller, callee;
/* Trees for tsearch(). The second holds only page numbers, as lines. */
static void *accesses, *stack_pages;

static void *copy(const void *data, size_t size)
{
	void *result = malloc(size);

	if (!result)
		err(1, "counter");
	return memcpy(result, data, size);
}

static int compare(const void *a, const void *b)
{
	return memcmp(a, b, sizeof(struct access));
}

static void remember(void **tree, const struct access *access)
{
	if (!tfind(access, tree, compare))
		tsearch(copy(access, sizeof(*access)), tree, compare);
}

static uint64_t physical(uint32_t info, uint64_t address)
{
	return qemu_plugin_hwaddr_phys_addr(qemu_plugin_get_hwaddr(info, address));
}

static void on_access(unsigned int cpu, uint32_t info, uint64_t address, void *instruction)
{
	if (counting)
		remember(&accesses, &(struct access){ physical(info, address) >> LINE_SHIFT,
			 (uintptr_t)instruction, caller, callee, qemu_plugin_mem_is_store(info) });
}

static void on_call(unsigned int cpu, uint32_t info, uint64_t address, void *instruction)
{
	if (counting)
		remember(&stack_pages, &(struct access){ physical(info, address) >> PAGE_SHIFT });
}

static void on_block(unsigned int cpu, void *data)
{
	uint64_t address = (uintptr_t)data;

	if (address < KERNEL_TEXT || address >= MODULE_TEXT) {
		caller = address;
		callee = 0;
	} else if (!callee) {
		callee = address;
	}
}

static void print_access(void *node)
{
	struct access *access = node, page = { access->line >> (PAGE_SHIFT - LINE_SHIFT) };

	if (!tfind(&page, &stack_pages, compare))
		fprintf(out, "access %lx %lx %lx %lx %lx\n", access->line, access->address,
			access->caller, access->callee, access->written);
	free(access);
}

static void install(uint64_t id);

static void on_mark(unsigned int cpu, void *which)
{
	if (which == (void *)MARK_WATCH) {
		/* Has all code translated again. */
		watching = true;
		qemu_plugin_reset(plugin, install);
		return;
	}
	counting = which == (void *)MARK_START;
	for (struct block *block = blocks; block; block = block->next) {
		if (!counting && block->instructions)
			fprintf(out, "block %lx %lx %lx\n", block->address, block->instructions,
				block->instructions / block->length);
		block->instructions = 0;
	}
	if (counting)
		return;
	tdestroy(accesses, print_access);
	accesses = NULL;
	fputs("end\n", out);
	fflush(out);
}

static void instrument(struct insn *insn)
{
	const uint8_t *bytes = qemu_plugin_insn_data(insn);
	size_t opcode = strlen(MARK_OPCODE);
	uint32_t which = 0;

	if (qemu_plugin_insn_size(insn) == opcode + sizeof(which) &&
	    !memcmp(bytes, MARK_OPCODE, opcode))
		memcpy(&which, bytes + opcode, sizeof(which));
	if (which >= MARK_START && which <= MARK_WATCH)
		qemu_plugin_register_vcpu_insn_exec_cb(insn, on_mark, NO_REGISTERS,
						       (void *)(uintptr_t)which);
	else if (watching && *bytes != GS_PREFIX)
		qemu_plugin_register_vcpu_mem_cb(insn, *bytes == CALL_OPCODE ? on_call : on_access,
						 NO_REGISTERS, LOADS_AND_STORES,
						 (void *)qemu_plugin_insn_vaddr(insn));
}

static void on_translation(uint64_t id, struct tb *tb)
{
	uint64_t address = qemu_plugin_tb_vaddr(tb);
	size_t length = qemu_plugin_tb_n_insns(tb);

	blocks = copy(&(struct block){ blocks, address, length }, sizeof(*blocks));
	qemu_plugin_register_vcpu_tb_exec_inline(tb, ADD_U64, &blocks->instructions, length);
	if (watching)
		qemu_plugin_register_vcpu_tb_exec_cb(tb, on_block, NO_REGISTERS, (void *)address);
	for (size_t i = 0; i < length; i++)
		instrument(qemu_plugin_tb_get_insn(tb, i));
}

static void install(uint64_t id)
{
	plugin = id;
	qemu_plugin_register_vcpu_tb_trans_cb(id, on_translation);
}

int qemu_plugin_install(uint64_t id, const void *info, int argc, char **argv)
{
	if (argc != 1 || strncmp(argv[0], "out=", 4))
		errx(1, "counter: the one argument is out=FILE");
	out = fopen(argv[0] + 4, "w");
	if (!out)
		err(1, "counter: %s", argv[0] + 4);
	install(id);
	return 0;
}
