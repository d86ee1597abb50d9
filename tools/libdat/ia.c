// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Opening and closing IAs, and the indices that programs hold in their place. */
#include <stdarg.h>
#include <string.h>

#include "libdat/entries.h"
#include "libdat/forward.h"
#include "libdat/provider.h"

/* Claimed by setting its provider, and valid once it has its object. Index 0 is the null handle. */
static struct slot {
	struct provider *provider;
	DAT_IA_HANDLE object;
} slots[IA_INDICES];

static struct slot *slot_claim(struct provider *provider)
{
	for (struct slot *slot = slots + 1; slot < slots + IA_INDICES; slot++)
		if (__sync_bool_compare_and_swap(&slot->provider, NULL, provider))
			return slot;
	return NULL;
}

static void slot_release(struct slot *slot)
{
	struct provider *provider = slot->provider;

	WRITE_ONCE(slot->object, NULL);
	store_release(slot->provider, NULL);
	provider_put(provider);
}

static struct slot *slot_find(DAT_IA_HANDLE handle)
{
	if (!is_object(handle))
		return &slots[DAT_IA_HANDLE_TO_UL(handle)];
	for (struct slot *slot = slots + 1; slot < slots + IA_INDICES; slot++)
		if (READ_ONCE(slot->object) == handle)
			return slot;
	return &slots[0];
}

DAT_RETURN dats_get_ia_handle(DAT_IA_HANDLE handle, DAT_IA_HANDLE *other)
{
	struct slot *slot = slot_find(handle);
	DAT_IA_HANDLE object = load_acquire(slot->object);

	if (!object)
		return bad_handle(DAT_INVALID_HANDLE_IA);
	*other = is_object(handle) ? DAT_UL_TO_IA_HANDLE(slot - slots) : object;
	return DAT_SUCCESS;
}

static DAT_RETURN ia_get_provider(const char *name, DAT_UINT32 major, DAT_UINT32 minor,
				  DAT_BOOLEAN thread_safe, struct provider **provider)
{
	DAT_PROVIDER_INFO wanted = { "", major, minor, !!thread_safe };

	if (!name || strlen(name) >= sizeof(wanted.ia_name))
		return bad_argument(1);
	strcpy(wanted.ia_name, name);
	return provider_get(&wanted, provider);
}

DAT_RETURN dat_ia_openv(const DAT_NAME_PTR name, DAT_COUNT async_length, DAT_EVD_HANDLE *async_evd,
			DAT_IA_HANDLE *ia, DAT_UINT32 major, DAT_UINT32 minor,
			DAT_BOOLEAN thread_safe)
{
	struct provider *provider;
	DAT_IA_HANDLE object;
	struct slot *slot;
	DAT_RETURN result;

	if (!ia)
		return bad_handle(DAT_INVALID_HANDLE_IA);
	result = ia_get_provider(name, major, minor, thread_safe, &provider);
	if (result)
		return result;
	slot = slot_claim(provider);
	if (!slot) {
		complain("%s: a process can have %d IAs open", name, IA_INDICES - 1);
		provider_put(provider);
		return failure(DAT_INSUFFICIENT_RESOURCES, DAT_RESOURCE_DEVICE);
	}
	result = provider->table->ia_open_func(name, async_length, async_evd, &object);
	if (result) {
		slot_release(slot);
		return result;
	}
	store_release(slot->object, object);
	*ia = DAT_UL_TO_IA_HANDLE(slot - slots);
	return DAT_SUCCESS;
}

DAT_RETURN dat_ia_close(DAT_IA_HANDLE ia, DAT_CLOSE_FLAGS flags)
{
	struct slot *slot = slot_find(ia);
	DAT_RETURN result = forward(ia_close, DAT_INVALID_HANDLE_IA, load_acquire(slot->object),
				    flags);

	if (!result)
		slot_release(slot);
	return result;
}

static DAT_RETURN extension_call(const DAT_PROVIDER *table, DAT_HANDLE handle, DAT_EXTENDED_OP op,
				 va_list arguments)
{
	if (!table->handle_extendedop_func)
		return failure(DAT_NOT_IMPLEMENTED, DAT_NO_SUBTYPE);
	return table->handle_extendedop_func(handle, op, arguments);
}

/* The provider gets the name in place of a handle. Such an IA has no index. */
static DAT_RETURN extension_open(char *name, DAT_EXTENDED_OP op, va_list arguments)
{
	struct provider *provider;
	DAT_RETURN result = ia_get_provider(name, DAT_VERSION_MAJOR, DAT_VERSION_MINOR,
					    DAT_THREADSAFE, &provider);

	if (result)
		return result;
	result = extension_call(provider->table, name, op, arguments);
	if (result)
		provider_put(provider);
	return result;
}

static DAT_RETURN extension_close(DAT_HANDLE ia, DAT_EXTENDED_OP op, va_list arguments)
{
	const DAT_PROVIDER *table;
	DAT_RETURN result;

	if (!is_object(ia))
		return bad_handle(DAT_INVALID_HANDLE_IA);
	table = DAT_HANDLE_TO_PROVIDER(ia);
	result = extension_call(table, ia, op, arguments);
	if (!result)
		provider_put_table(table);
	return result;
}

DAT_RETURN dat_extension_op(DAT_HANDLE handle, DAT_EXTENDED_OP op, ...)
{
	DAT_HANDLE object = any_object(handle);
	DAT_RETURN result;
	va_list arguments;

	va_start(arguments, op);
	if (op & DAT_OPEN_EXTENSION_BASE)
		result = extension_open(va_arg(arguments, char *), op, arguments);
	else if (op & DAT_CLOSE_EXTENSION_BASE)
		result = extension_close(handle, op, arguments);
	else if (object)
		result = extension_call(DAT_HANDLE_TO_PROVIDER(object), object, op, arguments);
	else
		result = bad_handle(DAT_INVALID_HANDLE1);
	va_end(arguments);
	return result;
}
