/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Version 1 of the plugin interface (QEMU 6.0 to 8.2), whose header Debian does not ship. */
#ifndef QEMU_H
#define QEMU_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct tb;
struct insn;
struct hwaddr;

enum { NO_REGISTERS = 0, ADD_U64 = 0, LOADS_AND_STORES = 3 };

void qemu_plugin_register_vcpu_tb_trans_cb(uint64_t id, void (*call)(uint64_t, struct tb *));
void qemu_plugin_register_vcpu_tb_exec_inline(struct tb *tb, int op, void *sum, uint64_t value);
void qemu_plugin_register_vcpu_tb_exec_cb(struct tb *tb, void (*call)(unsigned int, void *),
					  int flags, void *data);
void qemu_plugin_register_vcpu_insn_exec_cb(struct insn *insn, void (*call)(unsigned int, void *),
					    int flags, void *data);
void qemu_plugin_register_vcpu_mem_cb(struct insn *insn,
				      void (*call)(unsigned int, uint32_t, uint64_t, void *),
				      int flags, int kinds, void *data);
void qemu_plugin_reset(uint64_t id, void (*call)(uint64_t));
size_t qemu_plugin_tb_n_insns(const struct tb *tb);
uint64_t qemu_plugin_tb_vaddr(const struct tb *tb);
struct insn *qemu_plugin_tb_get_insn(const struct tb *tb, size_t index);
const void *qemu_plugin_insn_data(const struct insn *insn);
size_t qemu_plugin_insn_size(const struct insn *insn);
uint64_t qemu_plugin_insn_vaddr(const struct insn *insn);
bool qemu_plugin_mem_is_store(uint32_t info);
struct hwaddr *qemu_plugin_get_hwaddr(uint32_t info, uint64_t address);
uint64_t qemu_plugin_hwaddr_phys_addr(const struct hwaddr *hwaddr);

#endif
