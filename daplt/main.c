// SPDX-License-Identifier: GPL-2.0
/* The character device and its commands. docs/architecture.md describes the whole. */
#include <linux/compat.h>
#include <linux/miscdevice.h>
#include <linux/module.h>
#include <linux/nospec.h>
#include <linux/uaccess.h>

#include "cm/bind.h"
#include "compat/compat.h"
#include "core/error.h"
#include "core/list.h"
#include "core/usage.h"
#include "ep/connect.h"
#include "evd/wait.h"
#include "sp/answer.h"
#include "sp/sp.h"

enum command_flags {
	OUT = BIT(0),		/* has results */
	MAKES = BIT(1) | OUT,	/* and does something that the caller must learn of */
	UNBOUND = BIT(2),	/* needs no open IA */
	CLOSED = BIT(3),	/* works after the IA has been closed */
	LOCKED = BIT(4),	/* runs under the IA's lock */
	LIVE = BIT(5) | LOCKED,	/* and needs the device */
};

struct command {
	int (*run)(struct daplt_ia *ia, void *arg);
	u16 size;
	u16 min_size;
	u8 flags;
};

/* How every structure starts, but for that of DAPLT_INFO, which has no cause to give. */
struct command_header {
	u32 size;
	u32 cause;
};

/* Only the size of this matters: COMMAND() checks that each structure fits. */
union command_buffer {
	struct daplt_ia_query largest;
};

static int daplt_info(struct daplt_ia *ia, void *arg)
{
	struct daplt_info *cmd = arg;

	cmd->out_abi = DAPLT_ABI_VERSION;
	strscpy_pad(cmd->out_version, DAPLT_VERSION, sizeof(cmd->out_version));
	return 0;
}

#define INDEX(number)	((number) - DAPLT_IOCTL(0))

