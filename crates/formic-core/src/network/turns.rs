//! The transfers that have been sent ahead over one link on which they take turns.
//!
//! A planner that moves a task withdraws its transfers, and those behind them move up. A new plan may move many, so
//! the gaps are closed in one go, when the link's times are next needed.

use std::collections::VecDeque;

use rustc_hash::FxHashSet;

use crate::time::later;
use crate::{TaskId, Transfer};

/// A task, and the number that tells this delivery from its others.
pub(super) type Owner = (TaskId, u64);

#[derive(Debug, Default)]
pub(super) struct Turns {
    /// In order. Those that have ended are dropped from time to time.
    turns: VecDeque<Turn>,
    withdrawn: FxHashSet<Owner>,
    /// When those were withdrawn.
    withdrawn_s: f64,
}

#[derive(Debug)]
struct Turn {
    owner: Owner,
    asked_s: f64,
    transfer: Transfer,
}

impl Turns {
    pub fn push(&mut self, owner: Owner, transfer: Transfer, now_s: f64) {
        while self.withdrawn.is_empty()
            && self.turns.pop_front_if(|turn| turn.transfer.arrived_s <= now_s).is_some()
        {}
        self.turns.push_back(Turn { owner, asked_s: now_s, transfer });
    }

    /// Whether there are gaps from before `time_s`.
    pub fn has_gaps_before(&self, time_s: f64) -> bool {
        !self.withdrawn.is_empty() && self.withdrawn_s < time_s
    }

    /// Gaps from before `now_s` must have been closed.
    pub fn withdraw(&mut self, owner: Owner, now_s: f64) {
        if self.turns.back().is_some_and(|last| last.transfer.arrived_s > now_s) {
            self.withdrawn.insert(owner);
            self.withdrawn_s = now_s;
        }
    }

    /// Moves up each transfer that has not begun, if `moves` agrees to its new times. Gives the end of the last.
    pub fn close_gaps(&mut self, mut moves: impl FnMut(Owner, Transfer) -> bool) -> f64 {
        let (since_s, mut free_s) = (self.withdrawn_s, self.withdrawn_s);
        self.turns.retain(|turn| turn.transfer.arrived_s > since_s && !self.withdrawn.contains(&turn.owner));
        self.withdrawn.clear();
        for Turn { owner, asked_s, transfer } in &mut self.turns {
            let sent_s = later(free_s, *asked_s);
            let moved = Transfer { sent_s, arrived_s: sent_s + (transfer.arrived_s - transfer.sent_s) };
            if sent_s < transfer.sent_s && moves(*owner, moved) {
                *transfer = moved;
            }
            free_s = transfer.arrived_s;
        }
        free_s
    }
}
