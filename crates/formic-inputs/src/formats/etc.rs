//! Matrices of expected time to compute, as published by Braun and others.

use formic_core::model::rules::{AMOUNT, MAX_RESOURCES, RATE};
use formic_core::model::{DEFAULT_MIPS, ResourceSpec, RunTimeMatrix, TaskSpec, WorkloadBuilder};
use formic_messages::{InputError, Result, counted, quoted};

use crate::limits::{MAX_FILE_BYTES, MAX_MATRIX_CELLS};
use crate::source::LoadedTasks;
use crate::text::{Lines, Loader, number, words};

/// The longest run time whose work is within range.
const MAX_SECONDS: f64 = AMOUNT.high / DEFAULT_MIPS;

/// What a spreadsheet saves in place of a number. As a comment, it would hide the rest of its row.
const SPREADSHEET_ERRORS: [&[u8]; 6] = [b"#DIV/0!", b"#N/A", b"#NAME?", b"#NUM!", b"#REF!", b"#VALUE!"];

/// Every number of a file, and how its first lines divide them.
#[derive(Default)]
struct Numbers {
    values: Vec<f64>,
    /// How many numbers the first two lines that have any hold.
    widths: Vec<usize>,
    first_line: u64,
    last_line: u64,
}

/// A first line `tasks machines`.
#[derive(Clone, Copy)]
struct Header {
    tasks: usize,
    machines: usize,
    width: usize,
}

pub(crate) fn read(loader: &mut Loader, name: &str, machines: Option<usize>) -> Result<LoadedTasks> {
    loader.read(name, MAX_FILE_BYTES, |text, _| {
        let matrix = Numbers::read(Lines::new(text)?)?.into_matrix(machines)?;
        let mut builder = WorkloadBuilder::default();
        let (mut column_sums, mut total_work_mi) = (vec![0.0; matrix.machines], 0.0);
        for row in matrix.seconds.chunks_exact(matrix.machines) {
            let work_mi = (row.iter().sum::<f64>() / row.len() as f64 * DEFAULT_MIPS).min(AMOUNT.high);
            builder.push(&TaskSpec { work_mi, ..TaskSpec::default() })?;
            total_work_mi += work_mi;
            column_sums.iter_mut().zip(row).for_each(|(sum, seconds)| *sum += seconds);
        }
        let machine = |&seconds: &f64| ResourceSpec {
            mips: if total_work_mi > 0.0 {
                (total_work_mi / seconds).clamp(RATE.low, RATE.high)
            } else {
                DEFAULT_MIPS
            },
            ..ResourceSpec::default()
        };
        let workload = builder.finish_with_matrix(matrix).expect("positions differ");
        Ok(LoadedTasks::simulated(workload, Some(column_sums.iter().map(machine).collect())))
    })
}

impl Numbers {
    fn read(mut lines: Lines) -> Result<Self> {
        let mut numbers = Self::default();
        while lines.advance()? {
            let before = numbers.values.len();
            numbers.add_line(lines.line()).map_err(|error| error.on_line(lines.number()))?;
            if numbers.values.len() > before {
                if before == 0 {
                    numbers.first_line = lines.number();
                }
                if numbers.widths.len() < 2 {
                    numbers.widths.push(numbers.values.len() - before);
                }
                numbers.last_line = lines.number();
            }
        }
        Ok(numbers)
    }

    #[inline]
    fn add_line(&mut self, mut rest: &[u8]) -> Result<()> {
        loop {
            rest = rest.trim_ascii_start();
            if matches!(rest, [] | [b'#', ..])
                && !SPREADSHEET_ERRORS.iter().any(|error| rest.starts_with(error))
            {
                return Ok(());
            }
            let read = number::leading(rest, b'.').or_else(|| number::long(rest));
            let read = read.map(|(seconds, length)| (seconds, &rest[length..]));
            let Some((seconds @ 0.0..=MAX_SECONDS, after @ ([] | [b' ' | b'\t', ..]))) = read else {
                let word = quoted(words(rest).next().unwrap_or(rest));
                return Err(InputError::new(format!(
                    "a run time must be a number from 0 to {MAX_SECONDS:e}, but is {word}"
                ))
                .remedy("write seconds with a decimal point, and separate them by spaces or line breaks"));
            };
            // A header adds up to three numbers.
            if self.values.len() == MAX_MATRIX_CELLS + 3 {
                return Err(too_large());
            }
            self.values.push(seconds);
            rest = after;
        }
    }

