// SPDX-License-Identifier: GPL-2.0
/* The character device and its commands. docs/architecture.md describes the whole. */
#include <linux/compat.h>
#include <linux/miscdevice.h>
#include <linux/module.h>
#include <linux/nospec.h>
#include <linux/uaccess.h>

#include "commands.h"
#include "ep.h"

#define CREATE_TRACE_POINTS
#include "trace.h"

struct workqueue_struct *daplt_wq;
struct workqueue_struct *daplt_reap_wq;
struct workqueue_struct *daplt_dial_wq;

enum command_flags {
	OUT = BIT(0),		/* has results */
	UNBOUND = BIT(1),	/* needs no open IA */
	LOCKED = BIT(2),	/* runs under the IA's lock */
	LIVE = BIT(3) | LOCKED,	/* and needs the device */
};

struct command {
	int (*run)(struct daplt_ia *ia, void *arg);
	u16 size;
	u16 min_size;
	u8 flags;
};

/* Only the size of this matters: SIZES() checks that each structure fits. */
union command_buffer {
	u32 size;
	struct daplt_ia_query largest;
	struct daplt_request_query nearly;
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
#define SIZES(name, last)								\
	.size = sizeof(struct daplt_##name) +						\
		BUILD_BUG_ON_ZERO(sizeof(struct daplt_##name) >				\
				  sizeof(union command_buffer)),			\
	.min_size = offsetofend(struct daplt_##name, last)

#define COMMAND(number, name, last, command_flags) \
	[INDEX(number)] = { .run = daplt_##name, SIZES(name, last), .flags = command_flags }

static const struct command commands[] = {
	COMMAND(DAPLT_INFO, info, out_version, UNBOUND | OUT),
	COMMAND(DAPLT_IA_OPEN, ia_open, address, UNBOUND),
	COMMAND(DAPLT_IA_QUERY, ia_query, out_attr, LOCKED | OUT),
	COMMAND(DAPLT_IA_CLOSE, ia_close, reserved, 0),
	COMMAND(DAPLT_FREE, free, reserved, LOCKED),
	COMMAND(DAPLT_PZ_CREATE, pz_create, out_handle, LIVE | OUT),
	COMMAND(DAPLT_LMR_CREATE, lmr_create, reserved, LIVE | OUT),
	COMMAND(DAPLT_LMR_SYNC, lmr_sync, segment, 0),
	COMMAND(DAPLT_RMR_CREATE, rmr_create, reserved, LIVE | OUT),
	COMMAND(DAPLT_RMR_BIND, rmr_bind, out_key, LIVE | OUT),
	COMMAND(DAPLT_RMR_QUERY, rmr_query, out_key, LOCKED | OUT),
	COMMAND(DAPLT_EVD_CREATE, evd_create, out_ring, LIVE | OUT),
	COMMAND(DAPLT_EVD_RESIZE, evd_resize, out_ring, LIVE | OUT),
	COMMAND(DAPLT_EVD_MODIFY, evd_modify, reserved, LOCKED),
	[INDEX(DAPLT_EVD_WAIT)] = { SIZES(evd_wait, reserved) },
	COMMAND(DAPLT_EVD_POST, evd_post, cookie, 0),
	COMMAND(DAPLT_CNO_CREATE, cno_create, out_fd, LIVE | OUT),
	COMMAND(DAPLT_CNO_WAIT, cno_wait, reserved, OUT),
	COMMAND(DAPLT_EP_CREATE, ep_create, attr, LIVE | OUT),
	COMMAND(DAPLT_EP_MODIFY, ep_modify, attr, LIVE),
	COMMAND(DAPLT_EP_QUERY, ep_query, reserved, OUT),
	COMMAND(DAPLT_EP_CONNECT, ep_connect, peer_context, LIVE | OUT),
	COMMAND(DAPLT_EP_DISCONNECT, ep_disconnect, reserved, LOCKED),
	COMMAND(DAPLT_EP_RESET, ep_reset, ep, LIVE),
	COMMAND(DAPLT_EP_WATERMARK, ep_watermark, hard, LOCKED),
	[INDEX(DAPLT_POST)] = { SIZES(post, reserved) },
	COMMAND(DAPLT_SP_CREATE, sp_create, out_handle, LIVE | OUT),
	COMMAND(DAPLT_REQUEST_QUERY, request_query, out_data, LOCKED | OUT),
	COMMAND(DAPLT_REQUEST_ACCEPT, request_accept, peer_context, LIVE | OUT),
	COMMAND(DAPLT_REQUEST_REJECT, request_reject, data, LOCKED),
	COMMAND(DAPLT_REQUEST_HANDOFF, request_handoff, request, LIVE),
	COMMAND(DAPLT_PEER_QUERY, peer_query, out_data, LOCKED | OUT),
	COMMAND(DAPLT_SRQ_CREATE, srq_create, reserved, LIVE | OUT),
	COMMAND(DAPLT_SRQ_MODIFY, srq_modify, reserved, LIVE),
	COMMAND(DAPLT_SRQ_QUERY, srq_query, out_failed, LOCKED | OUT),
	COMMAND(DAPLT_LIST_IAS, list_ias, out_counters, UNBOUND | OUT),
	COMMAND(DAPLT_LIST_OBJECTS, list_objects, out_remote, UNBOUND | OUT),
};

static int check_state(struct daplt_ia *ia, const struct command *command)
{
	/* Pairs with set_state(), for the commands that take no lock. */
	enum daplt_ia_state state = smp_load_acquire(&ia->state);

	if (likely(state == DAPLT_IA_LIVE) || command->flags & UNBOUND)
		return 0;
	if (state != DAPLT_IA_LOST)
		return -EBADFD;
	return (command->flags & LIVE) == LIVE ? -ENODEV : 0;
}

static int run_locked(struct daplt_ia *ia, const struct command *command, void *arg)
{
	int ret = down_read_killable(&ia->lock);

	if (ret)
		return ret;
	ret = check_state(ia, command) ?: command->run(ia, arg);
	up_read(&ia->lock);
	return ret;
}

/* Returns how much of the structure both sides know. */
static int read_structure(struct daplt_ia *ia, const struct command *command, void *arg,
			  void __user *user)
{
	u32 size;

	if (current->mm != ia->mm)
		return -EPERM;
	if (get_user(size, (u32 __user *)user))
		return -EFAULT;
	if (size < command->min_size)
		return -EINVAL;
	if (size > PAGE_SIZE)
		return -E2BIG;
	return copy_struct_from_user(arg, command->size, user, size) ?:
	       min_t(u32, size, command->size);
}

/* For a command that the table does not run. @number is a constant. */
int daplt_read_command(struct daplt_ia *ia, unsigned int number, void *arg, void __user *user)
{
	const struct command *command = &commands[INDEX(number)];
	int size = read_structure(ia, command, arg, user);

	return size < 0 ? size : check_state(ia, command);
}

static noinline long execute(struct daplt_ia *ia, unsigned int index, void __user *user)
{
	union command_buffer buffer __uninitialized;
	const struct command *command;
	int size, ret;

	if (index >= ARRAY_SIZE(commands))
		return -ENOTTY;
	command = &commands[array_index_nospec(index, ARRAY_SIZE(commands))];
	size = read_structure(ia, command, &buffer, user);
	if (size < 0)
		return size;

	/* Find out that the results cannot be stored before anything has been done. */
	if (command->flags & OUT && copy_to_user(user, &buffer, size))
		return -EFAULT;

	if (command->flags & LOCKED)
		ret = run_locked(ia, command, &buffer);
	else
		ret = check_state(ia, command) ?: command->run(ia, &buffer);

	/* An interrupted wait stores the time that it has left, for its restart. */
	if ((ret == -ERESTARTNOHAND || (!ret && command->flags & OUT)) &&
	    copy_to_user(user, &buffer, size))
		return -EFAULT;
	return ret;
}

static long daplt_ioctl(struct file *file, unsigned int number, unsigned long address)
{
	void __user *user = (void __user *)address;
	struct daplt_ia *ia = file->private_data;

	if (number == DAPLT_POST)
		return daplt_post(ia, user);
	if (number == DAPLT_EVD_WAIT)
		return daplt_evd_wait(ia, user);
	return execute(ia, INDEX(number), user);
}

static int daplt_mmap(struct file *file, struct vm_area_struct *vma)
{
	struct daplt_ia *ia = file->private_data;

	if (current->mm != ia->mm)
		return -EPERM;
	if (!(vma->vm_flags & VM_SHARED) || vma->vm_pgoff > INT_MAX)
		return -EINVAL;

	vm_flags_set(vma, VM_DONTCOPY | VM_DONTEXPAND);
	vm_flags_clear(vma, VM_MAYEXEC);
	return daplt_evd_map(ia, vma->vm_pgoff, vma);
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
	daplt_ia_shut(file->private_data);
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
};

static struct miscdevice daplt_misc = {
	.minor = MISC_DYNAMIC_MINOR,
	.name = KBUILD_MODNAME,
	.fops = &daplt_fops,
	.mode = 0666,
};

/* Each queue's work may hand work to those after it. */
static void destroy_workqueues(void)
{
	if (daplt_dial_wq)
		destroy_workqueue(daplt_dial_wq);
	if (daplt_wq)
		destroy_workqueue(daplt_wq);
	if (daplt_reap_wq)
		destroy_workqueue(daplt_reap_wq);
}

static int __init daplt_init(void)
{
	int ret = -ENOMEM;

	daplt_wq = alloc_workqueue("daplt", WQ_UNBOUND, 0);
	daplt_reap_wq = alloc_workqueue("daplt_reap", WQ_UNBOUND, 0);
	daplt_dial_wq = alloc_workqueue("daplt_dial", WQ_UNBOUND, WQ_MAX_ACTIVE);
	if (!daplt_wq || !daplt_reap_wq || !daplt_dial_wq)
		goto err_workqueues;

	ret = daplt_devices_init();
	if (ret)
		goto err_workqueues;
	ret = misc_register(&daplt_misc);
	if (ret)
		goto err_devices;
	return 0;

err_devices:
	daplt_devices_exit();
err_workqueues:
	destroy_workqueues();
	return ret;
}

static void __exit daplt_exit(void)
{
	misc_deregister(&daplt_misc);
	daplt_devices_exit();
	destroy_workqueues();
}

module_init(daplt_init);
module_exit(daplt_exit);

MODULE_DESCRIPTION("uDAPL kernel agent");
MODULE_LICENSE("GPL");
MODULE_VERSION(DAPLT_VERSION);
