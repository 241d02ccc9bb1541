//! `formic trace`: why one run went as it did.

use std::io::{self, BufWriter, Write};

use formic_engine::trace::Entry;
use formic_experiment::Mode;

use crate::arguments::ExperimentArgs;
use crate::failure::Failure;
use crate::{Trace, output};

/// The start of a trace is written line by line, to show where a strategy hangs; the rest in chunks.
const EAGER_LINES: usize = 10_000;
const CHUNK_BYTES: usize = 1 << 16;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    trace: Trace,
    #[command(flatten)]
    experiment: ExperimentArgs,
    /// How to write each line
    #[arg(long, value_enum, default_value_t = TraceFormat::Text)]
    format: TraceFormat,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum TraceFormat {
    /// For reading
    Text,
    /// JSON Lines, in full precision
    #[value(alias = "json")]
    Jsonl,
}

pub fn run(args: Args) -> Result<(), Failure> {
    let experiment = args.experiment.load(Mode::Simulate)?;
    let (mut out, mut lines) = (BufWriter::with_capacity(CHUNK_BYTES, io::stdout()), 0);
    let print = |entry: &Entry| {
        lines += 1;
        exit_unless_written(write_entry(&mut out, entry, args.format, lines <= EAGER_LINES));
    };
    let run = args.trace.run(&experiment, |run| output::note(format_args!("Tracing {run}.")), print);
    output::unless_closed(out.flush())?;
    run
}

fn write_entry(out: &mut impl Write, entry: &Entry, format: TraceFormat, is_eager: bool) -> io::Result<()> {
    match format {
        TraceFormat::Text => writeln!(out, "{entry}")?,
        TraceFormat::Jsonl => writeln!(out, "{}", serde_json::to_string(entry)?)?,
    }
    if is_eager { out.flush() } else { Ok(()) }
}

/// An observer cannot end a run, and a long one is not worth finishing for nobody: this ends the process.
fn exit_unless_written(written: io::Result<()>) {
    if written.is_err() {
        let failure = output::unless_closed(written).map_err(output::failure);
        std::process::exit(failure.is_err().into());
    }
}