    /// The first line as a header, if it could be one.
    fn header(&self) -> Option<Header> {
        let width = *self.widths.first().filter(|width| (2..=3).contains(*width))?;
        let count = |value: f64| (value >= 1.0 && value.fract() == 0.0).then_some(value as usize);
        Some(Header { tasks: count(self.values[0])?, machines: count(self.values[1])?, width })
    }

    fn into_matrix(mut self, stated: Option<usize>) -> Result<RunTimeMatrix> {
        if self.values.is_empty() {
            return Err(InputError::new("the matrix is empty"));
        }
        let header = match stated {
            None => Some(self.header().ok_or_else(|| {
                InputError::new("the matrix does not start with a line `tasks machines`")
                    .remedy("add that line, or give `machines` beside `path`")
                    .on_line(self.first_line)
            })?),
            // Two small whole run times look like a header, but then the next line looks the same.
            Some(machines) => self.header().filter(|header| {
                let fits = header.tasks.saturating_mul(header.machines) == self.values.len() - header.width;
                let stands_out = header.width != machines || self.widths.get(1) != Some(&header.width);
                stands_out
                    && (fits || header.machines == machines && !self.values.len().is_multiple_of(machines))
            }),
        };
        let machines = match (header, stated) {
            (Some(header), _) => self.remove_header(header, stated)?,
            (None, machines) => machines.expect("without it there is a header"),
        };
        if !self.values.len().is_multiple_of(machines) {
            let (times, last) = (counted(self.values.len(), "run time"), self.values.len() % machines);
            let cause =
                format!("the matrix is short: its {times} leave the last task with {last} of {machines}");
            return Err(InputError::new(cause)
                .remedy("check `machines`, and that the file is whole")
                .on_line(self.last_line));
        }
        if let (None, &[first, second]) = (header, &self.widths[..])
            && first == second
            && !machines.is_multiple_of(first)
            && self.values.len().is_multiple_of(first)
        {
            let cause = format!("the lines hold {first} run times each, but `machines` is {machines}");
            let remedy = "correct `machines`; if lines are not tasks, start the file with `tasks machines`";
            return Err(InputError::new(cause).remedy(remedy).on_line(self.first_line));
        }
        Ok(RunTimeMatrix { machines, seconds: self.values })
    }

    /// Checks the header against the rest, and returns the number of machines.
    fn remove_header(
        &mut self,
        Header { tasks, machines, width }: Header,
        stated: Option<usize>,
    ) -> Result<usize> {
        let (expected, found) = (tasks.saturating_mul(machines), self.values.len() - width);
        if let Some(stated) = stated.filter(|&stated| stated != machines) {
            let error = InputError::new(format!(
                "the first line says {machines} machines, but `machines` is {stated}"
            ));
            return Err(error.remedy("leave `machines` out").on_line(self.first_line));
        } else if expected > MAX_MATRIX_CELLS || machines > MAX_RESOURCES {
            return Err(too_large().on_line(self.first_line));
        } else if found != expected {
            let (tasks, machines) = (counted(tasks, "task"), counted(machines, "machine"));
            let fault = if found < expected { "short" } else { "too long" };
            let cause = format!(
                "the matrix is {fault}: {tasks} on {machines} need {expected} run times, but there are {found}"
            );
            let remedy = "check that the file is whole; if its first line is no header, give `machines`";
            return Err(InputError::new(cause).remedy(remedy).on_line(self.last_line));
        }
        self.values.drain(..width);
        Ok(machines)
    }
}

fn too_large() -> InputError {
    InputError::new(format!(
        "a matrix may have at most {MAX_MATRIX_CELLS} run times and {MAX_RESOURCES} machines"
    ))
}
