//! Workflow files: WfFormat, Pegasus DAX and DOT. Each format fills a [`recording::Recording`].

mod dax;
mod dot;
mod files;
mod recording;
mod wfformat;
mod written;

use formic_core::model::Workload;
use formic_messages::{InputError, Result};

use crate::limits::MAX_WORKFLOW_BYTES;
use crate::text::{LineFinder, Loader, refuse_binary, xml};

/// Reads one workflow. Its first character tells the format.
pub(crate) fn read(loader: &mut Loader, name: &str) -> Result<Workload> {
    loader.read(name, MAX_WORKFLOW_BYTES, |text, notes| {
        let mut bytes = Vec::new();
        text.read_to_end(&mut bytes)?;
        refuse_binary(&bytes)?;
        let recording = match bytes.trim_ascii_start().first() {
            None => return Err(InputError::new("the file is empty")),
            Some(b'{' | b'[') => wfformat::read(as_text(&bytes)?)?,
            Some(b'<') => {
                xml::mend(&mut bytes);
                dax::read(as_text(&bytes)?, notes)?
            }
            Some(_) => dot::read(as_text(&bytes)?)?,
        };
        recording.finish(notes)
    })
}

fn as_text(bytes: &[u8]) -> Result<&str> {
    str::from_utf8(bytes).map_err(|error| {
        let line = LineFinder::new(bytes).line_at(error.valid_up_to());
        InputError::new("this line is not UTF-8 text").remedy("save the file as UTF-8").on_line(line)
    })
}
