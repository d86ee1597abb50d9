// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * dapltctl doctor: whether an rxe device still connects. Setting its interface down, or a
 * packet that has no route, fails the QP that carries all connection requests, for good. The
 * port stays active, and in Linux 6.1 so does that QP; so the only test is to send a request.
 */
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include "findings.h"
#include "libdat.h"

#define REQUEST_TIMEOUT_US	5000000
#define EXIT_DEAD		3

/* False also if no request could be made: the other checks say why. */
static bool request_is_lost(void)
{
	DAT_EVD_FLAGS flags = DAT_EVD_CR_FLAG | DAT_EVD_CONNECTION_FLAG | DAT_EVD_DTO_FLAG;
	struct sockaddr_in own = { AF_INET, 0, { htonl(INADDR_LOOPBACK) } };
	DAT_HANDLE async_evd = DAT_HANDLE_NULL, ia, pz, evd, psp, ep;
	DAT_CONN_QUAL qualifier;
	DAT_EVENT event;
	DAT_COUNT more;

	load_libdat();
	return !dat.ia_openv("rxe", 1, &async_evd, &ia, DAT_VERSION_MAJOR, DAT_VERSION_MINOR,
			     DAT_FALSE) &&
	       !dat.pz_create(ia, &pz) && !dat.evd_create(ia, 4, DAT_HANDLE_NULL, flags, &evd) &&
	       !dat.psp_create_any(ia, &qualifier, evd, DAT_PSP_CONSUMER_FLAG, &psp) &&
	       !dat.ep_create(ia, pz, evd, evd, evd, NULL, &ep) &&
	       !dat.ep_connect(ep, (void *)&own, qualifier, REQUEST_TIMEOUT_US, 0, NULL,
			       DAT_QOS_BEST_EFFORT, DAT_CONNECT_DEFAULT_FLAG) &&
	       !dat.evd_wait(evd, DAT_TIMEOUT_INFINITE, 1, &event, &more) &&
	       event.event_number != DAT_CONNECTION_REQUEST_EVENT;
}

/*
 * For a port that is ready, before libdat2 is loaded. Only rxe has this counter, and only
 * in the host's network namespace. From another, the request itself could find no route.
 */
bool rxe_is_dead(const struct rdma_port *port)
{
	int status, entry;
	pid_t child;

	if (access(format(RDMA_CLASS "/%s/ports/%u/hw_counters/link_downed", port->device,
			  port->number), F_OK))
		return false;
	child = fork();
	if (child < 0)
		fail("cannot start a process: %s", strerror(errno));
	if (child)
		return waitpid(child, &status, 0) == child && WIFEXITED(status) &&
		       WEXITSTATUS(status) == EXIT_DEAD;

	dup2(open("/dev/null", O_WRONLY), STDOUT_FILENO);
	dup2(STDOUT_FILENO, STDERR_FILENO);
	entry = memfd_create("dat.conf", 0);
	dprintf(entry, "rxe u2.0 nonthreadsafe default %s daplt.2.0 \"%s %u\" \"\"\n",
		PROVIDER_SONAME, port->device, port->number);
	setenv("DAT_OVERRIDE", format("/proc/self/fd/%d", entry), 1);
	_exit(request_is_lost() ? EXIT_DEAD : EXIT_SUCCESS);
}
