/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The DAT calls under test. Each fails the case if it makes a system call that it should not. */
#ifndef TESTING_BYPASS_STEPS_H
#define TESTING_BYPASS_STEPS_H

#include "fixture.h"
#include "standin/standin.h"

/* Defines the case DEVICE_NAME, which calls run_NAME() with a stand-in's model, or with NULL. */
#define CASE_ON(device, model, name)							\
	static void test_##device##_##name(void);					\
	TEST(device##_##name)								\
	{										\
		run_##name(model);							\
	}
#define ON_SOFT(name)		CASE_ON(soft, NULL, name)
#define ON_MLX5(name)		CASE_ON(standin_mlx5, &standin_mlx5, name)
#define ON_BNXT_RE(name)	CASE_ON(standin_bnxt_re, &standin_bnxt_re, name)

/* Two IAs in this process */
extern struct pair pair;

/* Opens the IAs on a stand-in, or on the guest's soft device if @model is NULL. */
void open_nodes(const struct model *model);
/* Connects two new EPs, of which the server's uses @srq if there is one. */
void connect_nodes(DAT_SRQ_HANDLE srq);

/* Adds a range of @region to the work's local segments. */
void add_local(struct work *work, const struct region *region, size_t offset, size_t length);
void set_remote(struct work *work, const struct region *region, size_t offset);

/* A request may ring a soft driver's doorbell. Nothing else may make any call. */
void post(DAT_EP_HANDLE ep, const struct work *work, uint64_t id);
void post_shared(DAT_SRQ_HANDLE srq, const struct work *work, uint64_t id);
void expect_empty(DAT_EVD_HANDLE evd);
/* Polls until there is an event, which must have this number. */
DAT_EVENT dequeue(DAT_EVD_HANDLE evd, int number);

#endif
