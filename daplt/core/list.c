// SPDX-License-Identifier: GPL-2.0
/* What "dapltctl show" reads: a network namespace's IAs and their objects. */
#include <linux/cred.h>
#include <linux/nsproxy.h>
#include <linux/pid.h>
#include <linux/user_namespace.h>
#include <net/net_namespace.h>

#include "core/list.h"
#include "core/object.h"
#include "core/usage.h"

static bool list_may_see(const struct daplt_ia *ia)
{
	return net_eq(ia->net, current->nsproxy->net_ns) &&
	       (uid_eq(ia->account->uid, current_uid()) ||
		ns_capable_noaudit(ia->net->user_ns, CAP_NET_ADMIN));
}

int daplt_list_ias(struct daplt_ia *caller, void *arg)
{
	struct daplt_list_ias *cmd = arg;
	struct daplt_ia *ia;
	u32 id = cmd->after;

	while ((ia = daplt_ia_next(id)) && !list_may_see(ia)) {
		id = ia->id;
		daplt_ia_put(ia);
	}
	if (!ia)
		return -ENOENT;

	cmd->out_id = ia->id;
	cmd->out_pid = pid_vnr(ia->pid);
	cmd->out_uid = from_kuid_munged(current_user_ns(), ia->account->uid);
	cmd->out_port = ia->attr.port;
	cmd->out_lost = READ_ONCE(ia->state) == DAPLT_IA_LOST;
	strscpy_pad(cmd->out_command, ia->command, sizeof(cmd->out_command));
	strscpy_pad(cmd->out_device, ia->attr.device, sizeof(cmd->out_device));
	cmd->out_address = ia->address;
	daplt_ia_read_counters(ia, cmd->out_counters);
	daplt_ia_put(ia);
	return 0;
}

static bool list_next_object(struct daplt_ia *ia, struct daplt_list_objects *cmd)
{
	struct daplt_object *obj;
	u32 handle = cmd->after;

	while ((obj = daplt_table_next(&ia->table, handle)) && obj->type == DAPLT_TYPE_REQUEST) {
		handle = obj->handle;
		daplt_put(obj);
		cond_resched();
	}
	if (!obj)
		return false;
	cmd->out_handle = obj->handle;
	cmd->out_type = obj->type;
	if (obj->ops->describe)
		obj->ops->describe(obj, cmd);
	daplt_put(obj);
	return true;
}

static bool list_next_record(struct daplt_ia *ia, struct daplt_list_objects *cmd)
{
	u32 number = cmd->after < DAPLT_USAGE_HANDLE ? 0 : cmd->after - DAPLT_USAGE_HANDLE;
	const struct daplt_usage *usage;

	while ((usage = daplt_usage_find(ia, ++number))) {
		u32 type = READ_ONCE(usage->type);

		if (type == DAPLT_TYPE_PZ || type == DAPLT_TYPE_LMR || type == DAPLT_TYPE_RMR ||
		    type == DAPLT_TYPE_SRQ) {
			cmd->out_handle = DAPLT_USAGE_HANDLE + number;
			cmd->out_type = type;
			daplt_usage_describe(usage, cmd);
			return true;
		}
		cond_resched();
	}
	return false;
}

int daplt_list_objects(struct daplt_ia *caller, void *arg)
{
	struct daplt_list_objects *cmd = arg;
	struct daplt_ia *ia;
	bool found;

	ia = daplt_ia_next(cmd->ia - 1);
	if (!ia)
		return -ENOENT;
	memset_startat(cmd, 0, out_handle);
	found = ia->id == cmd->ia && list_may_see(ia) &&
		(list_next_object(ia, cmd) || list_next_record(ia, cmd));
	daplt_ia_put(ia);
	return found ? 0 : -ENOENT;
}
