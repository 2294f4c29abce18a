//! Tests that drive the real binary. They are one program, so that it is linked once.

mod cases;
mod clean;
mod convert;
mod docs;
mod ehri;
mod language;
mod limits;
mod link;
mod link_endpoints;
mod machine;
mod network;
mod output;
mod properties;
mod sources;
mod support;
