// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* dapltctl doctor: checks everything between a DAT program and the wire, and names the cures. */
#include <dlfcn.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include "libdat.h"
#include "libibverbs.h"
#include "registry.h"

#define MEMLOCK_USELESS	(256 << 10)
#define MEMLOCK_LOW	(64 << 20)
#define LINK_CURE	"check the cable, run ip link set IFACE up, or start a subnet manager"

/* A note is about another provider's entry; text output only counts those, unless asked. */
enum level { OK, NOTE, WARNING, FAULT, LEVELS };

static const char *const level_names[] = { "ok", "note", "warning", "fault" };
static unsigned int totals[LEVELS];
static bool verbose, module_works;

static void finding(enum level level, const char *check, const char *subject,
		    const struct line *line, const char *message, const char *cure)
{
	totals[level]++;
	if (level != NOTE || verbose) {
		say("%-8s%s: %s", level_names[level], subject, message);
		if (cure)
			say("        cure: %s", cure);
	}
	json_open(NULL, '{');
	json_string("check", check);
	json_string("status", level_names[level]);
	json_string("subject", subject);
	json_string("message", message);
	json_string("cure", cure);
	if (line) {
		json_number("line", line->number);
		json_string("name", line->fields[FIELD_NAME]);
		json_bool("registered", line->kind == LINE_ENTRY);
	}
	json_close('}');
}

static void check(enum level level, const char *name, const char *message, const char *cure)
{
	finding(level, name, name, NULL, message, cure);
}

static void check_module(void)
{
	struct daplt_info info;
	struct stat status;
	struct fault fault;
	int fd = device_open(&fault);

	if (fd < 0) {
		check(FAULT, access("/sys/module/daplt", F_OK) ? "module" : "device", fault.cause,
		      fault.cure);
		return;
	}
	if (device_check(fd, &info, &fault)) {
		check(FAULT, fault.error == EPROTO ? "abi" : "device", fault.cause, fault.cure);
	} else {
		module_works = true;
		check(OK, "module", format("daplt %s is loaded", info.out_version), NULL);
		check(OK, "abi", format("version %u", info.out_abi), NULL);
		if (!fstat(fd, &status) && (status.st_mode & 0666) != 0666)
			check(WARNING, "device", "not every user can open " DEVICE_NODE, NODE_CURE);
		else
			check(OK, "device", "every user can open " DEVICE_NODE, NULL);
	}
	close(fd);
}

static void check_libibverbs(void)
{
	struct fault fault;

	if (load_libibverbs(&fault))
		check(FAULT, "libibverbs", fault.cause, fault.cure);
	else
		check(OK, "libibverbs", "it loads", NULL);
}

/* Returns what the IA would be on, or NULL. Without the module, only the address is checked. */
static char *check_path(const char *parameters, struct fault *fault)
{
	struct daplt_ia_query answer;
	struct daplt_ia_attr *attr = &answer.out_attr;

	if (!module_works)
		return device_locate(parameters, &answer.out_address, fault) ? NULL :
		       format("%s, not tried", address_text(&answer.out_address, false));
	if (probe(parameters, &answer, fault) || probe_verbs(attr->device, fault))
		return NULL;
	if (!port_active(attr->device, attr->port)) {
		set_fault(fault, ENETDOWN, LINK_CURE, "the link of %s is down", attr->device);
		return NULL;
	}
	return format("%s on %s port %u", address_text(&answer.out_address, false), attr->device,
		      attr->port);
}

/* An unused port may well be down, so it is a fault only if all are. */
static void check_ports(void)
{
	struct rdma_port *ports;
	size_t count = list_ports(&ports);
	bool any = false;

	for (struct rdma_port *port = ports; port < ports + count; port++) {
		char *subject = format("%s/%u", port->device, port->number), *found;
		struct fault fault;

		if (!port->active) {
			finding(WARNING, "port", subject, NULL, "the link is down", LINK_CURE);
			continue;
		}
		found = check_path(format("%s %u", port->device, port->number), &fault);
		if (found)
			finding(OK, "port", subject, NULL,
				format("%s, interface %s", found, port->interface), NULL);
		else
			finding(WARNING, "port", subject, NULL, fault.cause, fault.cure);
		any |= !!found;
	}
	if (!count)
		check(FAULT, "driver", "this host has no RDMA device", DRIVER_CURE);
	else if (!any)
		check(WARNING, "driver", "no RDMA port is ready", "see the warnings above");
}

