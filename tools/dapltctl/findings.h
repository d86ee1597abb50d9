/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* What the parts of dapltctl doctor share. */
#ifndef DAPLTCTL_FINDINGS_H
#define DAPLTCTL_FINDINGS_H

#include "common/datconf.h"
#include "dapltctl.h"

/* A note is about something unused; text output only counts those, unless asked. */
enum level { OK, NOTE, WARNING, FAULT, LEVELS };

/* doctor.c */
void finding(enum level level, const char *check, const char *subject, const struct line *line,
	     const char *message, const char *cure);
char *check_path(const char *parameters, struct fault *fault);

/* doctor_names.c */
void check_names(const char *override, char **names);

/* doctor_rxe.c */
bool rxe_is_dead(const struct rdma_port *port);

#endif
