//! One part of an experiment that is split over several processes.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

/// Part `index` of `count`, written `I/N`. Runs are dealt to the parts in turn, in the order of `runs.csv`,
/// so each part gets its share of the slow pipelines.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Shard {
    index: usize,
    count: usize,
}

impl Shard {
    /// The most parts that an experiment may be split into.
    pub const MAX_COUNT: usize = 1_000_000;

    /// Every part of a split into `count`.
    pub fn all(count: usize) -> impl Iterator<Item = Self> {
        (0..count).map(move |index| Self { index, count })
    }

    /// Its number, from 0.
    pub fn index(self) -> usize {
        self.index
    }

    /// The number of parts.
    pub fn count(self) -> usize {
        self.count
    }

    /// `shard-I-of-N`, for use in a folder's name.
    pub fn file_name(self) -> String {
        format!("shard-{}-of-{}", self.index, self.count)
    }
}

impl FromStr for Shard {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let numbers = text.split_once('/').and_then(|(i, n)| Some((i.parse().ok()?, n.parse().ok()?)));
        match numbers {
            None => Err("write a shard as I/N, such as 0/4".to_owned()),
            Some((_, count)) if !(1..=Self::MAX_COUNT).contains(&count) => {
                Err(format!("the number of shards must be from 1 to {}", Self::MAX_COUNT))
            }
            Some((index, count)) if index >= count => {
                Err(format!("shards count from 0, so the last of {count} is {}/{count}", count - 1))
            }
            Some((index, count)) => Ok(Self { index, count }),
        }
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}/{}", self.index, self.count)
    }
}

impl TryFrom<String> for Shard {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl From<Shard> for String {
    fn from(shard: Shard) -> Self {
        shard.to_string()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_part_that_exists_parses() {
        assert_eq!("2/3".parse::<Shard>().unwrap().to_string(), "2/3");
        assert!("3/3".parse::<Shard>().unwrap_err().contains("the last of 3 is 2/3"));
        for text in ["0/0", "1", "-1/2", "a/b", "1/2/3", "0/99999999999"] {
            assert!(text.parse::<Shard>().is_err(), "{text}");
        }
    }
}
