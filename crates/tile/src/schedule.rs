//! Who issues when. Six slots take turns, one a cycle. Worker n owns slot n while it runs, and the
//! supervisor has whichever slots are left.

use ipusim_isa::csr;

use crate::{
    Context, ContextState,
    rows::Row,
    tile::Processor,
    timing::{ROUND, WAKE},
};

const SUPERVISOR: usize = Context::SUPERVISOR.index();

impl Processor {
    #[inline(always)]
    pub fn is_running(&self, context: Context) -> bool {
        self.threads[context.index()].state == ContextState::Running
    }

    #[inline]
    pub fn first_running_worker(&self) -> Option<Context> {
        Context::WORKERS.iter().copied().find(|&worker| self.is_running(worker))
    }

    pub fn first_idle_worker(&self) -> Option<Context> {
        Context::WORKERS.into_iter().find(|&worker| !self.is_running(worker))
    }

    /// Starts a worker in its first slot from `earliest` on. Its registers keep their values.
    pub fn launch(&mut self, worker: Context, entry: u32, vertex_base: u32, earliest: u64) {
        let thread = &mut self.threads[worker.index()];
        thread.state = ContextState::Running;
        thread.pc = entry;
        thread.ready = earliest + (worker.index() as u64 + ROUND - earliest % ROUND) % ROUND;
        self.rows[(Row::VERTEX_BASE, worker)] = vertex_base & 0xf_fffc;
        self.rows[(Row::FP_STS, worker)] = 0;
        for (row, initial) in [
            (Row::FP_CTL, csr::FP_ICTL),
            (Row::FP_NFMT, csr::FP_INFMT),
            (Row::FP_SCL, csr::FP_ISCL),
        ] {
            self.rows[(row, worker)] = *self.supervisor_csr(initial);
        }
    }

    pub fn exit(&mut self, worker: Context, status: bool) {
        let thread = &mut self.threads[worker.index()];
        (thread.state, thread.exit_status) = (ContextState::Idle, Some(status));
        if !status {
            self.set_local_consensus(false);
        }
        if self.threads[SUPERVISOR].state == ContextState::Syncing
            && self.first_running_worker().is_none()
        {
            let supervisor = &mut self.threads[SUPERVISOR];
            (supervisor.state, supervisor.ready) = (ContextState::Running, self.cycle + WAKE);
        }
    }

    /// Passes the turn on after `issuer` has issued.
    #[inline(always)]
    pub fn pass_turn(&mut self, issuer: Context) {
        let next_cycle = self.cycle + 1;
        let neighbour = issuer.next_worker();
        if issuer == Context::SUPERVISOR
            && self.is_running(issuer)
            && self.first_running_worker().is_none()
        {
            self.cycle = next_cycle.max(self.threads[SUPERVISOR].ready);
        } else if self.is_running(neighbour) && self.threads[neighbour.index()].ready == next_cycle
        {
            (self.turn, self.cycle) = (Some(neighbour), next_cycle);
        } else {
            self.schedule(next_cycle);
        }
    }

    /// Finds the first turn from `earliest` on.
    pub fn schedule(&mut self, earliest: u64) {
        let mut next = self.supervisor_turn(earliest).map(|cycle| (cycle, Context::SUPERVISOR));
        for worker in Context::WORKERS {
            let ready = self.threads[worker.index()].ready;
            if self.is_running(worker) && next.is_none_or(|(cycle, _)| ready < cycle) {
                next = Some((ready, worker));
            }
        }
        self.turn = next.map(|(_, context)| context);
        self.cycle = match next {
            Some((cycle, _)) => cycle,
            None => self.threads.iter().fold(earliest, |end, thread| end.max(thread.ready)),
        };
    }

    fn supervisor_turn(&self, earliest: u64) -> Option<u64> {
        if !self.is_running(Context::SUPERVISOR) {
            return None;
        }
        let ready = earliest.max(self.threads[SUPERVISOR].ready);
        (ready..ready + ROUND)
            .find(|cycle| !self.is_running(Context::worker((cycle % ROUND) as usize)))
    }
}
