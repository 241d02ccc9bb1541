//! The columns of `sacct`'s output that are read, and the job that they make of a row.

use formic_messages::{InputError, Result, quoted};

use super::clock::{Clock, UnixTime};
use super::header::{COMMAND, Header};
use super::needs::NeedColumns;
use super::options::ExportOptions;
use super::rows::{Check, Row};
use super::values;
use crate::formats::job::{Job, Remark, UNKNOWN};
use crate::text::utf8;

/// A way to read a cell, and the spelling that it expects.
struct Spelling<T> {
    read: fn(&[u8]) -> Option<T>,
    accepts: fn(&[u8]) -> bool,
    expected: &'static str,
}

/// Only what a step or a waiting job lacks is ever printed as nothing.
macro_rules! spelling {
    ($read:path, $expected:literal, may_be_empty: $may_be_empty:literal) => {
        &Spelling {
            read: $read,
            accepts: |cell| match cell {
                [] => $may_be_empty,
                _ => values::is_absent(cell) || $read(cell).is_some(),
            },
            expected: $expected,
        }
    };
}

const TIME: &Spelling<values::Time> =
    spelling!(values::time, "a time such as 2024-03-01T08:00:00", may_be_empty: false);
const DURATION: &Spelling<f64> =
    spelling!(values::duration, "a duration such as 1-02:30:00", may_be_empty: false);
const SECONDS: &Spelling<f64> = spelling!(values::whole, "a whole number of seconds", may_be_empty: false);
const LIMIT: &Spelling<f64> =
    spelling!(values::duration, "a duration such as 1-02:30:00", may_be_empty: true);
const MINUTES: &Spelling<f64> = spelling!(values::minutes, "a whole number of minutes", may_be_empty: true);
const COUNT: &Spelling<f64> = spelling!(values::count, "a count", may_be_empty: false);
const TRES: &Spelling<f64> = spelling!(values::tres_cpus, "a list such as cpu=4,mem=8G", may_be_empty: true);

struct Column<T: 'static> {
    position: usize,
    name: &'static str,
    spelling: &'static Spelling<T>,
}

impl<T> Column<T> {
    fn find(header: &Header, name: &'static str, spelling: &'static Spelling<T>) -> Option<Self> {
        header.position(name).map(|position| Self { position, name, spelling })
    }

    fn check(&self) -> Check {
        (self.position, self.spelling.accepts)
    }

    fn value(&self, row: Row) -> Result<Option<T>> {
        let text = row.cell(self.position);
        if values::is_absent(text) {
            return Ok(None);
        }
        (self.spelling.read)(text).map(Some).ok_or_else(|| {
            InputError::must_be(self.name, self.spelling.expected, quoted(text))
                .remedy("use the output of `sacct` as it is, with SLURM_TIME_FORMAT unset or `%s`")
        })
    }
}

/// Where a row has what. Of several columns for one value, the first that has it counts.
pub(super) struct Columns {
    id: usize,
    user: Option<usize>,
    state: Option<usize>,
    submit: Option<Column<values::Time>>,
    eligible: Option<Column<values::Time>>,
    start: Option<Column<values::Time>>,
    end: Option<Column<values::Time>>,
    elapsed: Vec<Column<f64>>,
    suspended: Vec<Column<f64>>,
    limit: Vec<Column<f64>>,
    width: Vec<Column<f64>>,
    pub needs: NeedColumns,
    /// These two are read only if the experiment asks.
    partition: Option<usize>,
    pub qos: Option<usize>,
}

/// What a row holds.
pub(super) enum Record<'a> {
    Job(Job<'a>),
    LeftOut(Remark),
}

