//! A slice that is either owned or part of a mapped file, and is read in the same way in both cases.

use std::ops::{Deref, Range};
use std::sync::Arc;

use bytemuck::Pod;
use memmap2::Mmap;

pub struct Array<T: 'static> {
    /// Points into `_owner`, and is lent out only for as long as `self` is.
    items: &'static [T],
    _owner: Arc<dyn Send + Sync>,
}

impl<T: Pod + Send + Sync> Array<T> {
    /// `None` if the range is outside the file, or does not hold whole and aligned items.
    pub fn mapped(file: &Arc<Mmap>, bytes: Range<usize>) -> Option<Self> {
        let items: *const [T] = bytemuck::try_cast_slice(file.get(bytes)?).ok()?;
        // SAFETY: the mapping stays at its address until the last `Arc` of it is dropped, and one is kept here.
        Some(Self { items: unsafe { &*items }, _owner: file.clone() })
    }
}

impl<T: Send + Sync> From<Vec<T>> for Array<T> {
    fn from(items: Vec<T>) -> Self {
        let owner = Arc::new(items);
        // SAFETY: nothing else can reach the vector, so its items neither move nor change until `owner` is dropped.
        Self { items: unsafe { &*std::ptr::from_ref(owner.as_slice()) }, _owner: owner }
    }
}

impl<T> Deref for Array<T> {
    type Target = [T];

    #[inline]
    fn deref(&self) -> &[T] {
        self.items
    }
}
