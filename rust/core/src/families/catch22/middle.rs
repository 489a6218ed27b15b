//! Follows the middle of a linked list while its members leave one by one.

use std::hint::select_unpredictable;

use crate::Result;
use crate::engine::simd::vectorized;
use crate::engine::watch::{STRETCH, Watch};

/// Two nodes of the list. Member i is node i + 1, and the nodes at both ends never leave.
#[derive(Clone, Copy, Default)]
pub(super) struct Nodes {
    pub(super) earlier: u32,
    pub(super) later: u32,
}

/// Sets `middles[i]` to the middle two members, or the middle one twice, once i of `leaving` left.
pub(super) fn follow_middle(
    leaving: &[u32],
    neighbours: &mut [Nodes],
    middles: &mut [Nodes],
    watch: &Watch,
) -> Result<()> {
    vectorized!(_ => for (node, neighbours) in (0u32..).zip(neighbours.iter_mut()) {
        *neighbours = Nodes { earlier: node.wrapping_sub(1), later: node + 1 };
    });
    let count = neighbours.len() as u32 - 2;
    let mut middle = Nodes { earlier: count.div_ceil(2), later: count / 2 + 1 };
    let mut is_odd = count % 2 == 1;
    middles[0] = middle;
    for (leaving, middles) in leaving.chunks(STRETCH).zip(middles[1..].chunks_mut(STRETCH)) {
        for (member, out) in leaving.iter().zip(middles) {
            let node = member + 1;
            let Nodes { earlier, later } = middle;
            middle = if is_odd {
                let beside = neighbours[earlier as usize];
                Nodes {
                    earlier: select_unpredictable(node >= earlier, beside.earlier, earlier),
                    later: select_unpredictable(node <= later, beside.later, later),
                }
            } else {
                let only = select_unpredictable(node <= earlier, later, earlier);
                Nodes { earlier: only, later: only }
            };
            (*out, is_odd) = (middle, !is_odd);
            let Nodes { earlier, later } = neighbours[node as usize];
            (neighbours[earlier as usize].later, neighbours[later as usize].earlier) =
                (later, earlier);
        }
        watch.tick(leaving.len())?;
    }
    Ok(())
}
