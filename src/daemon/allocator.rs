//! One setting of glibc's allocator, which `make bench PARTS=storm` shows to be worth a third of the peak.

/// hyper keeps a read buffer of 400 kB for each connection that has carried a page. In a mapping of its own such a
/// buffer costs nothing while it is idle; left alone, glibc soon serves it from memory that is already resident.
pub fn map_large_blocks() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    for (setting, bytes) in [(libc::M_MMAP_THRESHOLD, 128 << 10), (libc::M_TRIM_THRESHOLD, 2 << 20)] {
        // SAFETY: it takes two integers, and holds the allocator's lock. A refusal only costs memory.
        #[allow(unsafe_code)]
        unsafe {
            libc::mallopt(setting, bytes)
        };
    }
}
