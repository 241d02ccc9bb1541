//! The fields of generated tasks or resources, each with its distribution.

use std::borrow::Cow;
use std::sync::OnceLock;

use formic_core::Rng;
use formic_messages::{InputError, Node, Result};
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Serialize, Serializer};

use super::distribution::{Distribution, Draws};
use super::labels::{LabelTable, Labels, Scalar, read_label};
use crate::fields::{Field, FieldInfo, Holds};
use crate::letter_case::NameList;

#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(untagged)]
enum Values {
    Numbers(Distribution),
    Labels(Labels),
}

impl Values {
    fn default_of(holds: Holds) -> Option<Self> {
        match holds {
            Holds::Number(_, default) => default.map(|value| Self::Numbers(Distribution::Constant(value))),
            Holds::Name(default) => default.map(|name| Self::Labels(Labels::Constant(name.to_owned()))),
            Holds::Text | Holds::Ids => None,
            Holds::Truth => Some(Self::Labels(Labels::Constant("false".to_owned()))),
        }
    }
}

/// A field that was given, as something else than its default.
#[derive(Clone, Debug, PartialEq)]
struct Column<F: 'static> {
    info: &'static FieldInfo<F>,
    /// In the table of fields.
    position: u64,
    values: Values,
    /// Labels can be millions, so they are spelt out only once the limits on all of them have been checked.
    table: OnceLock<LabelTable>,
}

impl<F> Column<F> {
    fn table(&self) -> Option<&LabelTable> {
        let Values::Labels(labels) = &self.values else { return None };
        Some(self.table.get_or_init(|| labels.table(self.info.name)))
    }
}

/// The fields that were given, in the order of the table of fields.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Columns<F: 'static>(Vec<Column<F>>);

impl<F: Field> Columns<F> {
    /// The fields' names, followed by `others`.
    pub fn keys(others: &[&'static str]) -> Vec<&'static str> {
        F::ALL.iter().map(|info| info.name).chain(others.iter().copied()).collect()
    }

    pub fn read(node: &Node) -> Result<Self> {
        let mut columns = Vec::new();
        for (info, position) in F::ALL.iter().zip(0..) {
            let Some(node) = node.get(info.name) else { continue };
            let values = match info.holds {
                Holds::Number(domain, _) => Values::Numbers(Distribution::read(&node, domain)?),
                holds if info.field == F::ID => Values::Labels(Labels::Constant(read_label(&node, holds)?)),
                holds => Values::Labels(Labels::read(&node, holds)?),
            };
            if Some(&values) != Values::default_of(info.holds).as_ref() {
                columns.push(Column { info, position, values, table: OnceLock::new() });
            }
        }
        Ok(Self(columns))
    }

    fn get(&self, field: F) -> Option<&Values> {
        self.0.iter().find(|column| column.info.field == field).map(|column| &column.values)
    }

    pub fn has(&self, field: F) -> bool {
        self.get(field).is_some()
    }

    /// A record with the highest number that each field can draw, and the first field that might then find
    /// no value in its [narrowed](Field::narrowed) domain.
    pub fn highest<'a>(&self) -> (F::Record<'a>, Option<&'static FieldInfo<F>>) {
        let mut record = F::blank();
        for Column { info, values, .. } in &self.0 {
            let (Values::Numbers(numbers), Holds::Number(domain, _)) = (values, info.holds) else { continue };
            let domain = info.field.narrowed(&record).unwrap_or(domain);
            if !numbers.fits(domain) {
                return (record, Some(info));
            }
            info.field.set_number(&mut record, numbers.highest(domain));
        }
        (record, None)
    }

    pub fn id(&self) -> Option<&str> {
        if let Values::Labels(Labels::Constant(id)) = self.get(F::ID)? { Some(id) } else { None }
    }

    /// How many numbered names have to be spelt out.
    pub fn numbered_labels(&self) -> usize {
        let count = |values: &Values| if let Values::Labels(labels) = values { labels.numbered() } else { 0 };
        self.0.iter().map(|column| count(&column.values)).sum()
    }

    /// Whether two replications can differ.
    pub fn is_random(&self) -> bool {
        self.0.iter().any(|column| match &column.values {
            Values::Numbers(numbers) => numbers.is_random(),
            Values::Labels(labels) => labels.is_random(),
        })
    }

    /// The classes, keys and zones that can be drawn. The keys of `entry` lead to these fields.
    pub fn names(&self, entry: &[String]) -> Vec<NameList> {
        let list = |field| {
            let names = self.0.iter().find(|column| column.info.name == field)?.table()?.names.clone();
            Some(NameList::written(field, names, InputError::at(&[field]).within(entry)))
        };
        let classes = list("class").unwrap_or_else(NameList::default_class);
        [Some(classes), list("key"), list("zone")].into_iter().flatten().collect()
    }

    /// Starts to draw every field but the id, with the generator that `rng_at` gives for its position.
    pub fn sampler(&self, rng_at: impl Fn(u64) -> Rng) -> Sampler<'_, F> {
        let mut sampler = Sampler { numbers: Vec::new(), labels: Vec::new() };
        for column in self.0.iter().filter(|column| column.info.field != F::ID) {
            let (field, rng) = (column.info.field, rng_at(column.position));
            if let (Values::Numbers(numbers), Holds::Number(domain, _)) = (&column.values, column.info.holds)
            {
                sampler.numbers.push((field, Draws::new(numbers, domain, rng)));
            } else if let Some(table) = column.table() {
                sampler.labels.push((field, table, rng));
            }
        }
        sampler
    }
}

impl<F: Field> Serialize for Columns<F> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let filled =
            |info: &FieldInfo<F>| self.get(info.field).cloned().or_else(|| Values::default_of(info.holds));
        serializer.collect_map(F::ALL.iter().map(|info| (info.name, filled(info))))
    }
}

impl<F: Field> JsonSchema for Columns<F> {
    fn schema_name() -> Cow<'static, str> {
        format!("{} fields", F::NOUN).into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        let properties = F::ALL.iter().map(|info| {
            let mut schema = match info.holds {
                Holds::Number(..) => generator.subschema_for::<Option<Distribution>>(),
                _ if info.field == F::ID => generator.subschema_for::<Option<Scalar>>(),
                _ => generator.subschema_for::<Option<Labels>>(),
            };
            schema.insert("description".into(), info.doc.trim().into());
            if let Some(default) = Values::default_of(info.holds) {
                schema.insert("default".into(), serde_json::json!(default));
            }
            (info.name.to_owned(), schema.to_value())
        });
        json_schema!({"type": "object", "properties": properties.collect::<serde_json::Map<_, _>>()})
    }
}

/// The draws of one replication.
pub(crate) struct Sampler<'a, F> {
    numbers: Vec<(F, Draws<'a>)>,
    labels: Vec<(F, &'a LabelTable, Rng)>,
}

impl<'a, F: Field> Sampler<'a, F> {
    /// Sets the fields of the record at `index`, which counts up from 0.
    #[inline]
    pub fn fill<'r>(&mut self, record: &mut F::Record<'r>, index: usize)
    where
        'a: 'r,
    {
        for (field, draws) in &mut self.numbers {
            let value = draws.at(index);
            let narrower = field.narrowed(record).filter(|domain| !domain.contains(value));
            field.set_number(record, narrower.map_or(value, |domain| draws.again(index, domain)));
        }
        for (field, labels, rng) in &mut self.labels {
            field.set_text(record, labels.draw(rng, index));
        }
    }
}
