// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* The released names: the provider's symbols and the module's parameters. Only add to them. */
#include "admin.h"

TEST(pinned_symbols)
{
	admin_start();
	EXPECT_STR(admin("readelf -W --dyn-syms $BUILD/lib/libdaplt.so.2 | %s | LC_ALL=C sort",
			 "sed -n '/ UND /d; s/.* DEFAULT .* //p'"),
		   "DAPLT_2.0\n"
		   "dapl_extensions@@DAPLT_2.0\n"
		   "dat_cno_fd_create@@DAPLT_2.0\n"
		   "dat_cno_trigger@@DAPLT_2.0\n"
		   "dat_csp_create@@DAPLT_2.0\n"
		   "dat_csp_free@@DAPLT_2.0\n"
		   "dat_csp_query@@DAPLT_2.0\n"
		   "dat_ep_common_connect@@DAPLT_2.0\n"
		   "dat_ep_post_rdma_read_to_rmr@@DAPLT_2.0\n"
		   "dat_ep_post_send_with_invalidate@@DAPLT_2.0\n"
		   "dat_provider_fini@@DAPLT_2.0\n"
		   "dat_provider_init@@DAPLT_2.0\n"
		   "dat_registry_providers_related@@DAPLT_2.0\n"
		   "dat_rmr_create_for_ep@@DAPLT_2.0\n");
	EXPECT(strstr(admin("readelf -d $BUILD/lib/libdaplt.so.2"), "soname: [libdaplt.so.2]"));
}

TEST(pinned_parameters)
{
	admin_start();
	EXPECT_STR(admin("cd /sys/module/daplt/parameters && grep -H . *"),
		   "allow_siw:Y\n"
		   "max_entries:4194304\n"
		   "max_objects:262144\n"
		   "peer_timeout:30\n"
		   "request_timeout:120\n");
	EXPECT_STR(admin("stat -c %%a /sys/module/daplt/parameters/* | uniq"), "644\n");
}