/* @last is the last member of the structure as it was first released. */
#define COMMAND(number, name, last, command_flags)					\
	[INDEX(number)] = {								\
		.run = daplt_##name,							\
		.size = sizeof(struct daplt_##name) +					\
			BUILD_BUG_ON_ZERO(sizeof(struct daplt_##name) >			\
					  sizeof(union command_buffer)),		\
		.min_size = offsetofend(struct daplt_##name, last),			\
		.flags = command_flags,							\
	}

static const struct command commands[] = {
	COMMAND(DAPLT_INFO, info, out_version, UNBOUND | OUT),
	COMMAND(DAPLT_IA_OPEN, ia_open, reserved, UNBOUND),
	COMMAND(DAPLT_IA_QUERY, ia_query, out_attr, OUT),
	COMMAND(DAPLT_IA_CLOSE, ia_close, cause, 0),
	COMMAND(DAPLT_IA_ACTION, ia_action, out_context, CLOSED | MAKES),
	COMMAND(DAPLT_FREE, free, type, LOCKED),
	COMMAND(DAPLT_EVD_CREATE, evd_create, out_offset, LIVE | MAKES),
	COMMAND(DAPLT_EVD_MODIFY, evd_modify, flags, LOCKED),
	COMMAND(DAPLT_EVD_WAIT, evd_wait, timeout_us, OUT),
	COMMAND(DAPLT_EVD_NOTIFY, evd_notify, reserved, 0),
	COMMAND(DAPLT_CNO_CREATE, cno_create, out_fd, LIVE | MAKES),
	COMMAND(DAPLT_CNO_WAIT, cno_wait, out_context, OUT),
	COMMAND(DAPLT_EP_CREATE, ep_create, out_handle, LIVE | MAKES),
	COMMAND(DAPLT_EP_MODIFY, ep_modify, evd, LIVE),
	COMMAND(DAPLT_EP_QUERY, ep_query, out_remote, OUT),
	COMMAND(DAPLT_EP_CONNECT, ep_connect, param, LIVE | MAKES),
	COMMAND(DAPLT_EP_DISCONNECT, ep_disconnect, flags, LOCKED),
	COMMAND(DAPLT_EP_RESET, ep_reset, reserved, LIVE),
	COMMAND(DAPLT_EP_REPORT, ep_report, reserved, LOCKED),
	COMMAND(DAPLT_QP_RECLAIM, qp_reclaim, reserved, CLOSED),
	COMMAND(DAPLT_SP_CREATE, sp_create, reserved, LIVE | MAKES),
	COMMAND(DAPLT_REQUEST_ACCEPT, request_accept, out_path, LIVE | MAKES),
	COMMAND(DAPLT_REQUEST_REJECT, request_reject, reserved, LOCKED),
	COMMAND(DAPLT_REQUEST_HANDOFF, request_handoff, reserved, LIVE),
	COMMAND(DAPLT_LIST_IAS, list_ias, out_counters, UNBOUND | OUT),
	COMMAND(DAPLT_LIST_OBJECTS, list_objects, out_remote, UNBOUND | OUT),
};

static const u8 cause_errnos[] = {
	[DAPLT_CAUSE_MAX_OBJECTS] = EDQUOT,
	[DAPLT_CAUSE_MAX_ENTRIES] = EDQUOT,
	[DAPLT_CAUSE_NAMESPACE] = EOPNOTSUPP,
	[DAPLT_CAUSE_NO_DEVICE] = ENODEV,
	[DAPLT_CAUSE_SIW] = EOPNOTSUPP,
	[DAPLT_CAUSE_NO_QP] = ENOENT,
};

static int command_check_state(struct daplt_ia *ia, unsigned int flags)
{
	/* Pairs with daplt_ia_set_state(), for the commands that take no lock. */
	enum daplt_ia_state state = smp_load_acquire(&ia->state);

	if (likely(state == DAPLT_IA_LIVE) || flags & UNBOUND)
		return 0;
	if (state == DAPLT_IA_LOST)
		return (flags & LIVE) == LIVE ? -ENODEV : 0;
	return state == DAPLT_IA_CLOSED && flags & CLOSED ? 0 : -EBADFD;
}

static int command_run(struct daplt_ia *ia, const struct command *command, void *arg)
{
	int ret;

	if (!(command->flags & LOCKED))
		return command_check_state(ia, command->flags) ?: command->run(ia, arg);
	ret = down_read_killable(&ia->lock);
	if (ret)
		return ret;
	ret = command_check_state(ia, command->flags) ?: command->run(ia, arg);
	up_read(&ia->lock);
	return ret;
}

/* Returns how much of the structure both sides know. */
static int command_read(const struct command *command, void *arg,
			struct command_header __user *user)
{
	u32 size;

	if (get_user(size, &user->size))
		return -EFAULT;
	if (size < command->min_size)
		return -EINVAL;
	if (size > PAGE_SIZE)
		return -E2BIG;
	return copy_struct_from_user(arg, command->size, user, size) ?:
	       min_t(u32, size, command->size);
}

static long daplt_ioctl(struct file *file, unsigned int number, unsigned long address)
{
	struct command_header __user *user = (void __user *)address;
	union command_buffer buffer __uninitialized;
	struct daplt_ia *ia = file->private_data;
	unsigned int index = INDEX(number);
	const struct command *command;
	int size, ret;

	if (index >= ARRAY_SIZE(commands))
		return -ENOTTY;
	if (current->mm != ia->mm)
		return -EPERM;
	command = &commands[array_index_nospec(index, ARRAY_SIZE(commands))];
	size = command_read(command, &buffer, user);
	if (size < 0)
		return size;

	/* Find out that the results cannot be stored before anything has been done. */
	if ((command->flags & MAKES) == MAKES && copy_to_user(user, &buffer, size))
		return -EFAULT;
	ret = command_run(ia, command, &buffer);
	if (ret < -DAPLT_CAUSE_BASE) {
		u32 cause = -ret - DAPLT_CAUSE_BASE;

		return put_user(cause, &user->cause) ? -EFAULT : -cause_errnos[cause];
	}

	/* An interrupted wait stores the time that it has left, for its restart. */
	if ((ret == -ERESTARTNOHAND || (!ret && command->flags & OUT)) &&
	    copy_to_user(user, &buffer, size))
		return -EFAULT;
	return ret;
}

static int daplt_mmap(struct file *file, struct vm_area_struct *vma)
{
	struct daplt_ia *ia = file->private_data;
	int ret;

	if (current->mm != ia->mm)
		return -EPERM;
	if (!(vma->vm_flags & VM_SHARED) || vma->vm_pgoff > INT_MAX)
		return -EINVAL;
	ret = command_check_state(ia, 0);
	if (ret)
		return ret;

	vm_flags_set(vma, VM_DONTCOPY | VM_DONTEXPAND);
	vm_flags_clear(vma, VM_MAYEXEC);
	if (vma->vm_pgoff != DAPLT_USAGE_OFFSET)
		return daplt_evd_map(ia, vma->vm_pgoff, vma);
	ret = daplt_usage_map(ia, vma);
	return ret == DAPLT_ERROR(MAX_ENTRIES) ? -EDQUOT : ret;
}

static int daplt_open(struct inode *inode, struct file *file)
{
	if (!current->mm)
		return -EPERM;
	file->private_data = daplt_ia_alloc();
	if (!file->private_data)
		return -ENOMEM;
	return nonseekable_open(inode, file);
}

static int daplt_release(struct inode *inode, struct file *file)
{
	daplt_ia_close(file->private_data, NULL);
	daplt_ia_put(file->private_data);
	return 0;
}

static const struct file_operations daplt_fops = {
	.owner = THIS_MODULE,
	.open = daplt_open,
	.release = daplt_release,
	.unlocked_ioctl = daplt_ioctl,
	.compat_ioctl = compat_ptr_ioctl,
	.mmap = daplt_mmap,
	.poll = daplt_action_poll,
};

static struct miscdevice daplt_misc = {
	.minor = MISC_DYNAMIC_MINOR,
	.name = KBUILD_MODNAME,
	.fops = &daplt_fops,
	.mode = 0666,
};

/* Each queue's work may hand work to those after it. */
static void daplt_destroy_workqueues(void)
{
	if (daplt_iwarp_wq)
		destroy_workqueue(daplt_iwarp_wq);
	if (daplt_timer_wq)
		destroy_workqueue(daplt_timer_wq);
	if (daplt_reap_wq)
		destroy_workqueue(daplt_reap_wq);
}

static int __init daplt_init(void)
{
	int ret = -ENOMEM;

	daplt_timer_wq = alloc_workqueue("daplt", WQ_UNBOUND, 0);
	daplt_reap_wq = alloc_workqueue("daplt_reap", WQ_UNBOUND, 0);
	daplt_iwarp_wq = alloc_workqueue("daplt_iwarp", WQ_UNBOUND, WQ_MAX_ACTIVE);
	if (!daplt_timer_wq || !daplt_reap_wq || !daplt_iwarp_wq)
		goto err_workqueues;

	ret = daplt_devices_init(daplt_conns_stop_lingering);
	if (ret)
		goto err_workqueues;
	ret = misc_register(&daplt_misc);
	if (ret)
		goto err_devices;
	return 0;

err_devices:
	daplt_devices_exit();
err_workqueues:
	daplt_destroy_workqueues();
	return ret;
}

static void __exit daplt_exit(void)
{
	misc_deregister(&daplt_misc);
	daplt_devices_exit();
	daplt_destroy_workqueues();
}

module_init(daplt_init);
module_exit(daplt_exit);

MODULE_DESCRIPTION("uDAPL kernel agent");
MODULE_LICENSE("GPL");
MODULE_VERSION(DAPLT_VERSION);
