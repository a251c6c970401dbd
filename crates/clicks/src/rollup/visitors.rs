//! Unique visitors, as sketches in the Apache DataSketches HLL format.

use datasketches::hll::{HllSketch, HllType, HllUnion};

/// 4,096 registers: a standard error of 1.6%, in 2 KiB at most.
pub(super) const SKETCH_PRECISION: u8 = 12;

/// Over any number of days and links.
pub(crate) struct VisitorUnion(Option<HllUnion>);

impl VisitorUnion {
    pub fn new() -> Self {
        Self(HllUnion::new(SKETCH_PRECISION).ok())
    }

    pub fn add(&mut self, stored: &[u8]) {
        if !stored.is_empty()
            && let (Some(union), Ok(sketch)) = (&mut self.0, HllSketch::deserialize(stored))
        {
            union.update(&sketch);
        }
    }

    /// The composite estimate depends only on who came, not in what order, so a rebuild gives the same number.
    pub fn estimate(&self) -> i64 {
        self.0.as_ref().map_or(0, |union| union.composite_estimate().round() as i64)
    }

    pub(super) fn stored(&self) -> Vec<u8> {
        self.0.iter().filter(|union| !union.is_empty()).flat_map(|union| union.serialize(HllType::Hll4)).collect()
    }
}