impl Columns {
    pub fn of(header: &Header, options: &ExportOptions, notes: &mut Vec<String>) -> Result<Self> {
        let time = |name| Column::find(header, name, TIME);
        let amounts = |wanted: &[(&'static str, &'static Spelling<f64>)]| -> Vec<_> {
            wanted.iter().filter_map(|&(name, spelling)| Column::find(header, name, spelling)).collect()
        };
        let lacks =
            |what: &str| InputError::new(format!("the header lacks {what}")).remedy(format!("use {COMMAND}"));
        let needed_by = |key: &str, name: &str| {
            header.position(name).ok_or_else(|| {
                InputError::new(format!("the header lacks `{name}`, which `{key}` needs"))
                    .remedy(format!("add `{name}` to `--format`"))
            })
        };
        let columns = Self {
            needs: NeedColumns::of(header),
            partition: options.class.map(|_| needed_by("class", "Partition")).transpose()?,
            qos: options.priority.as_ref().map(|_| needed_by("priority", "QOS")).transpose()?,
            id: header.position("JobID").or(header.position("JobIDRaw")).ok_or_else(|| lacks("`JobID`"))?,
            user: header.position("User").or(header.position("UID")),
            state: header.position("State"),
            submit: time("Submit"),
            eligible: time("Eligible"),
            start: time("Start"),
            end: time("End"),
            elapsed: amounts(&[("ElapsedRaw", SECONDS), ("Elapsed", DURATION)]),
            suspended: amounts(&[("Suspended", DURATION)]),
            limit: amounts(&[("TimelimitRaw", MINUTES), ("Timelimit", LIMIT)]),
            // A job may be given more than it asked for, such as whole nodes, and keeps others from all of it.
            width: amounts(&[
                ("AllocCPUS", COUNT),
                ("NCPUS", COUNT),
                ("AllocTRES", TRES),
                ("ReqCPUS", COUNT),
                ("ReqTRES", TRES),
            ]),
        };
        if columns.submit.is_none() && columns.eligible.is_none() {
            return Err(lacks("`Submit`"));
        } else if columns.elapsed.is_empty() && (columns.start.is_none() || columns.end.is_none()) {
            return Err(lacks("a run time: `Elapsed`, `ElapsedRaw`, or both `Start` and `End`"));
        }
        let Some(width) = columns.width.first() else {
            return Err(lacks("a CPU count: `NCPUS`, `AllocCPUS` or `ReqCPUS`"));
        };
        if width.name.starts_with("Req") {
            notes.push("without `NCPUS`, a job holds the CPUs that it requested, not those allocated".into());
        }
        if columns.eligible.is_none() {
            notes.push(
                "without `Eligible`, a job that was held or had dependencies arrives at `Submit`".into(),
            );
        }
        if columns.state.is_none() && columns.end.is_none() {
            notes.push("without `State` or `End`, jobs that are still running count as finished".into());
        }
        Ok(columns)
    }

    /// A check for each column, starting with the id.
    pub fn checks(&self) -> Vec<Check> {
        let mut checks: Vec<Check> = vec![(self.id, values::is_job_id)];
        let names = [self.user, self.partition, self.qos].into_iter().flatten();
        checks.extend(names.map(|position| -> Check { (position, |_| true) }));
        checks.extend(self.needs.checks());
        checks.extend(self.state.map(|state| -> Check { (state, values::is_state) }));
        let times = [&self.submit, &self.eligible, &self.start, &self.end];
        let amounts = [&self.elapsed, &self.suspended, &self.limit, &self.width];
        checks.extend(times.into_iter().flatten().map(Column::check));
        checks.extend(amounts.into_iter().flatten().map(Column::check));
        checks
    }

    pub fn record<'a>(&self, row: Row<'a>, clock: &mut Clock) -> Result<Record<'a>> {
        let id = row.cell(self.id);
        let unfinished = self.state.is_some_and(|state| values::is_unfinished(row.cell(state)))
            || self.end.as_ref().is_some_and(|end| values::is_absent(row.cell(end.position)));
        if id.is_empty() {
            return Err(InputError::new("the row has no job id"));
        } else if id.contains(&b'.') {
            return Ok(Record::LeftOut(Remark::left_out("job step", "")));
        } else if unfinished {
            return Ok(Record::LeftOut(Remark::left_out("unfinished job", "")));
        }
        let first_known = |columns: &[Column<f64>]| {
            let mut values = columns.iter().filter_map(|column| column.value(row).transpose());
            values.find(|value| !matches!(value, Ok(..=0.0))).unwrap_or(Ok(UNKNOWN))
        };
        let moment = |column: &Option<Column<values::Time>>| -> Result<Option<UnixTime>> {
            let Some(column) = column else { return Ok(None) };
            column.value(row)?.map(|time| clock.place(time, column.name)).transpose()
        };

        // Slurm cannot start a job until its dependencies, hold and begin time have passed.
        let arrival = match (moment(&self.submit)?, moment(&self.eligible)?) {
            (Some(submit), Some(eligible)) if eligible > submit => match moment(&self.start)? {
                Some(start) if start < eligible => Some(if start > submit { start } else { submit }),
                _ => Some(eligible),
            },
            (submit, eligible) => submit.or(eligible),
        };
        let run_s = if !self.elapsed.is_empty() {
            first_known(&self.elapsed)?
        } else if let Some((start, end)) = moment(&self.start)?.zip(moment(&self.end)?) {
            clock.seconds_between(start, end)? - first_known(&self.suspended)?.max(0.0)
        } else {
            UNKNOWN
        };
        // No simulation depends on the wait, so a damaged `Start` does not refuse the log.
        let wait = arrival.zip(moment(&self.start).ok().flatten());
        let name = |column: Option<usize>| {
            column.map(|position| row.cell(position)).filter(|name| !name.is_empty()).map(utf8).transpose()
        };
        Ok(Record::Job(Job {
            id: utf8(id)?,
            submit_s: arrival.map_or(UNKNOWN, |arrival| clock.arrival_s(arrival)),
            wait_s: wait.map_or(UNKNOWN, |(arrival, start)| clock.wait_s(arrival, start)),
            run_s,
            limit_s: first_known(&self.limit)?,
            width: first_known(&self.width)?,
            user: name(self.user)?,
            class: name(self.partition)?,
            on_nodes: Default::default(),
            priority: 0,
            fails: false,
        }))
    }
}
