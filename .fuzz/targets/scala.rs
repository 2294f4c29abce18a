//! Any text is translated, or refused with a line that it has.
#![no_main]

use ehri_kg_script::{Language, Library};

libfuzzer_sys::fuzz_target!(|text: &str| {
    if let Err(error) = Library::compile(Language::Scala, text) {
        assert!((1..=text.split(['\n', '\r']).count()).contains(&error.line), "{}", error.message);
    }
});
