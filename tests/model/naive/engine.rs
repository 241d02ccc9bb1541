//! The loop. It looks at every task and resource at every step, and remembers nothing that it can work out.

use formic::core::{Seed, Stream};
use formic::engine::{Metric, TaskState};
use formic::prelude::{Found, Rng};

use super::case::Setup;
use super::dispatchers::{Job, Machine, Route};
use crate::plain_nodes::ByNode;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Phase {
    #[default]
    Unsubmitted,
    /// It waits for its parents.
    Blocked,
    /// Its answer returns at this time.
    Answer(f64),
    /// Its lookup is repeated at this time.
    Repeat(f64),
    /// It has just left a resource unfinished.
    Retry,
    Queued,
    Assigned,
    Completed,
    Rejected,
    /// With the metric that counts its cause.
    Failed(Metric),
}

#[derive(Clone, Default)]
pub struct Task {
    pub phase: Phase,
    /// When it entered its phase, as a count of steps.
    since: u64,
    found: Vec<usize>,
    match_came_up: bool,
    lookups: u64,
    /// Since a lookup last found something.
    failed_lookups: u32,
    /// Those of them that count toward giving up.
    misses: u32,
    own_failures: u32,
    pub attempts: Vec<Attempt>,
}

impl Task {
    pub fn success(&self) -> Option<&Attempt> {
        self.attempts.iter().find(|attempt| attempt.succeeded)
    }

    pub fn end(&self) -> Option<TaskState> {
        match self.phase {
            Phase::Completed => Some(TaskState::Completed),
            Phase::Rejected => Some(TaskState::Rejected),
            Phase::Failed(_) => Some(TaskState::Failed),
            _ => None,
        }
    }
}

#[derive(Clone)]
pub struct Attempt {
    pub held: Option<ByNode>,
    pub resource: usize,
    pub start_s: Option<f64>,
    pub finish_s: f64,
    pub core_s: f64,
    pub moved_mb: f64,
    pub succeeded: bool,
}

pub struct Lookup {
    pub hops: u32,
    pub messages: u64,
    pub seconds: f64,
    pub failed: bool,
}

/// The random up and down times of one resource.
struct Breakdowns {
    rng: Rng,
    is_broken: bool,
    until_s: f64,
}

pub struct Engine<'a> {
    pub setup: &'a Setup,
    pub tasks: Vec<Task>,
    pub machines: Vec<Machine>,
    pub lookups: Vec<Lookup>,
    breakdowns: Vec<Breakdowns>,
    now_s: f64,
    steps: u64,
    next_round_s: f64,
    next_in_turn: usize,
}

impl<'a> Engine<'a> {
    pub fn run(setup: &'a Setup) -> Self {
        let now_s = setup.tasks.first().map_or(0.0, |task| task.submit_s);
        let breakdowns = setup.resources.iter().enumerate().map(|(index, spec)| {
            let mut rng = Seed::from(setup.seed).rng_for(Stream::Outages, index as u64);
            let up_s = spec.mtbf_s.map_or(f64::INFINITY, |mean_s| rng.exponential(mean_s));
            Breakdowns { rng, is_broken: false, until_s: now_s.max(spec.join_s) + up_s }
        });
        let interval_s = *setup.scheduler.interval_s;
        let mut engine = Self {
            setup,
            tasks: vec![Task::default(); setup.tasks.len()],
            machines: setup.resources.iter().map(|spec| Machine::new(spec, setup)).collect(),
            lookups: Vec::new(),
            breakdowns: breakdowns.collect(),
            now_s,
            steps: 0,
            next_round_s: if interval_s > 0.0 {
                (now_s / interval_s).ceil() * interval_s
            } else {
                f64::INFINITY
            },
            next_in_turn: 0,
        };
        while engine.tasks.iter().any(|task| task.end().is_none()) {
            assert!(engine.now_s < 1e7, "the naive run does not end: {setup:?}");
            engine.take_outcomes();
            engine.join_and_leave();
            engine.answer_retry_and_arrive();
            if interval_s == 0.0 {
                while engine.round() {}
            } else if engine.now_s == engine.next_round_s {
                engine.round();
                engine.next_round_s += interval_s;
            }
            engine.now_s = engine.next_time();
        }
        engine
    }

