//! `formic report`: works out a result folder's statistics and report again.

use std::fs::File;
use std::io::ErrorKind::{PermissionDenied, ReadOnlyFilesystem};
use std::path::PathBuf;

use formic_experiment::folder::{self, ResultFolder};

use crate::arguments::FormatArg;
use crate::conclusion::{draw, summarize};
use crate::failure::Failure;
use crate::output;

#[derive(clap::Args)]
pub struct Args {
    /// A result folder
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    #[command(flatten)]
    format: FormatArg,
    /// The figures' file format [default: as the folder has them]
    #[arg(long, value_name = "FORMAT")]
    figures: Option<Figures>,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Figures {
    /// Only SVG
    Svg,
    /// PDF as well, for LaTeX
    Pdf,
}

pub fn run(args: Args) -> Result<(), Failure> {
    let for_writing = File::options().append(true).open(args.folder.join("manifest.json"));
    let is_read_only =
        for_writing.is_err_and(|error| matches!(error.kind(), PermissionDenied | ReadOnlyFilesystem));
    let with_pdf = args.figures.map(|figures| figures == Figures::Pdf);
    if is_read_only && with_pdf == Some(true) {
        let path = args.folder.display();
        return Err(folder::Error::Refused(format!(
            "{path} is read-only, so it cannot get PDF figures; report on a copy"
        ))
        .into());
    }
    // Locked before it is read, so that no other process can replace the runs under the new tables.
    let locked = (!is_read_only).then(|| ResultFolder::open(&args.folder));
    let results = folder::load(&args.folder)?;
    output::remarks(&results.notes, &results.experiment_warnings());
    summarize(&results, args.format.format)?;
    let Some(mut folder) = locked.transpose()? else {
        let path = args.folder.display();
        output::note(format_args!(
            "note: {path} is read-only, so its files stay as they are; report on a copy to renew them"
        ));
        return Ok(());
    };
    // An earlier release may have left out of its tables what this one prints.
    folder.write_statistics(&results)?;
    draw(&mut folder, &results, with_pdf)?;
    for name in folder.spared() {
        output::note(format_args!(
            "note: {} is not formic's, so it stays as it is; to get formic's, move it and report again",
            args.folder.join(name).display()
        ));
    }
    output::note(format_args!("The report is {}", args.folder.join(formic_report::PAGE).display()));
    Ok(())
}
