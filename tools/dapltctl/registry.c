// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "common/builtin.h"
#include "libdat.h"
#include "registry.h"

static void registry_fill(struct registry *registry)
{
	void *library = dlopen(LIBDAT_SONAME, RTLD_NOW);
	uint32_t (*list)(int room, int *count, struct dat_provider_info **slots);
	struct dat_provider_info *slots[MOST_NAMES];
	struct link_map *map;

	list = library ? dlsym(library, "dat_registry_list_providers") : NULL;
	if (!list || dlinfo(library, RTLD_DI_LINKMAP, &map)) {
		snprintf(registry->trouble, sizeof(registry->trouble), "%s", dlerror());
		return;
	}
	snprintf(registry->library, sizeof(registry->library), "%s", map->l_name);
	registry->ours = dlsym(library, "daplt_registry");
	for (size_t i = 0; i < MOST_NAMES; i++)
		slots[i] = &registry->names[i];
	if (!list(MOST_NAMES, &registry->count, slots))
		*registry->trouble = '\0';
}

/*
 * Asks what a program would find with @override, which may be NULL, as its DAT_OVERRIDE.
 * A child does that, because libdat2 reads its file only once, and OFA's can crash on it.
 */
const struct registry *registry_ask(const char *override)
{
	struct registry *registry = mmap(NULL, sizeof(*registry), PROT_READ | PROT_WRITE,
					 MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	pid_t child = registry == MAP_FAILED ? -1 : 0;

	if (!child) {
		strcpy(registry->trouble, "libdat2 crashes or fails as it reads its file");
		child = fork();
	}
	if (child < 0)
		fail("cannot start a process: %s", strerror(errno));
	if (!child) {
		dup2(open("/dev/null", O_WRONLY), STDOUT_FILENO);
		dup2(STDOUT_FILENO, STDERR_FILENO);
		if (override)
			setenv("DAT_OVERRIDE", override, 1);
		else
			unsetenv("DAT_OVERRIDE");
		registry_fill(registry);
		_exit(0);
	}
	waitpid(child, NULL, 0);
	return registry;
}

bool registry_lists(const struct registry *registry, const DAT_PROVIDER_INFO *info)
{
	for (DAT_COUNT i = 0; i < registry->count; i++)
		if (info_equal(&registry->names[i], info))
			return true;
	return false;
}

/* The first entry that @registry lists as @info, or NULL. */
const struct line *registry_line(const struct registry *registry, const struct datconf *conf,
				 const DAT_PROVIDER_INFO *info)
{
	for (struct line *line = conf->lines; line < datconf_end(conf); line++) {
		DAT_PROVIDER_INFO offer = registry->ours ? line_offer(line) : line->info;

		if (line->kind == LINE_ENTRY && info_equal(&offer, info))
			return line;
	}
	return NULL;
}

/* The interface that @registry serves @name from when no entry does, or NULL. */
char *registry_builtin(const struct registry *registry, const char *name)
{
	char interface[IF_NAMESIZE];

	return registry->ours && builtin_find(name, interface) ? format("%s", interface) : NULL;
}

/* OFA's libdat2 has no call that names its file, but has the path among its strings. */
static const char *compiled_path(const char *library)
{
	FILE *file = fopen(library, "re");
	const char *found = NULL;
	char *string = NULL;
	size_t room;

	while (file && !found && getdelim(&string, &room, '\0', file) > 0)
		if (*string == '/' && !strcmp(basename(string), "dat.conf") &&
		    strcmp(string, DATCONF_PATH))
			found = string;
	if (file)
		fclose(file);
	return found;
}

/* What libdat2 reads without DAT_OVERRIDE. If no such file exists, the one to create. */
const char **system_files(void)
{
	static const char *paths[DATCONF_FILES + 1];
	const struct registry *registry;

	if (paths[0])
		return paths;
	registry = registry_ask("/dev/null");
	if (registry->ours || !*registry->library)
		datconf_system_paths(paths);
	else
		paths[0] = compiled_path(registry->library);
	/* OFA's falls back to this too. */
	if (!paths[0] || access(paths[0], F_OK))
		paths[0] = DATCONF_PATH;
	return paths;
}

const char **files_in_use(const char *override)
{
	const char **paths = checked(calloc(2, sizeof(*paths)));

	paths[0] = override;
	return override ? paths : system_files();
}

static bool same_file(const char *one, const char *other)
{
	struct stat first, second;

	return !strcmp(one, other) || (!stat(one, &first) && !stat(other, &second) &&
				       first.st_dev == second.st_dev &&
				       first.st_ino == second.st_ino);
}

/* system_files(), followed by those that only another libdat2 would read. */
const char **all_system_files(void)
{
	const char **paths = checked(calloc(2 * DATCONF_FILES + 1, sizeof(*paths)));
	const char *usual[DATCONF_FILES];
	size_t usual_count = datconf_system_paths(usual), count = 0;

	for (const char **path = system_files(); *path; path++)
		paths[count++] = *path;
	for (size_t i = 0; i < usual_count; i++) {
		size_t known = 0;

		while (known < count && !same_file(paths[known], usual[i]))
			known++;
		if (known == count)
			paths[count++] = usual[i];
	}
	return paths;
}
