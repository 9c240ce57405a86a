//! The file format of a net. All numbers are little-endian.
//!
//! ```text
//! "DROPNET" and the version byte, rows: u16, width: u16, CRC-32 of the weights: u32,
//! then rows x width weights: i16, then the weights of the move policy: i16
//! ```
//!
//! `layout` gives the order of the rows and their scales. The version also fixes the meaning of
//! every weight, which a test pins. Version 1 has fewer features, no output buckets, no residual
//! policy and coarser output weights. Such a net is padded with zeros and rescaled on load, so its
//! scores do not change.

use std::{
    fs, io, iter,
    ops::Range,
    path::Path,
    sync::{Arc, LazyLock},
};

use super::{
    features::ROWS_SINCE_VERSION_2,
    layout::{FIRST_BUCKET_ROW, OUTPUT_FRACTION_BITS, OUTPUT_ROWS, ROWS},
    network::Net,
    simd::{BLOCK, Block},
};
use crate::engine::huge_pages::HugeSlice;
use crate::engine::policy::{BASE_WEIGHTS, POLICY_WEIGHTS, Policy};

const MAGIC: &[u8; 7] = b"DROPNET";
const VERSION: u8 = 2;
const HEADER_BYTES: usize = 16;
pub const MAX_WIDTH: usize = 4096;
/// The largest output weight of version 1.
const MAX_COARSE_WEIGHT: i16 = i16::MAX >> OUTPUT_FRACTION_BITS;

/// Why a net was refused.
#[derive(Debug, thiserror::Error)]
pub enum NetError {
    #[error("cannot read the net: {0}")]
    Unreadable(io::Error),
    #[error("the file is not a dropmate net")]
    NotANet,
    #[error("the net has format version {0}, and this build reads 1 to {VERSION}")]
    Version(u8),
    #[error(
        "the net has {rows} rows of {width}; it needs {needed}, of a multiple of {BLOCK} up to {MAX_WIDTH}"
    )]
    Shape {
        rows: usize,
        width: usize,
        needed: usize,
    },
    #[error("the net is damaged or cut short")]
    Damaged,
    #[error("the net has an output weight beyond {MAX_COARSE_WEIGHT}")]
    Overflow,
}

impl Net {
    /// The net that is built into the program.
    pub fn embedded() -> Arc<Net> {
        static NET: LazyLock<Arc<Net>> = LazyLock::new(|| {
            Arc::new(
                Net::from_bytes(include_bytes!("dropmate.net")).expect("the embedded net is valid"),
            )
        });
        Arc::clone(&NET)
    }

    pub fn read(path: &Path) -> Result<Net, NetError> {
        let length = fs::metadata(path).map_err(NetError::Unreadable)?.len();
        if !(1..=HEADER_BYTES + 2 * (ROWS * MAX_WIDTH + POLICY_WEIGHTS))
            .contains(&length.try_into().unwrap_or(0))
        {
            return Err(NetError::NotANet);
        }
        Net::from_bytes(&fs::read(path).map_err(NetError::Unreadable)?)
    }

    pub fn from_bytes(bytes: &[u8]) -> Result<Net, NetError> {
        if !bytes.starts_with(MAGIC) {
            return Err(NetError::NotANet);
        }
        let (header, body) = bytes
            .split_first_chunk::<HEADER_BYTES>()
            .ok_or(NetError::Damaged)?;
        let version = header[7];
        let missing: Vec<Range<usize>> = match version {
            1 => (ROWS_SINCE_VERSION_2.into_iter())
                .chain(iter::once(FIRST_BUCKET_ROW..ROWS))
                .collect(),
            VERSION => Vec::new(),
            other => return Err(NetError::Version(other)),
        };
        let needed = ROWS - missing.iter().map(Range::len).sum::<usize>();
        let [rows, width] =
            [8, 10].map(|at| usize::from(u16::from_le_bytes([header[at], header[at + 1]])));
        if rows != needed || !(1..=MAX_WIDTH).contains(&width) || width % BLOCK != 0 {
            return Err(NetError::Shape {
                rows,
                width,
                needed,
            });
        }
        let id = crc32fast::hash(body);
        let policy_weights = if version == 1 {
            BASE_WEIGHTS
        } else {
            POLICY_WEIGHTS
        };
        if body.len() != 2 * (rows * width + policy_weights) || header[12..] != id.to_le_bytes() {
            return Err(NetError::Damaged);
        }
        let (body, policy) = body.split_at(2 * rows * width);
        let (blocks, body) = (
            width / BLOCK,
            body.as_chunks::<2>().0.as_chunks::<BLOCK>().0,
        );
        let mut weights = HugeSlice::filled(blocks * ROWS, Block::ZERO);
        let stored_rows = (0..ROWS).filter(|row| !missing.iter().any(|rows| rows.contains(row)));
        for (row, stored) in stored_rows.zip(body.chunks(blocks)) {
            for (block, words) in stored.iter().enumerate() {
                weights[block * ROWS + row] = Block(words.map(i16::from_le_bytes));
            }
        }
        if version == 1 {
            rescale_output_weights(&mut weights)?;
        }
        Ok(Net {
            weights,
            policy: Policy::new(
                policy
                    .as_chunks()
                    .0
                    .iter()
                    .map(|&bytes| i16::from_le_bytes(bytes)),
            ),
            id,
        })
    }

    /// Encodes [`ROWS`] rows of `weights` and a move policy as a net file.
    pub fn encode(weights: &[i16], policy: &[i16]) -> Vec<u8> {
        let body: Vec<u8> = weights
            .iter()
            .chain(policy)
            .flat_map(|weight| weight.to_le_bytes())
            .collect();
        let [rows, width] = [ROWS, weights.len() / ROWS].map(|size| (size as u16).to_le_bytes());
        [
            &MAGIC[..],
            &[VERSION],
            &rows,
            &width,
            &crc32fast::hash(&body).to_le_bytes(),
            &body,
        ]
        .concat()
    }
}

/// Shifts the output weights of a version 1 net up to the scale of version 2.
fn rescale_output_weights(weights: &mut [Block]) -> Result<(), NetError> {
    for rows in weights.chunks_mut(ROWS) {
        for row in OUTPUT_ROWS {
            for weight in &mut rows[row].0 {
                if weight.saturating_abs() > MAX_COARSE_WEIGHT {
                    return Err(NetError::Overflow);
                }
                *weight <<= OUTPUT_FRACTION_BITS;
            }
        }
    }
    Ok(())
}
