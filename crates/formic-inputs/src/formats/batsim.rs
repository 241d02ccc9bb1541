//! Batsim's workloads: jobs, and the profiles that say how long they take.

use formic_messages::{InputError, Result, quoted};
use rustc_hash::FxHashMap;
use serde::Deserialize;
use serde_json::value::RawValue;

use super::job::{Job, UNKNOWN};
use super::log::{Log, LogSpec};
use crate::fields::{CORE_COUNT, Domain};
use crate::limits::{MAX_DEPTH, MAX_JSON_BYTES};
use crate::source::LoadedTasks;
use crate::text::json::{self, Name, name};
use crate::text::{LineFinder, Loader};

/// Each release of Batsim has its own names for these.
const DELAY_TYPES: [&str; 2] = ["delay", "DelayProfile"];
const SEQUENCE_TYPES: [&str; 3] = ["composed", "sequential_composition", "SequentialCompositionProfile"];

/// Batsim allows further keys everywhere. Values that are kept raw tell their line.
#[derive(Deserialize)]
#[serde(expecting = "an object with `jobs` and `profiles`")]
struct Document<'a> {
    nb_res: Option<f64>,
    #[serde(borrow)]
    jobs: Vec<Entry<'a>>,
    #[serde(borrow)]
    profiles: FxHashMap<Name<'a>, Profile<'a>>,
}

#[derive(Deserialize)]
#[serde(expecting = "a job")]
struct Entry<'a> {
    #[serde(borrow)]
    id: &'a RawValue,
    subtime: f64,
    walltime: Option<f64>,
    res: f64,
    #[serde(borrow)]
    profile: &'a RawValue,
    #[serde(borrow)]
    user: Option<&'a RawValue>,
}

#[derive(Deserialize)]
#[serde(expecting = "a profile")]
struct Profile<'a> {
    #[serde(borrow, rename = "type")]
    type_name: &'a RawValue,
    delay: Option<f64>,
    #[serde(borrow)]
    seq: Option<Vec<&'a RawValue>>,
    #[serde(alias = "nb")]
    repeat: Option<f64>,
    ret: Option<f64>,
}

/// How a profile runs.
#[derive(Clone, Copy, Default)]
struct ProfileRun {
    seconds: f64,
    /// Whether it returns a code other than 0, which ends every sequence that it is in.
    fails: bool,
}

pub(crate) fn read(loader: &mut Loader, spec: &LogSpec) -> Result<LoadedTasks> {
    loader.read(&spec.path, MAX_JSON_BYTES, |text, notes| {
        let mut bytes = Vec::new();
        text.read_to_end(&mut bytes)?;
        let document: Document = json::parse(&bytes, "a Batsim workload")?;
        let mut profiles =
            Profiles { bytes: &bytes, all: &document.profiles, sequences: FxHashMap::default() };
        let (mut log, mut lines) = (Log::new(spec), LineFinder::new(&bytes));
        for entry in &document.jobs {
            if log.remaining() == 0 {
                break;
            }
            let line = lines.line_of(entry.id.get());
            add_job(entry, line, &mut profiles, &mut log).map_err(|error| error.on_line(line))?;
        }
        let cores = document.nb_res.map(|cores| CORE_COUNT.check("nb_res", cores)).transpose()?;
        Ok(LoadedTasks { is_batsim: true, ..log.finish(cores.map(|cores| cores as u32), notes)? })
    })
}

fn add_job<'a>(entry: &Entry<'a>, line: u64, profiles: &mut Profiles<'a>, log: &mut Log) -> Result<()> {
    let user = entry.user.and_then(|user| name(user, "user").ok());
    let ProfileRun { seconds, fails } = profiles.run(entry.profile, 0)?;
    let job = Job {
        id: &name(entry.id, "id")?,
        submit_s: entry.subtime,
        wait_s: UNKNOWN,
        run_s: seconds,
        limit_s: entry.walltime.unwrap_or(0.0),
        width: entry.res,
        on_nodes: Default::default(),
        priority: 0,
        user: user.as_deref(),
        class: None,
        fails,
    };
    log.add(&job, line)
}

struct Profiles<'a> {
    bytes: &'a [u8],
    all: &'a FxHashMap<Name<'a>, Profile<'a>>,
    /// Each sequence met so far; nothing while it is being added up.
    sequences: FxHashMap<&'a str, Option<ProfileRun>>,
}

impl<'a> Profiles<'a> {
    fn run(&mut self, reference: &'a RawValue, depth: usize) -> Result<ProfileRun> {
        let wanted = Name(name(reference, "profile")?);
        let Some((Name(label), profile)) = self.all.get_key_value(&wanted) else {
            return Err(InputError::new(format!("the profile {} is not in `profiles`", quoted(&*wanted.0))));
        };
        let bytes = self.bytes;
        let on_its_line = |error: InputError| match error.line {
            Some(_) => error,
            None => error.on_line(LineFinder::new(bytes).line_of(profile.type_name.get())),
        };
        self.run_of(label, profile, depth).map_err(on_its_line)
    }

    fn run_of(&mut self, label: &'a str, profile: &'a Profile<'a>, depth: usize) -> Result<ProfileRun> {
        let refusal = |problem: &str| InputError::new(format!("the profile {} {problem}", quoted(label)));
        let type_name = name(profile.type_name, "type")?;
        let is_one_of =
            |types: &[&str]| types.iter().any(|known| known.eq_ignore_ascii_case(type_name.trim()));
        let fails = profile.ret.is_some_and(|code| code != 0.0);
        if is_one_of(&DELAY_TYPES) {
            let seconds = profile.delay.filter(|&delay| delay >= 0.0);
            return Ok(ProfileRun {
                seconds: seconds.ok_or_else(|| refusal("needs a `delay` of 0 or more"))?,
                fails,
            });
        } else if !is_one_of(&SEQUENCE_TYPES) {
            let problem = format!("has the type {}, which formic does not model", quoted(&*type_name));
            return Err(refusal(&problem).remedy("use delay profiles, or sequences of them"));
        }
        match self.sequences.get(label) {
            Some(&Some(run)) => return Ok(run),
            Some(None) => return Err(refusal("contains itself, so its sequence never ends")),
            None if depth == MAX_DEPTH => {
                return Err(refusal(&format!("is nested more than {MAX_DEPTH} deep")));
            }
            None => self.sequences.insert(label, None),
        };
        let repeat = Domain::whole(1.0, 1e15).check("repeat", profile.repeat.unwrap_or(1.0))?;
        let parts = profile.seq.as_ref().ok_or_else(|| refusal("needs a `seq`"))?;
        let mut once = ProfileRun::default();
        for part in parts {
            let part = self.run(part, depth + 1)?;
            once = ProfileRun { seconds: once.seconds + part.seconds, ..part };
            if once.fails {
                break;
            }
        }
        let run = if once.fails { once } else { ProfileRun { seconds: repeat * once.seconds, fails } };
        self.sequences.insert(label, Some(run));
        Ok(run)
    }
}
