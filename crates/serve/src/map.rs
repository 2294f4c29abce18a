//! Lays out a map in the Web Mercator projection, in which the outline of the land and any tiles are drawn.

use std::f64::consts::PI;

use ehri_kg_browse::Position;

/// The width of the world in the units of `assets/land.svg`.
const WORLD: f64 = 8192.0;
/// The projection reaches no further.
const HIGHEST_LATITUDE: f64 = 85.0;
/// Without tiles a map shows only coasts, so it must be wide enough to have some.
const NARROWEST: f64 = WORLD / 8.0;
const NARROWEST_WITH_TILES: f64 = WORLD / 8192.0;
const MARGIN: f64 = 1.15;
/// About how many tiles span a map.
const TILES_ACROSS: f64 = 3.0;

pub struct Tile {
    pub address: String,
    pub x: f64,
    pub y: f64,
    pub size: f64,
}

/// The part of the world that is shown.
pub struct View {
    pub x: f64,
    pub y: f64,
    pub width: f64,
    pub height: f64,
    pub tiles: Vec<Tile>,
}

pub fn project(Position { latitude, longitude }: Position) -> [f64; 2] {
    let latitude = latitude.clamp(-HIGHEST_LATITUDE, HIGHEST_LATITUDE).to_radians();
    [(longitude + 180.0) / 360.0, 0.5 - (PI / 4.0 + latitude / 2.0).tan().ln() / (2.0 * PI)].map(|share| share * WORLD)
}

impl View {
    /// Shows the points, but for the share `left_out` that is furthest out on each side. `shape` is width ÷ height.
    pub fn around(points: &[[f64; 2]], left_out: f64, shape: f64, tiles: Option<&str>) -> Self {
        let [(x, width), (y, height)] = [0, 1].map(|axis| {
            let mut values: Vec<_> = points.iter().map(|point| point[axis]).collect();
            values.sort_by(f64::total_cmp);
            let outside = (values.len() as f64 * left_out) as usize;
            let (low, high) = (values[outside], values[values.len() - 1 - outside]);
            (f64::midpoint(low, high), (high - low) * MARGIN)
        });
        let width = width.max(height * shape).max(if tiles.is_some() { NARROWEST_WITH_TILES } else { NARROWEST });
        let height = width / shape;
        let mut view = Self { x: x - width / 2.0, y: y - height / 2.0, width, height, tiles: Vec::new() };
        view.tiles = tiles.map(|pattern| view.tiles(pattern)).unwrap_or_default();
        view
    }

    pub fn contains(&self, [x, y]: [f64; 2]) -> bool {
        (self.x..=self.x + self.width).contains(&x) && (self.y..=self.y + self.height).contains(&y)
    }

    fn tiles(&self, pattern: &str) -> Vec<Tile> {
        let zoom = (WORLD * TILES_ACROSS / self.width).log2().round().max(0.0);
        let size = WORLD / zoom.exp2();
        let numbers = |start: f64, length: f64| {
            (start.max(0.0) / size) as u32..((start + length).min(WORLD) / size).ceil() as u32
        };
        let tile = |column: u32, row: u32| Tile {
            address: pattern
                .replace("{z}", &zoom.to_string())
                .replace("{x}", &column.to_string())
                .replace("{y}", &row.to_string()),
            x: f64::from(column) * size,
            y: f64::from(row) * size,
            size,
        };
        numbers(self.x, self.width)
            .flat_map(|column| numbers(self.y, self.height).map(move |row| tile(column, row)))
            .collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_tiles_cover_the_point() {
        let point = project(Position { latitude: 52.37, longitude: 4.9 });
        let view = View::around(&[point], 0.0, 1.5, Some("{z}/{x}/{y}"));
        let covers = |tile: &&Tile| {
            (tile.x..tile.x + tile.size).contains(&point[0]) && (tile.y..tile.y + tile.size).contains(&point[1])
        };
        // By the usual formula for tiles: x = 2^z (λ + 180) / 360, and y = 2^z (1 - asinh(tan φ) / π) / 2.
        let y = (32768.0 * (1.0 - 52.37_f64.to_radians().tan().asinh() / PI) / 2.0) as u32;
        assert_eq!(view.tiles.iter().find(covers).unwrap().address, format!("15/16830/{y}"));
        assert!(view.contains(point) && view.tiles.len() < 30);
    }
}