    fn due_s(&self, task: usize) -> f64 {
        match self.tasks[task].phase {
            Phase::Unsubmitted => self.setup.tasks[task].submit_s,
            Phase::Answer(time_s) | Phase::Repeat(time_s) => time_s,
            Phase::Retry => self.now_s,
            Phase::Blocked if self.ready_s(task).is_some() || self.has_lost_parent(task) => self.now_s,
            _ => f64::INFINITY,
        }
    }

    /// Nothing until all its parents have completed.
    pub fn ready_s(&self, task: usize) -> Option<f64> {
        let later = |ready_s: f64, (parent, _): (usize, f64)| {
            Some(ready_s.max(self.tasks[parent].success()?.finish_s))
        };
        self.setup.parents(task).try_fold(self.setup.tasks[task].submit_s, later)
    }

    fn has_lost_parent(&self, task: usize) -> bool {
        self.setup
            .parents(task)
            .any(|(parent, _)| matches!(self.tasks[parent].phase, Phase::Rejected | Phase::Failed(_)))
    }

    /// The transfers that a ready task needs on a resource.
    fn routes(&self, task: usize, to: usize) -> Vec<Route> {
        let over = |links: &[usize], size_mb| {
            let specs = || links.iter().map(|&resource| &self.setup.resources[resource]);
            let mbps = specs().filter_map(|spec| spec.bandwidth_mbps).fold(f64::INFINITY, f64::min);
            Route { latency_s: specs().map(|spec| spec.latency_s).sum(), mbps, size_mb }
        };
        let mut routes = vec![over(&[to], self.setup.tasks[task].input_mb)];
        for (parent, data_mb) in self.setup.parents(task) {
            let from = self.tasks[parent].success().unwrap().resource;
            routes.extend((from != to).then(|| over(&[from, to], data_mb)));
        }
        routes.retain(|route| route.size_mb > 0.0);
        routes
    }

    fn next_time(&self) -> f64 {
        let listed =
            self.setup.resources.iter().flat_map(|spec| {
                spec.outages.iter().flatten().copied().chain([spec.join_s]).chain(spec.leave_s)
            });
        (listed.filter(|&time_s| time_s > self.now_s))
            .chain(self.breakdowns.iter().map(|breakdowns| breakdowns.until_s))
            .chain(self.machines.iter().map(Machine::next_time))
            .chain((0..self.tasks.len()).map(|task| self.due_s(task)))
            .fold(self.next_round_s, f64::min)
    }

    fn enter(&mut self, task: usize, phase: Phase) {
        self.steps += 1;
        (self.tasks[task].phase, self.tasks[task].since) = (phase, self.steps);
    }

    pub fn matches(&self, task: usize) -> Vec<usize> {
        let task = &self.setup.tasks[task];
        let is_match = |resource: usize, machine: &Machine| {
            task.resource.is_none_or(|id| id == resource.to_string())
                && task.class == Some(&machine.spec.class)
                && (task.key.is_none() || task.key == machine.spec.key.as_deref())
                && machine.place(task, |_| false).is_some()
        };
        (0..self.machines.len()).filter(|&resource| is_match(resource, &self.machines[resource])).collect()
    }

    fn has_left(&self, resource: usize) -> bool {
        self.setup.resources[resource].leave_s.is_some_and(|leave_s| leave_s <= self.now_s)
    }

    /// Whether it is up and not full.
    fn is_open(&self, resource: usize) -> bool {
        let (machine, scheduler) = (&self.machines[resource], &self.setup.scheduler);
        let not_started =
            machine.jobs.iter().filter(|job| job.start_s.is_none_or(|s| s > self.now_s)).count();
        let ([cores, memory_mb, gpus], disk_mb) = machine.left(|_| true);
        self.machines[resource].is_up
            && scheduler.backlog.is_none_or(|limit| not_started < *limit)
            && (scheduler.hold_back != Some(true) || cores > 0.0 && disk_mb.min(memory_mb).min(gpus) >= 0.0)
    }

    fn take_outcomes(&mut self) {
        for resource in 0..self.machines.len() {
            let mut ended = self.machines[resource].advance(self.now_s);
            while self.machines[resource].next_time() <= self.now_s {
                ended.extend(self.machines[resource].advance(self.now_s));
            }
            for job in ended {
                let attempt = (job.task as u64) << 32 | (self.tasks[job.task].attempts.len() as u64 + 1);
                let mut luck = Seed::from(self.setup.seed).rng_for(Stream::TaskFailures, attempt);
                let fails = luck.chance(self.setup.resources[resource].task_failure_probability);
                self.tasks[job.task].own_failures += u32::from(fails);
                self.end_attempt(job, resource, !fails);
            }
        }
    }

