//! Keeps a thread, and the memory that it touches, on one NUMA node.

use crate::host::topology::Cpu;

/// Pins the calling thread to `cpus`, and has it prefer their node's memory.
#[cfg(target_os = "linux")]
pub fn pin_thread(cpus: &[Cpu]) {
    let mut set = rustix::thread::CpuSet::new();
    cpus.iter().for_each(|cpu| set.set(cpu.id));
    if let Err(error) = rustix::thread::sched_setaffinity(None, &set) {
        tracing::warn!(%error, "cannot pin a thread; it may move between CPUs");
    }
    // Containers usually forbid a policy. First touch by a pinned thread places memory just as well.
    if let Some(Err(error)) = crate::host::topology::common_node(cpus).map(prefer_node) {
        tracing::debug!(%error, "no memory policy was set");
    }
}

#[cfg(not(target_os = "linux"))]
pub fn pin_thread(_cpus: &[Cpu]) {}

/// Preferred, not bound: a full node should spill over, not end the process.
#[cfg(target_os = "linux")]
fn prefer_node(node: u32) -> std::io::Result<()> {
    let mut nodes = vec![0u64; node as usize / 64 + 2];
    nodes[node as usize / 64] = 1 << (node % 64);
    // SAFETY: the kernel reads no more bits than `nodes` has, and keeps no pointer.
    let status = unsafe {
        libc::syscall(
            libc::SYS_set_mempolicy,
            libc::MPOL_PREFERRED,
            nodes.as_ptr(),
            nodes.len() * 64,
        )
    };
    if status == 0 { Ok(()) } else { Err(std::io::Error::last_os_error()) }
}
