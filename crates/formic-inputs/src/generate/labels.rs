//! The distributions of text fields: classes, keys, zones, users, commands and truth values.

use std::sync::Arc;

use formic_core::Rng;
use formic_core::model::rules::Range;
use formic_messages::{Node, Result};
use schemars::JsonSchema;
use serde::Serialize;

use super::distribution::read_bounds;
use crate::fields::{Domain, Holds, check_name, read_count, truth};
use crate::limits::MAX_LABELS;

/// A name, or a way to pick among many. Numbered names start with the field's: `class-0`, `class-1`.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase", deny_unknown_fields)]
pub(crate) enum Labels {
    /// One of these names, each as likely as the next.
    Choice(Names),
    /// One of so many numbered names, or of those numbered `[low, high]`, each as likely as the next.
    Uniform(Numbers),
    /// `[count, exponent]`: of so many numbered names, the k-th has the weight 1 / k^exponent.
    Zipf(usize, f64),
    /// These names, or so many numbered ones, in turn, so that each is used equally often.
    Cycle(Names),
    /// The same text every time.
    #[serde(untagged)]
    Constant(#[schemars(with = "Scalar")] String),
}

#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[serde(untagged)]
#[schemars(inline)]
pub(crate) enum Names {
    Numbered(usize),
    Listed(#[schemars(with = "Vec<Scalar>", length(min = 1))] Vec<String>),
}

#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[serde(untagged)]
#[schemars(inline)]
pub(crate) enum Numbers {
    Count(usize),
    Between([usize; 2]),
}

// The schema of text in YAML, which reads `7` as a number and `true` as a truth value.
#[derive(JsonSchema)]
#[schemars(inline, extend("type" = ["string", "number", "boolean"]))]
pub(crate) struct Scalar;

/// Reads one name or text.
pub(crate) fn read_label(node: &Node, holds: Holds) -> Result<String> {
    let text = node.text()?;
    let checked = match holds {
        Holds::Name(_) => check_name(node.name, &text),
        Holds::Truth => truth(node.name, &text),
        _ => Ok(text.as_str()),
    };
    checked.map(str::to_owned).map_err(|error| node.place(error))
}

impl Labels {
    pub fn read(node: &Node, holds: Holds) -> Result<Self> {
        if node.value.is_array() {
            let shape = if holds == Holds::Truth { "`true` or `false`" } else { "text" };
            return Err(node.expected(shape).remedy("to pick among several, write `{choice: [...]}`"));
        } else if !node.value.is_object() {
            return read_label(node, holds).map(Self::Constant);
        }
        let numbered = matches!(holds, Holds::Name(_));
        let (variant, given) = node.variant(if numbered {
            &["choice", "uniform", "zipf", "cycle"]
        } else {
            &["choice", "cycle"]
        })?;
        let count = |node: &Node| read_count(&node.called(variant), 1, MAX_LABELS);
        let names = || match numbered && given.value.is_number() {
            true => count(&given).map(Names::Numbered),
            false => given.filled_list(|item| read_label(item, holds)).map(Names::Listed),
        };
        Ok(match variant {
            "choice" => Self::Choice(names()?),
            "cycle" => Self::Cycle(names()?),
            "uniform" if given.value.is_array() => {
                let ends = read_bounds(&given, Domain::whole(0.0, MAX_LABELS as f64))?;
                Self::Uniform(Numbers::Between(ends.map(|end| end as usize)))
            }
            "uniform" => Self::Uniform(Numbers::Count(count(&given)?)),
            _ => {
                let [names, exponent] = given.pair("`{zipf: [count, exponent]}`")?;
                let exponents = Domain::real(Range { low: 0.0, high: 100.0 });
                Self::Zipf(count(&names)?, exponents.read(&exponent.called("exponent"))?)
            }
        })
    }

    /// Whether two replications can get different names.
    pub fn is_random(&self) -> bool {
        !matches!(self, Self::Constant(_) | Self::Cycle(_))
    }

    /// The names that it lists, or else the numbers of those that it stands for.
    fn names(&self) -> (&[String], std::ops::Range<usize>) {
        match *self {
            Self::Constant(ref name) => (std::slice::from_ref(name), 0..0),
            Self::Choice(Names::Listed(ref names)) | Self::Cycle(Names::Listed(ref names)) => (names, 0..0),
            Self::Choice(Names::Numbered(count))
            | Self::Cycle(Names::Numbered(count))
            | Self::Uniform(Numbers::Count(count))
            | Self::Zipf(count, _) => (&[], 0..count),
            Self::Uniform(Numbers::Between([low, high])) => (&[], low..high + 1),
        }
    }

    /// How many numbered names it stands for.
    pub fn numbered(&self) -> usize {
        self.names().1.len()
    }

    /// Spells out the names, which start with `stem` if they are numbered.
    pub fn table(&self, stem: &str) -> LabelTable {
        let pick = match *self {
            Self::Constant(_) | Self::Cycle(_) => Pick::InTurn,
            Self::Choice(_) | Self::Uniform(_) => Pick::Evenly,
            Self::Zipf(count, exponent) => {
                let sums = (1..=count).scan(0.0, |sum, rank| {
                    *sum += libm::pow(rank as f64, -exponent);
                    Some(*sum)
                });
                Pick::Weighted(sums.collect())
            }
        };
        let (listed, numbers) = self.names();
        let numbered = numbers.map(|number| format!("{stem}-{number}"));
        LabelTable { names: listed.iter().cloned().chain(numbered).collect(), pick }
    }
}

/// [`Labels`], ready to draw from.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct LabelTable {
    pub names: Arc<[String]>,
    pick: Pick,
}

#[derive(Clone, Debug, PartialEq)]
enum Pick {
    InTurn,
    Evenly,
    /// The running sums of the weights.
    Weighted(Vec<f64>),
}

impl LabelTable {
    /// The name for the task or resource at `index`.
    #[inline]
    pub fn draw(&self, rng: &mut Rng, index: usize) -> &str {
        let count = self.names.len();
        &self.names[match &self.pick {
            Pick::InTurn => index % count,
            Pick::Evenly => rng.below(count),
            Pick::Weighted(sums) => {
                let point = rng.unit() * sums[count - 1];
                sums[..count - 1].partition_point(|&sum| sum <= point)
            }
        }]
    }
}
