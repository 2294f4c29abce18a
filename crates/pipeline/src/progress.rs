//! How long work tells its caller where it is.

/// One task runs at a time.
pub trait Progress: Sync {
    /// `total` is the number of pages, if that is known.
    fn begin(&self, task: &str, total: Option<u64>);

    /// One more page is done.
    fn advance(&self);

    fn end(&self);

    /// Something that happened on the way, such as a retry.
    fn note(&self, message: &str);
}
