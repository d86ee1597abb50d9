// SPDX-License-Identifier: GPL-2.0
/* Watching a completion channel, as KVM's irqfd watches an eventfd. Process context. */
#include <linux/file.h>
#include <linux/magic.h>

#include "evd/channel.h"

static int channel_wake(wait_queue_entry_t *wait, unsigned int mode, int sync, void *key)
{
	struct daplt_channel *channel = container_of(wait, struct daplt_channel, wait);

	channel->handler(channel);
	return 0;
}

/* The adapter's interrupt runs every entry of the queue, so a user gets to add only one. */
static void channel_enqueue(struct file *file, wait_queue_head_t *queue, poll_table *table)
{
	struct daplt_channel *channel = container_of(table, struct daplt_channel, table);

	spin_lock_irq(&queue->lock);
	if (list_empty(&queue->head)) {
		__add_wait_queue(queue, &channel->wait);
		channel->queue = queue;
	}
	spin_unlock_irq(&queue->lock);
}

/*
 * uverbs exports no test for its files. Any other might free its queue early, or
 * refer back to the IA's file and so never be closed.
 */
static bool channel_is_uverbs(const struct file *file)
{
	return file_inode(file)->i_sb->s_magic == ANON_INODE_FS_MAGIC &&
	       !strcmp(file->f_path.dentry->d_name.name, "[infinibandevent]");
}

int daplt_channel_watch(struct daplt_channel *channel, int fd,
			void (*handler)(struct daplt_channel *channel))
{
	struct file *file = fget(fd);

	if (!file)
		return -EBADF;
	if (!channel_is_uverbs(file)) {
		fput(file);
		return -EBADF;
	}
	channel->handler = handler;
	init_waitqueue_func_entry(&channel->wait, channel_wake);
	init_poll_funcptr(&channel->table, channel_enqueue);
	vfs_poll(file, &channel->table);
	if (!channel->queue) {
		fput(file);
		return -EBUSY;
	}
	channel->file = file;
	return 0;
}

/* On return the handler is not running. The file would hold up its device's removal. */
void daplt_channel_stop(struct daplt_channel *channel)
{
	if (!channel->file)
		return;
	remove_wait_queue(channel->queue, &channel->wait);
	fput(channel->file);
	channel->file = NULL;
}
