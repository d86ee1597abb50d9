/* SPDX-License-Identifier: GPL-2.0 */
#ifndef DAPLT_EVD_CHANNEL_H
#define DAPLT_EVD_CHANNEL_H

#include <linux/poll.h>

/**
 * struct daplt_channel - a watch on a uverbs completion channel
 * @file: referenced, which keeps @queue; or NULL
 * @queue: the channel's wait queue
 * @wait: in @queue
 * @table: for vfs_poll()
 * @handler: called for each of the channel's events, in any context
 */
struct daplt_channel {
	struct file *file;
	wait_queue_head_t *queue;
	wait_queue_entry_t wait;
	poll_table table;
	void (*handler)(struct daplt_channel *channel);
};

int daplt_channel_watch(struct daplt_channel *channel, int fd,
			void (*handler)(struct daplt_channel *channel));
void daplt_channel_stop(struct daplt_channel *channel);

#endif
