# SPDX-License-Identifier: GPL-2.0
# For RHEL and its rebuilds. "make rpm" builds it; see docs/install.md.

Name:		daplt
Version:	0.2.0
Release:	1%{?dist}
Summary:	Kernel agent and provider for DAT (uDAPL) programs
License:	GPL-2.0-only OR BSD-2-Clause
Source0:	daplt-%{version}.tar.gz
BuildRequires:	gcc make rdma-core-devel

# The ioctl ABI changes only with the second number of the release. Conflicts, not Requires,
# holds the two halves together, because a container has the provider without the module.
%global series %{lua: print((rpm.expand("%{version}"):gsub("%.%d+$", "")))}
%global next_series %{lua: print((rpm.expand("%{series}"):gsub("%d+$", function(n) return tonumber(n) + 1 end)))}
%global about daplt runs DAT programs, unmodified, over InfiniBand, RoCE and iWARP.

%description
%{about}

%package dkms
Summary:	Source of the daplt kernel module, for DKMS
License:	GPL-2.0-only AND GPL-2.0-only WITH Linux-syscall-note
BuildArch:	noarch
Requires:	dkms gcc make kernel-devel
Requires(post,preun): dkms
Conflicts:	daplt-libs < %{series}, daplt-libs >= %{next_series}

%description dkms
%{about}
DKMS builds this source for each kernel. The module is loaded at boot.

%package libs
Summary:	The daplt DAT provider
Conflicts:	daplt-dkms < %{series}, daplt-dkms >= %{next_series}

%description libs
%{about}
This is the provider. It loads under the registry of daplt-dat2 or of dapl.

%package devel
Summary:	Development files for the daplt provider
Requires:	daplt-libs%{?_isa} = %{version}-%{release}
Requires:	(daplt-dat2-devel or dapl-devel)

%description devel
%{about}
This has the header of the module's ioctl interface, and the provider's link.

%package dat2
Summary:	DAT 2.0 registry
Conflicts:	dapl

%description dat2
%{about}
This is libdat2.so.2, for a host that does not have OFA's.

%package dat2-devel
Summary:	DAT 2.0 headers
Requires:	daplt-dat2%{?_isa} = %{version}-%{release}
Conflicts:	dapl-devel

%description dat2-devel
%{about}
These are the headers of libdat2.so.2, for a host that does not have OFA's.

%package dat1
Summary:	DAT 1.2 library
Conflicts:	compat-dapl

%description dat1
%{about}
This is libdat.so.1, which runs DAT 1.2 programs on the same provider.

%package dat1-devel
Summary:	DAT 1.2 headers
Requires:	daplt-dat1%{?_isa} = %{version}-%{release}
Conflicts:	compat-dapl-devel

%description dat1-devel
%{about}
These are the headers of libdat.so.1.

%package utils
Summary:	Administration and test commands for daplt
Requires:	daplt-libs%{?_isa} = %{version}-%{release}

%description utils
%{about}
dapltctl configures, diagnoses and observes a host; daplt-report tests an adapter.

%prep
%setup -q

%build
%make_build tools V=1 CFLAGS="%{optflags}" LDFLAGS="%{?build_ldflags}"

%install
make install install-dkms DESTDIR=%{buildroot} PREFIX=%{_prefix} LIBDIR=%{_libdir} REGISTRY=yes
# rpm looks for sonames, and strips, only in executable files.
chmod 755 %{buildroot}%{_libdir}/*.so.*

# A failed build must not fail the transaction: the running kernel's headers may come later.
%post dkms
dkms add daplt/%{version} --rpm_safe_upgrade
dkms install daplt/%{version} --force ||
	echo "daplt: the module was not built. Install kernel-devel-$(uname -r), and run: dkms autoinstall" >&2

%preun dkms
dkms remove daplt/%{version} --all --rpm_safe_upgrade || :

%files dkms
%license COPYING
/usr/src/daplt-%{version}
%{_prefix}/lib/udev/rules.d/90-daplt.rules
%{_prefix}/lib/modprobe.d/daplt.conf
%{_prefix}/lib/modules-load.d/daplt.conf

%files libs
%license COPYING
%{_libdir}/libdaplt.so.2

%files devel
%{_includedir}/rdma/daplt.h
%{_libdir}/libdaplt.so

%files dat2
%license COPYING
%{_libdir}/libdat2.so.2

%files dat2-devel
%{_includedir}/dat2
%{_libdir}/libdat2.so
%{_libdir}/pkgconfig/dat2.pc

%files dat1
%license COPYING
%{_libdir}/libdat.so.1

%files dat1-devel
%{_includedir}/dat
%{_libdir}/libdat.so
%{_libdir}/pkgconfig/dat.pc

%files utils
%doc README.md docs/*.md
%{_bindir}/*
%{_mandir}/man?/*
%{_datadir}/bash-completion/completions/dapltctl
