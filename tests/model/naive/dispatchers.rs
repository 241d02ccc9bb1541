//! One resource under each of the two dispatchers.

use formic::core::model::{ResourceSpec, TaskSpec};

use super::case::Setup;
use super::nodes::Node;
use crate::plain_nodes::*;

/// One transfer, with the latencies and the least bandwidth on its way.
pub struct Route {
    pub latency_s: f64,
    pub mbps: f64,
    pub size_mb: f64,
}

/// A transfer on a shared link.
#[derive(Clone, Debug)]
struct Flow {
    /// When its latency is over.
    from_s: f64,
    /// The seconds for which it still needs the whole link.
    left_s: f64,
}

/// A task's stay on a resource.
#[derive(Clone, Debug)]
pub struct Job {
    pub task: usize,
    pub spec: TaskSpec<'static>,
    /// When its transfer begins, or began.
    sent_s: f64,
    /// When its input and data are there, unless it still has flows.
    ready_s: f64,
    /// Its nodes, once it has them or its strategy has named them.
    pub held: Option<ByNode>,
    /// When it got its room.
    placed_s: f64,
    /// Known from then on, and later by the time that its nodes take to wake.
    pub start_s: Option<f64>,
    flows: Vec<Flow>,
    /// The seconds that it needs at full speed.
    run_s: f64,
    /// The part of them that it has had.
    pub done_s: f64,
}

impl Job {
    /// Whether its transfer, its waking or its run has taken any time.
    pub fn has_begun(&self, now_s: f64) -> bool {
        let is_sent = self.sent_s < now_s && self.sent_s < self.ready_s;
        is_sent || self.placed_s < now_s
    }
}

pub struct Machine {
    pub spec: ResourceSpec,
    is_time_shared: bool,
    is_ideal: bool,
    placement: &'static str,
    pub nodes: Vec<Node>,
    pub is_up: bool,
    /// In order of assignment.
    pub jobs: Vec<Job>,
    clock_s: f64,
    /// Whether a share has been no power of two, so that times are rounded.
    pub has_rounded: bool,
}

impl Machine {
    pub fn new(spec: &ResourceSpec, &Setup { dispatcher, placement, is_ideal, .. }: &Setup) -> Self {
        let (spec, is_time_shared) = (spec.clone(), dispatcher == "time-shared");
        let (nodes, (jobs, clock_s, is_up, has_rounded)) =
            (vec![Node::default(); spec.nodes as usize], Default::default());
        Self { spec, is_time_shared, is_ideal, placement, nodes, is_up, jobs, clock_s, has_rounded }
    }

    pub fn set_up(&mut self, is_up: bool) {
        self.is_up = is_up;
        for node in &mut self.nodes {
            if !is_up {
                node.go_down(self.clock_s);
            } else if self.spec.sleep_after_s.is_none() {
                node.hold(&self.spec, self.clock_s);
            }
        }
    }

    pub fn run_time(&self, task: &TaskSpec) -> f64 {
        task.work_mi / (self.spec.mips * self.spec.actual_speed)
    }

    /// The room and the disk that are left in all, beside the jobs that count.
    pub fn left(&self, counts: impl Fn(&Job) -> bool) -> (Amounts, f64) {
        let (mut room, mut disk_mb) = (total(&idle(&self.spec)), self.spec.disk_mb.unwrap_or(f64::INFINITY));
        for job in self.jobs.iter().filter(|job| counts(job)) {
            let held = total(&place(&job.spec, &self.spec, &idle(&self.spec), "first", |_| false).unwrap());
            (room, disk_mb) = (std::array::from_fn(|at| room[at] - held[at]), disk_mb - job.spec.disk_mb);
        }
        (room, disk_mb)
    }

    /// The nodes that a task would get beside the jobs that count.
    pub fn place(&self, task: &TaskSpec, counts: impl Fn(&Job) -> bool) -> Option<ByNode> {
        let held = || self.jobs.iter().filter(|job| counts(job)).filter_map(|job| job.held.as_ref());
        let is_asleep =
            |node: usize| self.nodes[node].is_asleep(self.clock_s) && held().all(|of| of[node] == NOTHING);
        place(task, &self.spec, &held().fold(idle(&self.spec), less), self.placement, is_asleep)
            .filter(|_| task.disk_mb <= self.left(&counts).1)
    }

    /// On each node. Shared cores are spread evenly.
    fn cores_held(&self) -> Vec<f64> {
        let on = |node: usize, job: &Job| match &job.held {
            Some(held) if !self.is_time_shared => held[node][0],
            _ => f64::from(job.spec.cores) / self.nodes.len() as f64,
        };
        let asked =
            |node| self.jobs.iter().filter(|job| job.start_s.is_some()).map(|job| on(node, job)).sum::<f64>();
        (0..self.nodes.len()).map(|node| asked(node).min(self.spec.cores.into())).collect()
    }

