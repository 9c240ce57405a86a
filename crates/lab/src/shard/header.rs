//! The header of a shard, which says what its games depend on.

use std::{env, iter};

use anyhow::{Result, bail, ensure};

use crate::files;

const MAGIC: &[u8; 7] = b"DMGAMES";
pub const VERSION: u8 = 3;
/// The header's length in each version.
pub(super) const HEADER_BYTES: [usize; VERSION as usize] = [24, 60, 64];
const BUILD_BYTES: usize = 32;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ShardHeader {
    pub version: u8,
    pub seed: u64,
    pub net_id: u32,
    pub nodes: u32,
    /// The build that made the shard, as [`this_build`] names it; none in version 1.
    pub build: Option<String>,
    /// Leaves for each move, and the nodes of a leaf's search; both 0 before version 3.
    pub leaves: u16,
    pub leaf_nodes: u16,
}

/// The name of the running lab: the engine's version, and the checksum of its program file.
pub fn this_build() -> Result<String> {
    let checksum = files::fingerprint(&env::current_exe()?)?;
    Ok(format!("{} {checksum}", dropmate::engine::VERSION))
}

impl ShardHeader {
    /// The header in today's version.
    pub(super) fn encode(&self) -> Vec<u8> {
        let build = self.build.iter().flat_map(|name| name.bytes());
        let build: Vec<u8> = build.chain(iter::repeat(0)).take(BUILD_BYTES).collect();
        let mut bytes = [
            &MAGIC[..],
            &[VERSION],
            &self.seed.to_le_bytes(),
            &self.net_id.to_le_bytes(),
            &self.nodes.to_le_bytes(),
            &build,
            &self.leaves.to_le_bytes(),
            &self.leaf_nodes.to_le_bytes(),
        ]
        .concat();
        bytes.extend(crc32fast::hash(&bytes).to_le_bytes());
        bytes
    }

    /// The header and its length in bytes; none if the file was cut short within it.
    pub(super) fn decode(bytes: &[u8]) -> Result<Option<(ShardHeader, usize)>> {
        ensure!(
            bytes.starts_with(MAGIC) || MAGIC.starts_with(bytes),
            "it is not a self-play shard"
        );
        let version = match bytes.get(MAGIC.len()) {
            None => return Ok(None),
            Some(&version @ 1..=VERSION) => version,
            Some(other) => {
                bail!("it has format version {other}, and this build reads 1 to {VERSION}")
            }
        };
        let Some(bytes) = bytes.get(..HEADER_BYTES[usize::from(version - 1)]) else {
            return Ok(None);
        };
        let (body, checksum) = bytes.split_at(bytes.len() - 4);
        ensure!(
            version == 1 || crc32fast::hash(body).to_le_bytes() == checksum,
            "its header is damaged"
        );
        let leaves = body.get(56..60).unwrap_or(&[0; 4]);
        let header = ShardHeader {
            version,
            seed: u64::from_le_bytes(bytes[8..16].try_into()?),
            net_id: u32::from_le_bytes(bytes[16..20].try_into()?),
            nodes: u32::from_le_bytes(bytes[20..24].try_into()?),
            build: body.get(24..56).map(|name| {
                String::from_utf8_lossy(name)
                    .trim_end_matches('\0')
                    .to_owned()
            }),
            leaves: u16::from_le_bytes(leaves[..2].try_into()?),
            leaf_nodes: u16::from_le_bytes(leaves[2..].try_into()?),
        };
        Ok(Some((header, bytes.len())))
    }
}
