// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include <dlfcn.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "common/builtin.h"
#include "libdat/entries.h"
#include "libdat/forward.h"
#include "libdat/provider.h"

/* Held over a provider's init and fini, which call back to add and remove their table. */
static pthread_mutex_t providers_mutex;
static struct provider *providers;

static void __attribute__((__constructor__)) providers_init(void)
{
	pthread_mutexattr_t attr;

	pthread_mutexattr_init(&attr);
	pthread_mutexattr_settype(&attr, PTHREAD_MUTEX_RECURSIVE);
	pthread_mutex_init(&providers_mutex, &attr);
}

static int providers_lock(void)
{
	int cancel_state;

	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
	pthread_mutex_lock(&providers_mutex);
	return cancel_state;
}

static void providers_unlock(const int *cancel_state)
{
	pthread_mutex_unlock(&providers_mutex);
	pthread_setcancelstate(*cancel_state, NULL);
}

#define providers_guard() int guard __cleanup(providers_unlock) = providers_lock()

/* Returns the link that points to it, or else the NULL that ends the list. */
static struct provider **provider_find(const DAT_PROVIDER_INFO *info)
{
	struct provider **link = &providers;

	while (*link && !info_equal(&(*link)->info, info))
		link = &(*link)->next;
	return link;
}

DAT_RETURN dat_registry_add_provider(const DAT_PROVIDER *table, const DAT_PROVIDER_INFO *info)
{
	providers_guard();
	struct provider **link;

	if (!table || !info)
		return bad_argument(table ? 2 : 1);
	link = provider_find(info);
	if (*link)
		return failure(DAT_PROVIDER_ALREADY_REGISTERED, DAT_NO_SUBTYPE);
	*link = malloc(sizeof(**link));
	if (!*link)
		return no_memory();
	**link = (struct provider){ .table = table, .info = *info };
	return DAT_SUCCESS;
}

DAT_RETURN dat_registry_remove_provider(const DAT_PROVIDER *table, const DAT_PROVIDER_INFO *info)
{
	providers_guard();
	struct provider **link, *provider;

	if (!table || !info)
		return bad_argument(table ? 2 : 1);
	link = provider_find(info);
	provider = *link;
	if (!provider)
		return failure(DAT_PROVIDER_NOT_FOUND, DAT_NAME_NOT_REGISTERED);
	if (provider->users)
		return failure(DAT_PROVIDER_IN_USE, DAT_NO_SUBTYPE);
	*link = provider->next;
	free(provider);
	return DAT_SUCCESS;
}

/* The library is never unloaded: OFA's can have a thread in it after its last close. */
static struct provider *provider_load(const DAT_PROVIDER_INFO *info, const char *path,
				      const char *parameters)
{
	struct provider *provider = *provider_find(info);
	DAT_PROVIDER_INIT_FUNC init;
	void *library;

	if (provider)
		return provider;
	library = dlopen(path, RTLD_NOW);
	init = library ? dlsym(library, DAT_PROVIDER_INIT_FUNC_STR) : NULL;
	if (!init) {
		complain("%s: %s", info->ia_name, dlerror());
		return NULL;
	}
	init(info, parameters);
	provider = *provider_find(info);
	if (provider)
		provider->fini = dlsym(library, DAT_PROVIDER_FINI_FUNC_STR);
	else
		complain("%s: %s did not register itself", info->ia_name, path);
	return provider;
}

/* Returns DAT_NO_SUBTYPE if the two agree in their versions. */
static DAT_RETURN_SUBTYPE version_mismatch(const DAT_PROVIDER_INFO *offer,
					   const DAT_PROVIDER_INFO *wanted)
{
	if (offer->dapl_version_major != wanted->dapl_version_major)
		return DAT_MAJOR_NOT_FOUND;
	if (offer->dapl_version_minor != wanted->dapl_version_minor)
		return DAT_MINOR_NOT_FOUND;
	return DAT_NO_SUBTYPE;
}

/* Tries the entries whose thread-safety word is @wanted's if @exact, and else the others. */
static struct provider *provider_from_entries(const DAT_PROVIDER_INFO *wanted, bool exact,
					      DAT_RETURN_SUBTYPE *why)
{
	const struct datconf *conf = entries_get();

	for (struct line *line = conf->lines; line < datconf_end(conf); line++) {
		bool same_word = line->info.is_thread_safe == wanted->is_thread_safe;
		DAT_RETURN_SUBTYPE mismatch;
		struct provider *provider;
		DAT_PROVIDER_INFO offer;

		if (line->kind != LINE_ENTRY || strcmp(line->info.ia_name, wanted->ia_name) ||
		    exact != same_word)
			continue;
		offer = line_offer(line);
		if (line_is_daplt(line))
			offer.is_thread_safe = wanted->is_thread_safe;
		mismatch = version_mismatch(&offer, wanted);
		if (!mismatch && wanted->is_thread_safe && !offer.is_thread_safe)
			mismatch = DAT_THREAD_SAFETY_NOT_FOUND;
		if (mismatch) {
			*why = mismatch;
			continue;
		}
		provider = provider_load(&offer, line->fields[FIELD_LIBRARY],
					 line->fields[FIELD_PARAMETERS]);
		if (provider)
			return provider;
	}
	return NULL;
}

static struct provider *provider_builtin(const DAT_PROVIDER_INFO *wanted)
{
	char interface[IF_NAMESIZE];

	if (wanted->dapl_version_major != DAT_VERSION_MAJOR ||
	    wanted->dapl_version_minor != DAT_VERSION_MINOR ||
	    !builtin_find(wanted->ia_name, interface))
		return NULL;
	return provider_load(wanted, PROVIDER_SONAME, interface);
}

DAT_RETURN provider_get(const DAT_PROVIDER_INFO *wanted, struct provider **result)
{
	providers_guard();
	DAT_RETURN_SUBTYPE why = DAT_NAME_NOT_REGISTERED;

	*result = *provider_find(wanted) ?: provider_from_entries(wanted, true, &why) ?:
		  provider_from_entries(wanted, false, &why) ?: provider_builtin(wanted);
	if (!*result)
		return failure(DAT_PROVIDER_NOT_FOUND, why);
	(*result)->users++;
	return DAT_SUCCESS;
}

void provider_put(struct provider *provider)
{
	providers_guard();
	/* The provider is freed in the course of its fini. */
	DAT_PROVIDER_INFO info = provider->info;

	if (!--provider->users && provider->fini)
		provider->fini(&info);
}

void provider_put_table(const DAT_PROVIDER *table)
{
	providers_guard();
	struct provider *provider = providers;

	while (provider && !(provider->table == table && provider->users))
		provider = provider->next;
	if (provider)
		provider_put(provider);
}
