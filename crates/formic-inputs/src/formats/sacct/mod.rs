//! The output of Slurm's `sacct --parsable2`.
//!
//! Time counts from the first arrival, which may stand anywhere, so the jobs are held until the end.

mod clock;
mod columns;
mod header;
mod needs;
mod options;
mod priority;
mod rows;
mod values;

use formic_messages::{Result, quoted};

use self::clock::Clock;
use self::columns::{Columns, Record};
use self::header::Header;
pub(crate) use self::options::ExportOptions;
use self::priority::Priorities;
use self::rows::Rows;
use super::job::{HeldJobs, Job, Remark};
use super::log::{Log, LogSpec};
use crate::limits::MAX_FILE_BYTES;
use crate::source::LoadedTasks;
use crate::text::{Lines, Loader};

pub(crate) fn read(loader: &mut Loader, spec: &LogSpec, options: &ExportOptions) -> Result<LoadedTasks> {
    loader.read(&spec.path, MAX_FILE_BYTES, |text, notes| {
        let mut lines = Lines::new(text)?;
        let header = match &options.columns {
            Some(names) => Header::given(names, lines.ahead()),
            None => Header::read(&mut lines)?,
        };
        let columns =
            Columns::of(&header, options, notes).map_err(|error| error.on_line(lines.number().max(1)))?;
        if options.columns.is_some() {
            notes.extend(unread_note(&header, &columns));
        }
        let (mut log, mut jobs) = (Log::new(spec), HeldJobs::default());
        let mut clock = Clock::new(options.timezone.as_deref())?;
        let mut priorities = Priorities::new(options.priority.as_ref());
        Rows::new(&header, columns.checks()).for_each(&mut lines, |row, line| {
            match columns.record(row, &mut clock)? {
                Record::Job(job) if log.admits(&job) => {
                    let on_nodes = columns.needs.read(row, job.width, line, &mut log.unreadable);
                    let priority = columns.qos.map_or(0, |qos| priorities.of(row.cell(qos)));
                    jobs.push(&Job { on_nodes, priority, ..job }, line)?;
                }
                Record::Job(_) => {}
                Record::LeftOut(reason) => log.count(reason),
            }
            Ok(())
        })?;
        add_distinct(&jobs, &mut log)?;
        notes.extend(clock.note().into_iter().chain(priorities.note()));
        log.finish(None, notes)
    })
}

/// Lists the names that are passed over, so that a misspelt one shows.
fn unread_note(header: &Header, columns: &Columns) -> Option<String> {
    let read: Vec<usize> = columns.checks().iter().map(|&(position, _)| position).collect();
    let is_unread = |(position, name): &(usize, &String)| !read.contains(position) && !name.is_empty();
    let unread: Vec<_> =
        header.names.iter().enumerate().filter(is_unread).map(|(_, name)| quoted(name)).collect();
    (!unread.is_empty()).then(|| format!("of `columns`, passed over {}", unread.join(", ")))
}

/// For each row, which use of its id it is, from 1; or 0 if it repeats an earlier row.
///
/// Slurm uses an id again when it requeues or resizes a job, when its ids wrap, and on another cluster.
fn uses(jobs: &HeldJobs) -> Vec<u32> {
    let key = |&row: &u32| {
        let job = jobs.get(row as usize);
        (job.id.len(), job.id, ([job.submit_s, job.run_s, job.width].map(f64::to_bits), job.user))
    };
    let mut order: Vec<u32> = (0..jobs.len() as u32).collect();
    order.sort_by_key(key);
    let (mut uses, mut count) = (vec![1; order.len()], 1);
    for pair in order.windows(2) {
        let ((_, last_id, last_values), (_, id, values)) = (key(&pair[0]), key(&pair[1]));
        count = if id == last_id { count + u32::from(values != last_values) } else { 1 };
        uses[pair[1] as usize] = if (id, values) == (last_id, last_values) { 0 } else { count };
    }
    uses
}

fn add_distinct(jobs: &HeldJobs, log: &mut Log) -> Result<()> {
    let uses = uses(jobs);
    let origin_s = jobs.first_submit_s((0..uses.len()).filter(|&row| uses[row] > 0).take(log.remaining()));
    for (row, &nth_use) in uses.iter().enumerate() {
        if log.remaining() == 0 {
            break;
        } else if nth_use == 0 {
            log.count(Remark::left_out("repeated row", ""));
            continue;
        }
        let (job, line) = (jobs.get(row), jobs.line(row));
        let new_id = (nth_use > 1).then(|| {
            log.count(Remark::new("added `#2` and so on to the reused id of", "job", ""));
            format!("{}#{nth_use}", job.id)
        });
        let job = Job { id: new_id.as_deref().unwrap_or(job.id), submit_s: job.submit_s - origin_s, ..job };
        log.add(&job, line).map_err(|error| error.on_line(line))?;
    }
    Ok(())
}