static void check_memlock(void)
{
	enum level level = OK;
	struct rlimit limit;

	if (getrlimit(RLIMIT_MEMLOCK, &limit) || limit.rlim_cur == RLIM_INFINITY) {
		check(OK, "memlock", "unlimited", NULL);
		return;
	}
	if (limit.rlim_cur < MEMLOCK_LOW)
		level = limit.rlim_cur < MEMLOCK_USELESS ? FAULT : WARNING;
	check(level, "memlock",
	      format("a process without CAP_IPC_LOCK can register %llu KiB",
		     (unsigned long long)limit.rlim_cur >> 10),
	      level == OK ? NULL :
	      "raise memlock in /etc/security/limits.conf, or LimitMEMLOCK= for a service");
}

static int check_library(const struct line *line, struct fault *fault)
{
	const char *name = line->fields[FIELD_LIBRARY];
	/* OFA's providers expect to find libdat2 loaded. */
	void *libdat = dlopen(LIBDAT_SONAME, RTLD_NOW | RTLD_GLOBAL);
	void *library = libdat ? dlopen(name, RTLD_NOW) : NULL;

	if (!library)
		return set_fault(fault, ENOENT, "install it and run ldconfig, or give its path",
				 "the library does not load: %s", dlerror());
	if (!dlsym(library, "dat_provider_init"))
		return set_fault(fault, ENOENT, "name " PROVIDER_SONAME,
				 "%s is not a DAT provider", name);
	return 0;
}

/* libdat2 uses the first of several entries whose library loads. */
static int check_shadow(const struct registry *registry, const struct line *line,
			struct fault *fault)
{
	for (const struct line *earlier = registry->lines; earlier < line; earlier++)
		if (lines_collide(earlier, line) &&
		    dlopen(earlier->fields[FIELD_LIBRARY], RTLD_NOW))
			return set_fault(fault, EEXIST, "remove or rename one of the two",
					 "line %u has the same name, and is used instead",
					 earlier->number);
	return 0;
}

/* Other providers may take other parameters, so this asks no name server about them. */
static int check_foreign_parameters(const struct line *line, struct fault *fault)
{
	struct in6_addr address;
	char name[256];

	if (sscanf(line->fields[FIELD_PARAMETERS], "%255s", name) != 1 || strchr(name, '.') ||
	    inet_pton(AF_INET6, name, &address) == 1 || if_nametoindex(name) ||
	    !access(format(RDMA_CLASS "/%s", name), F_OK))
		return 0;
	return set_fault(fault, ENODEV, "use another entry; dapltctl conf prints daplt's",
			 "no such interface or RDMA device: %s", name);
}

static bool stock_programs_find(const struct registry *registry, const struct line *line)
{
	struct line asked = *line;

	asked.api_major = 2;
	asked.api_minor = 0;
	asked.thread_safe = false;
	for (size_t i = 0; i < registry->count; i++)
		if (lines_collide(&registry->lines[i], &asked))
			return true;
	return false;
}

static void check_entry(const struct registry *registry, const struct line *line, bool named)
{
	char *subject = format("%s:%u: %s", registry->path, line->number, line->fields[FIELD_NAME]);
	bool ours = line_is_daplt(line);
	const char *found = NULL;
	struct fault fault;

	if (!check_shadow(registry, line, &fault) && !check_library(line, &fault)) {
		if (ours)
			found = check_path(line->fields[FIELD_PARAMETERS], &fault);
		else if (!check_foreign_parameters(line, &fault))
			found = format("served by %s, not tried", line->fields[FIELD_LIBRARY]);
	}
	if (!found)
		finding(ours || named ? FAULT : NOTE, "entry", subject, line, fault.cause,
			fault.cure);
	else if (!stock_programs_find(registry, line))
		finding(named ? FAULT : ours ? WARNING : NOTE, "entry", subject, line,
			"programs built with the stock headers do not find it",
			"they ask for u2.0 nonthreadsafe: add a line with those words");
	else
		finding(OK, "entry", subject, line, found, NULL);
}

