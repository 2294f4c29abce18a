//! How long work tells its caller where it is.

/// One task runs at a time.
pub trait Progress: Sync {
    /// `total` is the number of pages, if that is known.
    fn begin(&self, task: &str, total: Option<u64>);

    /// One more page is done. `items` is 0 if the task does not count them.
    fn advance(&self, items: u64);

    /// One page of the total needs no work.
    fn skip(&self);

    fn end(&self);

    /// Something that happened on the way, such as a retry.
    fn note(&self, message: &str);

    /// Whether the caller wants the work to end before its next request.
    fn is_stopped(&self) -> bool {
        false
    }
}

/// For tasks that are too short and too frequent to show.
pub(crate) struct NotesOnly<'a>(pub &'a dyn Progress);

impl Progress for NotesOnly<'_> {
    fn begin(&self, _: &str, _: Option<u64>) {}

    fn advance(&self, _: u64) {}

    fn skip(&self) {}

    fn end(&self) {}

    fn note(&self, message: &str) {
        self.0.note(message);
    }
}