    pub fn add(&mut self, task: usize, spec: TaskSpec<'static>, held: Option<ByNode>, routes: &[Route]) {
        let alone_s = || routes.iter().map(|route| route.latency_s + route.size_mb * 8.0 / route.mbps);
        let (mut sent_s, mut flows) = (self.clock_s, Vec::new());
        let mut ready_s = sent_s + alone_s().fold(0.0, f64::max);
        if self.is_time_shared && !self.is_ideal {
            flows.extend(routes.iter().filter_map(|route| {
                Some(Flow {
                    from_s: sent_s + route.latency_s,
                    left_s: route.size_mb * 8.0 / self.spec.bandwidth_mbps?,
                })
            }));
        } else if !self.is_ideal && ready_s > sent_s {
            sent_s = self.jobs.iter().map(|job| job.ready_s).fold(sent_s, f64::max);
            ready_s = sent_s + alone_s().sum::<f64>();
        }
        let run_s = self.run_time(&spec);
        self.jobs.push(Job {
            task,
            spec,
            sent_s,
            ready_s,
            held,
            placed_s: f64::INFINITY,
            start_s: None,
            flows,
            run_s,
            done_s: 0.0,
        });
        self.start_jobs();
    }

    fn start_jobs(&mut self) {
        let is_ready =
            |job: &Job| job.start_s.is_none() && job.ready_s <= self.clock_s && job.flows.is_empty();
        let mut ready = Vec::from_iter((0..self.jobs.len()).filter(|&index| is_ready(&self.jobs[index])));
        ready.sort_by(|&a, &b| self.jobs[a].ready_s.total_cmp(&self.jobs[b].ready_s));
        for index in ready {
            let mut start_s = self.clock_s;
            if !self.is_time_shared {
                // Only `fcfs` names nodes, and only such as are free.
                let Job { spec, held, .. } = &self.jobs[index];
                let Some(held) = held.clone().or(self.place(spec, |job| job.start_s.is_some())) else {
                    break;
                };
                for (node, _) in self.nodes.iter_mut().zip(&held).filter(|(_, share)| share[0] > 0.0) {
                    start_s = start_s.max(node.hold(&self.spec, self.clock_s));
                }
                self.jobs[index].held = Some(held);
            }
            (self.jobs[index].placed_s, self.jobs[index].start_s) = (self.clock_s, Some(start_s));
        }
    }

    /// When a flow will begin or, if it has, end.
    fn flow_due_s(&self, flow: &Flow, link_share: f64) -> f64 {
        if flow.from_s > self.clock_s { flow.from_s } else { self.clock_s + flow.left_s / link_share }
    }

    /// The share of full speed at which jobs run, and the share of the link that each transfer has.
    fn shares(&self) -> (f64, f64) {
        let cores = total(&idle(&self.spec))[0];
        let asked = cores - self.left(|job| job.start_s.is_some()).0[0];
        let transfers =
            self.jobs.iter().flat_map(|job| &job.flows).filter(|flow| flow.from_s <= self.clock_s).count();
        ((cores / asked).min(1.0), 1.0 / transfers.max(1) as f64)
    }

    /// When the job's present step will end, unless it only waits for room.
    fn due_s(&self, job: &Job) -> Option<f64> {
        let (pace, link_share) = self.shares();
        match job.start_s {
            Some(_) if self.is_time_shared => Some(self.clock_s + (job.run_s - job.done_s) / pace),
            Some(start_s) => Some(start_s + job.run_s),
            None => {
                let flows_s = job.flows.iter().map(|flow| self.flow_due_s(flow, link_share));
                flows_s.chain(Some(job.ready_s).filter(|&ready_s| ready_s > self.clock_s)).reduce(f64::min)
            }
        }
    }

    pub fn next_time(&self) -> f64 {
        let starts = self.jobs.iter().filter_map(|job| job.start_s).filter(|&start_s| start_s > self.clock_s);
        self.jobs.iter().filter_map(|job| self.due_s(job)).chain(starts).fold(f64::INFINITY, f64::min)
    }

    /// Lets time pass, no further than [`next_time`](Self::next_time), and gives the jobs that have ended.
    pub fn advance(&mut self, now_s: f64) -> Vec<Job> {
        let ((pace, link_share), seconds) = (self.shares(), now_s - self.clock_s);
        self.has_rounded |= [pace, link_share].iter().any(|share| share.log2().fract() != 0.0);
        let before = self.cores_held();
        for (node, &cores) in self.nodes.iter_mut().zip(&before).filter(|_| self.is_up) {
            node.pass(&self.spec, cores, self.clock_s, now_s);
        }
        let (mut staying, mut ended) = (Vec::new(), Vec::new());
        for mut job in self.jobs.iter().cloned() {
            let is_due = self.due_s(&job).is_some_and(|due_s| due_s <= now_s);
            if let Some(start_s) = job.start_s {
                job.done_s += (now_s - start_s).clamp(0.0, seconds) * pace;
            }
            job.flows.retain(|flow| flow.from_s > self.clock_s || self.flow_due_s(flow, link_share) > now_s);
            for flow in job.flows.iter_mut().filter(|flow| flow.from_s <= self.clock_s) {
                flow.left_s -= seconds * link_share;
            }
            if is_due && job.start_s.is_some() { ended.push(job) } else { staying.push(job) }
        }
        (self.jobs, self.clock_s) = (staying, now_s);
        for (node, after) in self.cores_held().into_iter().enumerate() {
            if after == 0.0 && before[node] > 0.0 {
                self.nodes[node].become_idle(&self.spec, now_s);
            }
        }
        self.start_jobs();
        ended
    }
}