static bool is_named(const struct line *line, char **names)
{
	for (; *names && line->fields[FIELD_NAME]; names++)
		if (!strcmp(*names, line->fields[FIELD_NAME]))
			return true;
	return false;
}

static void check_file(enum level level, const char *path, const char *message, const char *cure)
{
	finding(level, "file", path, NULL, message, cure);
}

static void check_presence(const struct registry *registry, char **names)
{
	const struct line *end = registry->lines + registry->count, *line;

	for (char **name = names; *name; name++) {
		for (line = registry->lines; line < end; line++)
			if (line->kind == LINE_ENTRY && !strcmp(line->fields[FIELD_NAME], *name))
				break;
		if (line == end)
			check_file(FAULT, registry->path,
				   format("no usable entry is named %s", *name),
				   "use a name that it has, or see dapltctl conf --as");
	}
	for (line = registry->lines; line < end; line++)
		if (line->kind == LINE_ENTRY && line_is_daplt(line))
			return;
	if (!*names)
		check_file(FAULT, registry->path, "no usable entry is daplt's",
			   "run dapltctl conf --write");
}

static void check_registry(const char *path, char **names)
{
	struct registry registry;
	int error = registry_read(&registry, path);
	struct stat status;

	if (error) {
		check_file(FAULT, path, format("cannot read it: %s", strerror(error)),
			   error == ENOENT ? "run dapltctl conf --write, or correct DAT_OVERRIDE" :
					     "make it a text file with mode 0644");
		return;
	}
	if (registry.binary) {
		check_file(FAULT, path, "it has NUL bytes, as UTF-16 text does",
			   "save it as ASCII or UTF-8");
		return;
	}
	if (!stat(path, &status) && S_ISREG(status.st_mode) && !(status.st_mode & 0004))
		check_file(WARNING, path, "not every user can read it", "give it mode 0644");

	for (struct line *line = registry.lines; line < registry.lines + registry.count; line++) {
		bool named = is_named(line, names);

		if (line->kind == LINE_ENTRY && (named || !*names))
			check_entry(&registry, line, named);
		else if (line->cause)
			finding(line->kind == LINE_BROKEN ? FAULT : WARNING, "entry",
				format("%s:%u", path, line->number), line, line->cause, line->cure);
	}
	check_presence(&registry, names);
}

static int doctor(int argc, char **argv)
{
	static const struct option options[] = {
		{ "file", required_argument, NULL, 'f' },
		{ "verbose", no_argument, NULL, 'v' },
		JSON_OPTION, HELP_OPTION, {}
	};
	const char *path = strdupa(registry_path());
	int letter;

	while ((letter = next_option(argc, argv, ":f:vjh", options)) != -1) {
		verbose |= letter == 'v';
		if (letter == 'f')
			path = optarg;
	}
	/* Loading a provider loads libdat2, which must not read the file as well: see libdat.h. */
	setenv("DAT_OVERRIDE", "/dev/null", 1);
	json_open(NULL, '{');
	json_open("findings", '[');
	check_module();
	check_libibverbs();
	check_ports();
	check_memlock();
	check_registry(path, argv + optind);
	json_close(']');
	json_number("faults", totals[FAULT]);
	json_number("warnings", totals[WARNING]);
	json_close('}');

	if (totals[NOTE] && !verbose)
		say("note    entries of other providers that cannot work here: %u; see --verbose",
		    totals[NOTE]);
	say("%u fault%s, %u warning%s", totals[FAULT], totals[FAULT] == 1 ? "" : "s",
	    totals[WARNING], totals[WARNING] == 1 ? "" : "s");
	return totals[FAULT] ? EXIT_FAILURE : EXIT_SUCCESS;
}

const struct command doctor_command = {
	.name = "doctor",
	.summary = "check the host and dat.conf, and print the cure for each fault",
	.help = "Usage: dapltctl doctor [--file FILE] [--verbose] [NAME...]\n"
		"Check the module, libibverbs, the ports, the locked-memory limit and dat.conf.\n"
		"With NAMEs, try those entries, whatever their provider, and no others.\n\n"
		"  -f, --file FILE        in place of $DAT_OVERRIDE or " SYSTEM_REGISTRY "\n"
		"  -v, --verbose          list the unusable entries of other providers too\n",
	.run = doctor,
};
