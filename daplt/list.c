// SPDX-License-Identifier: GPL-2.0
/* What "dapltctl show" reads: the host's IAs and their objects. */
#include <linux/cred.h>

#include "commands.h"
#include "ia.h"

static bool may_see(const struct daplt_ia *ia)
{
	return uid_eq(ia->account->uid, current_uid()) ||
	       ns_capable_noaudit(&init_user_ns, CAP_NET_ADMIN);
}

int daplt_list_ias(struct daplt_ia *caller, void *arg)
{
	struct daplt_list_ias *cmd = arg;
	struct daplt_ia *ia;
	u32 id = cmd->after;

	if (cmd->reserved)
		return -EINVAL;
	while ((ia = daplt_ia_next(id)) && !may_see(ia)) {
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

int daplt_list_objects(struct daplt_ia *caller, void *arg)
{
	struct daplt_list_objects *cmd = arg;
	struct daplt_ia *ia = daplt_ia_next(cmd->ia - 1);
	struct daplt_object *obj = NULL;

	if (!ia)
		return -ENOENT;
	if (ia->id == cmd->ia && may_see(ia))
		obj = daplt_table_next(&ia->table, cmd->after);
	daplt_ia_put(ia);
	if (!obj)
		return -ENOENT;

	memset_startat(cmd, 0, out_handle);
	cmd->out_handle = obj->handle;
	cmd->out_type = obj->type;
	if (obj->ops->describe)
		obj->ops->describe(obj, cmd);
	daplt_put(obj);
	return 0;
}
