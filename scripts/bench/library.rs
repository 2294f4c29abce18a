//! Runs a mapping through the library and prints its number of quads, so that the benchmark can time that interface.

use ehri_kg_engine::{Mapping, Options};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mapping = Mapping::load(&std::env::args().nth(1).ok_or("usage: library MAPPING")?)?;
    let mut count = 0;
    mapping.for_each_quad(&Options::default(), |quad| {
        std::hint::black_box(quad);
        count += 1;
    })?;
    println!("{count}");
    Ok(())
}
