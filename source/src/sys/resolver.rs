//! How a static program looks up the names of hosts.

/// Has a static glibc look names up in `/etc/hosts` and DNS alone. It belongs before the first look-up.
///
/// `/etc/nsswitch.conf` may name plugins, such as systemd's. They are built for the host's own glibc, and loading
/// them into a program that carries another can crash it.
#[cfg(all(target_env = "gnu", target_feature = "crt-static"))]
pub fn avoid_name_service_plugins() {
    use std::ffi::{c_char, c_int};

    unsafe extern "C" {
        fn __nss_configure_lookup(database: *const c_char, services: *const c_char) -> c_int;
    }
    // SAFETY: this is its declaration in `nss.h`, and both strings end in a zero and are never freed.
    unsafe { __nss_configure_lookup(c"hosts".as_ptr(), c"files dns".as_ptr()) };
}

#[cfg(not(all(target_env = "gnu", target_feature = "crt-static")))]
pub fn avoid_name_service_plugins() {}
