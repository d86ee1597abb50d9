// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* dapltctl doctor: checks everything between a DAT program and the wire, and names the cures. */
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include "findings.h"
#include "libibverbs.h"

#define MEMLOCK_USELESS	(256 << 10)
#define MEMLOCK_LOW	(64 << 20)
#define LINK_CURE	"check the cable, run ip link set IFACE up, or start a subnet manager"
#define RXE_CURE	"run rdma link delete %s; rdma link add %s type rxe netdev %s"

static const char *const level_names[] = { "ok", "note", "warning", "fault" };
static unsigned int totals[LEVELS];
static bool verbose, module_works;

void finding(enum level level, const char *check, const char *subject, const struct line *line,
	     const char *message, const char *cure)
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
char *check_path(const char *parameters, struct fault *fault)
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

/* An unused port may well be down or have no address. */
static void check_ports(void)
{
	struct rdma_port *ports;
	ssize_t count = list_ports(&ports);
	struct fault *faults;
	bool any = false;
	char **found;

	if (count < 0)
		fail("out of memory");
	faults = checked(calloc(count + 1, sizeof(*faults)));
	found = checked(calloc(count + 1, sizeof(*found)));
	for (ssize_t i = 0; i < count; i++) {
		if (ports[i].active)
			found[i] = check_path(format("%s %u", ports[i].device, ports[i].number),
					      &faults[i]);
		else
			set_fault(&faults[i], ENETDOWN, LINK_CURE, "the link is down");
		any |= !!found[i];
	}
	for (ssize_t i = 0; i < count; i++) {
		char *subject = format("%s/%u", ports[i].device, ports[i].number);

		if (found[i] && rxe_is_dead(&ports[i]))
			finding(FAULT, "port", subject, NULL,
				"it connects nothing, as rxe does once its interface has been down",
				format(RXE_CURE, ports[i].device, ports[i].device,
				       ports[i].interface));
		else if (found[i])
			finding(OK, "port", subject, NULL,
				format("%s, interface %s", found[i], ports[i].interface), NULL);
		else
			finding(any && faults[i].error == EADDRNOTAVAIL ? NOTE : WARNING, "port",
				subject, NULL, faults[i].cause, faults[i].cure);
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

static void check_variables(void)
{
	for (char **one = environ; *one; one++) {
		char *name = format("%.*s", (int)strcspn(*one, "="), *one);

		if (!strncmp(name, "DAPL_", strlen("DAPL_")) && !options_use_variable(name))
			finding(WARNING, "variable", name, NULL, "it has no effect on daplt",
				"unset it; daplt(7) lists the variables that have one");
	}
}

static int doctor(int argc, char **argv)
{
	static const struct option options[] = {
		{ "file", required_argument, NULL, 'f' },
		{ "verbose", no_argument, NULL, 'v' },
		JSON_OPTION, HELP_OPTION, {}
	};
	const char *path = getenv("DAT_OVERRIDE");
	int letter;

	while ((letter = next_option(argc, argv, ":f:vjh", options)) != -1) {
		verbose |= letter == 'v';
		if (letter == 'f')
			path = optarg;
	}
	json_open(NULL, '{');
	json_open("findings", '[');
	check_module();
	check_libibverbs();
	check_ports();
	check_memlock();
	check_variables();
	check_names(path ? strdupa(path) : NULL, argv + optind);
	json_close(']');
	json_number("faults", totals[FAULT]);
	json_number("warnings", totals[WARNING]);
	json_close('}');

	if (totals[NOTE] && !verbose)
		say("note    spare ports, and entries that are of no use here: %u; see --verbose",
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
		"Say which provider a program gets by default.\n"
		"With NAMEs, try those entries, whatever their provider, and no others.\n\n"
		"  -f, --file FILE        in place of $DAT_OVERRIDE or the file that libdat2 reads\n"
		"  -v, --verbose          list the notes too\n",
	.run = doctor,
};