    fn end_attempt(&mut self, job: Job, resource: usize, succeeded: bool) {
        let moved_mb = self.routes(job.task, resource).iter().map(|route| route.size_mb).sum();
        let (task, core_s) = (&mut self.tasks[job.task], job.done_s * f64::from(job.spec.cores));
        task.attempts.push(Attempt {
            resource,
            held: job.held.filter(|_| job.start_s.is_some()),
            start_s: job.start_s.filter(|&start_s| start_s <= self.now_s),
            finish_s: self.now_s,
            core_s,
            moved_mb,
            succeeded,
        });
        let is_given_up = match self.setup.scheduler.retries {
            Some(retries) => task.attempts.len() > retries as usize,
            None => task.own_failures > 100,
        };
        let phase = match (succeeded, is_given_up) {
            (true, _) => Phase::Completed,
            (false, true) => Phase::Failed(Metric::OutOfRetries),
            (false, false) => Phase::Retry,
        };
        self.enter(job.task, phase);
    }

    fn join_and_leave(&mut self) {
        for (resource, spec) in self.setup.resources.iter().enumerate() {
            let random = &mut self.breakdowns[resource];
            if random.until_s <= self.now_s {
                random.is_broken = !random.is_broken;
                let mean_s = if random.is_broken { spec.mttr_s } else { spec.mtbf_s };
                random.until_s += random.rng.exponential(mean_s.unwrap());
            }
            let is_up = !random.is_broken
                && spec.join_s <= self.now_s
                && !self.has_left(resource)
                && !spec.outages.iter().any(|&[from_s, to_s]| (from_s..to_s).contains(&self.now_s));
            if is_up && !self.machines[resource].is_up {
                for task in 0..self.tasks.len() {
                    self.tasks[task].match_came_up |= self.matches(task).contains(&resource);
                }
            }
            self.machines[resource].set_up(is_up);
            if !is_up {
                let jobs = std::mem::take(&mut self.machines[resource].jobs);
                for job in jobs {
                    if job.has_begun(self.now_s) {
                        self.end_attempt(job, resource, false);
                    } else {
                        self.enter(job.task, Phase::Retry);
                    }
                }
            }
        }
    }

    fn answer_retry_and_arrive(&mut self) {
        let order = |task: &Task| match task.phase {
            Phase::Answer(_) | Phase::Repeat(_) => (0, task.since),
            Phase::Retry | Phase::Blocked => (1, 0),
            _ => (2, 0),
        };
        while let Some(task) = (0..self.tasks.len())
            .filter(|&task| self.due_s(task) <= self.now_s)
            .min_by_key(|&task| order(&self.tasks[task]))
        {
            match self.tasks[task].phase {
                Phase::Unsubmitted if self.matches(task).is_empty() => self.enter(task, Phase::Rejected),
                _ if self.has_lost_parent(task) => self.enter(task, Phase::Failed(Metric::LostParents)),
                _ if self.ready_s(task).is_none() => self.enter(task, Phase::Blocked),
                Phase::Answer(_) => self.enter(task, Phase::Queued),
                _ => {
                    let phase = self.look_up(task, true);
                    self.enter(task, phase);
                }
            }
        }
    }

    /// Asks the discovery, and gives the task's next phase.
    fn look_up(&mut self, index: usize, takes_time: bool) -> Phase {
        let up =
            Vec::from_iter(self.matches(index).into_iter().filter(|&resource| self.machines[resource].is_up));
        let (task, scheduler) = (&mut self.tasks[index], &self.setup.scheduler);
        let answer = self.setup.discovery.answer(index, task.lookups, &up, self.now_s);
        task.found = match &answer.found {
            Found::Everything => up.clone(),
            Found::These(found) => found.iter().map(|resource| resource.index()).collect(),
            _ => Vec::new(),
        };
        (task.lookups, task.match_came_up) = (task.lookups + 1, false);
        let failed = task.found.is_empty() && !up.is_empty();
        let seconds = if takes_time { answer.delay_s } else { 0.0 };
        self.lookups.push(Lookup { hops: answer.hops, messages: answer.messages, seconds, failed });
        if !task.found.is_empty() {
            (task.failed_lookups, task.misses) = (0, 0);
        }
        if !failed {
            return if seconds > 0.0 { Phase::Answer(self.now_s + seconds) } else { Phase::Queued };
        }
        let gap_s = *scheduler.lookup_retry_s * f64::from(1 << task.failed_lookups.min(6));
        task.failed_lookups += 1;
        task.misses += match answer.found {
            Found::Unavailable { .. } => 0,
            Found::Missed if scheduler.retries.is_none() => 0,
            _ => 1,
        };
        if task.misses > scheduler.retries.unwrap_or(100) {
            return Phase::Failed(Metric::Undiscovered);
        }
        Phase::Repeat(self.now_s + seconds + gap_s)
    }

