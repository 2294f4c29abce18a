//! Tests that drive the real binary. They are one program, so that it is linked once.

mod cases;
mod clean;
mod convert;
mod ehri;
mod machine;
mod network;
mod support;
