//! The allocator: mimalloc, with a limit that a process can set on itself.

use std::alloc::{GlobalAlloc, Layout};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicI32, AtomicIsize};

use mimalloc::MiMalloc;

/// The exit status for passing the limit. While it is 0 there is no limit, and nothing is counted.
static STATUS: AtomicI32 = AtomicI32::new(0);
static BYTES_LEFT: AtomicIsize = AtomicIsize::new(0);

/// From now on the process ends with `status` when it holds `bytes` more than it does now.
#[cfg(feature = "serve")]
pub fn limit(bytes: usize, status: i32) {
    BYTES_LEFT.store(bytes.try_into().unwrap_or(isize::MAX / 2), Relaxed);
    STATUS.store(status, Relaxed);
}

/// Negative for memory that is given back.
#[inline(always)]
fn take(bytes: isize) {
    if STATUS.load(Relaxed) != 0 {
        count(bytes);
    }
}

/// Two threads could lose one of their counts here. Only one does the work, and this is far quicker than being exact.
#[inline(never)]
fn count(bytes: isize) {
    let left = BYTES_LEFT.load(Relaxed) - bytes;
    BYTES_LEFT.store(left, Relaxed);
    if left < 0 {
        std::process::exit(STATUS.swap(0, Relaxed));
    }
}

pub struct Allocator;

// SAFETY: every call goes to mimalloc as it is.
unsafe impl GlobalAlloc for Allocator {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        take(layout.size() as isize);
        unsafe { MiMalloc.alloc(layout) }
    }

    #[inline]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        take(layout.size() as isize);
        unsafe { MiMalloc.alloc_zeroed(layout) }
    }

    #[inline]
    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        take(-(layout.size() as isize));
        unsafe { MiMalloc.dealloc(pointer, layout) }
    }

    #[inline]
    unsafe fn realloc(&self, pointer: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        take(size as isize - layout.size() as isize);
        unsafe { MiMalloc.realloc(pointer, layout, size) }
    }
}