    /// The waiting tasks, with the first to be offered at the end.
    fn queue(&self) -> Vec<usize> {
        let rank = |index: usize| {
            let task = &self.setup.tasks[index];
            let due_s = task.submit_s + task.deadline_s.unwrap_or(f64::INFINITY);
            match self.setup.queue {
                "fifo" => (self.tasks[index].since as f64, 0.0, index),
                "priority" => (-task.priority as f64, due_s, index),
                "shortest-first" => (task.estimate_mi.unwrap_or(task.work_mi), 0.0, index),
                "earliest-deadline" => (due_s, 0.0, index),
                other => unreachable!("{other}"),
            }
        };
        let mut queue =
            Vec::from_iter((0..self.tasks.len()).filter(|&task| self.tasks[task].phase == Phase::Queued));
        queue.sort_by(|&a, &b| rank(b).partial_cmp(&rank(a)).unwrap());
        queue
    }

    fn candidates(&self, task: usize) -> Vec<usize> {
        self.tasks[task].found.iter().copied().filter(|&resource| self.is_open(resource)).collect()
    }

    /// Whether a waiting task can be offered, once its answer is renewed if need be.
    fn can_offer(&mut self, task: usize) -> bool {
        let matches = self.matches(task);
        if matches.iter().all(|&resource| self.has_left(resource)) {
            self.enter(task, Phase::Failed(Metric::OutOfResources));
        }
        let is_outdated =
            self.tasks[task].match_came_up || !self.tasks[task].found.iter().any(|&r| self.machines[r].is_up);
        if !matches.iter().any(|&resource| self.is_open(resource)) {
            return false;
        }
        if is_outdated {
            match self.look_up(task, false) {
                Phase::Queued => {}
                failed => self.enter(task, failed),
            }
        }
        !self.candidates(task).is_empty()
    }

    /// Assigns a task as the allocation strategy would, and tells whether it did.
    fn place(&mut self, task: usize) -> bool {
        let (spec, candidates) = (self.setup.tasks[task], self.candidates(task));
        let first_lowest = |score: &dyn Fn(&Machine) -> f64| {
            candidates.iter().min_by(|&&a, &&b| score(&self.machines[a]).total_cmp(&score(&self.machines[b])))
        };
        let beside_all = |resource: usize| self.machines[resource].place(&spec, |_| true);
        let chosen = match self.setup.allocation {
            "round-robin" => {
                candidates.iter().find(|&&next| next >= self.next_in_turn).or(candidates.first())
            }
            "met" => first_lowest(&|machine| spec.estimate_mi.unwrap_or(spec.work_mi) / machine.spec.mips),
            "fcfs" => candidates.iter().find(|&&resource| beside_all(resource).is_some()),
            "last-first" => first_lowest(&|machine| machine.jobs.len() as f64),
            other => unreachable!("{other}"),
        };
        let Some(&resource) = chosen else { return false };
        let named = beside_all(resource).filter(|_| self.setup.allocation == "fcfs");
        self.next_in_turn = resource + 1;
        self.enter(task, Phase::Assigned);
        let routes = self.routes(task, resource);
        self.machines[resource].add(task, spec, named, &routes);
        true
    }

    /// Runs a round, and tells whether a full batch placed something.
    fn round(&mut self) -> bool {
        let batch = self.setup.scheduler.batch.map_or(usize::MAX, |batch| *batch);
        let (mut queue, mut offered, mut placed) = (self.queue(), Vec::new(), false);
        let takes_all_first = self.setup.allocation == "last-first";
        while offered.len() < batch
            && let Some(task) = queue.pop()
        {
            if self.can_offer(task) {
                offered.push(task);
                if !takes_all_first {
                    if !self.place(task) {
                        break;
                    }
                    placed = true;
                }
            }
        }
        if takes_all_first {
            offered.iter().rev().for_each(|&task| placed |= self.place(task));
        }
        placed && offered.len() == batch
    }
}
