//! Workloads and platforms for formic: generators and file readers.
//!
//! Three steps lead from the `workload` and `resources` of an experiment file to an instance. A *spec*
//! is what the user wrote, checked. Loading it reads its files, once, and gives a *source*. [`Inputs`]
//! joins two sources, and from then on nothing can fail.
//!
//! ```
//! use formic_inputs::{Inputs, ResourcesSpec, WorkloadSpec};
//! use serde_json::json;
//!
//! let workload = json!({"type": "synthetic", "count": 800, "work_mi": {"uniform": [2000, 10000]}});
//! let resources = json!({"id": "lab", "count": 50, "cores": {"choice": [2, 4, 8]}});
//! let folder = std::path::Path::new(".");
//! let inputs = Inputs::new(
//!     WorkloadSpec::from_value(&workload)?.load(folder)?,
//!     Some(ResourcesSpec::from_value(&resources)?.load(folder)?),
//! )?;
//! let instance = inputs.instance(1.into());
//! assert_eq!(instance.workload().len(), 800);
//! assert_eq!(instance.platform().resources()[49].id.as_deref(), Some("lab-49"));
//! # Ok::<(), formic_inputs::InputError>(())
//! ```

mod dimensions;
mod fields;
mod formats;
mod generate;
mod inputs;
mod letter_case;
pub mod limits;
mod slicing;
mod source;
mod spec;
mod text;

pub use formic_messages::InputError;
pub use inputs::Inputs;
pub use slicing::Excerpt;
pub use source::{PlatformSource, WorkloadSource};
pub use spec::{NetworkSpec, ResourcesSpec, WorkloadSpec};
pub use text::InputFile;
