//! Parameter types that check their own range.
//!
//! A value out of range is refused when the experiment file is read, with its line, and the range
//! shows in `formic describe` and the schema. Each type dereferences to its number: `*self.alpha`.

use std::borrow::Cow;

use derive_more::Deref;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Deserializer, Serialize, de};

macro_rules! parameter {
    (
        $(#[$doc:meta])* $name:ident $(<$($bound:ident),+>)? ($number:ty),
        $rule:literal, |$value:ident| $test:expr, $schema:tt
    ) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, PartialOrd, Deref, Serialize)]
        pub struct $name $(<$(const $bound: usize),+>)? ($number);

        impl $(<$(const $bound: usize),+>)? $name $(<$($bound),+>)? {
            /// Wraps a value, such as a default.
            ///
            /// # Panics
            /// Unless it is in the type's range.
            pub const fn new($value: $number) -> Self {
                assert!($test, concat!("a parameter is out of the range of `", stringify!($name), "`"));
                Self($value)
            }
        }

        impl<'de $($(, const $bound: usize)+)?> Deserialize<'de> for $name $(<$($bound),+>)? {
            fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                let rule = format_args!($rule).to_string();
                let number = deserializer.deserialize_any(AnyNumber(&rule))?;
                let $value = number as $number;
                if $value as f64 == number && $test {
                    Ok(Self($value))
                } else {
                    Err(de::Error::custom(format_args!("must be {rule}, but is {number}")))
                }
            }
        }

        impl $(<$(const $bound: usize),+>)? JsonSchema for $name $(<$($bound),+>)? {
            fn schema_name() -> Cow<'static, str> {
                stringify!($name).into()
            }

            fn inline_schema() -> bool {
                true
            }

            fn json_schema(_: &mut SchemaGenerator) -> Schema {
                json_schema!($schema)
            }
        }
    };
}

parameter! {
    /// A finite number above 0.
    Positive(f64), "a number above 0", |value| value > 0.0 && value.is_finite(),
    {"type": "number", "exclusiveMinimum": 0}
}
parameter! {
    /// A finite number of 0 or more.
    #[derive(Default)]
    NonNegative(f64), "a number of 0 or more", |value| value >= 0.0 && value.is_finite(),
    {"type": "number", "minimum": 0}
}
parameter! {
    /// A number from 0 to 1.
    #[derive(Default)]
    Fraction(f64), "a number from 0 to 1", |value| matches!(value, 0.0..=1.0),
    {"type": "number", "minimum": 0, "maximum": 1}
}
parameter! {
    /// How long a search goes on, where 1 is about a second. More than 10000 is likelier a count of steps, given by
    /// mistake, than a wish.
    Effort(f64), "a number from 0 to 10000", |value| matches!(value, 0.0..=10_000.0),
    {"type": "number", "minimum": 0, "maximum": 10_000}
}
parameter! {
    /// A whole number from 1 to a billion.
    Count(usize), "a whole number from 1 to 1e9", |value| matches!(value, 1..=1_000_000_000),
    {"type": "integer", "minimum": 1, "maximum": 1_000_000_000}
}
parameter! {
    /// A whole number from `LOW` to `HIGH`, as in `Between<1, 160>`.
    #[derive(Eq)]
    Between<LOW, HIGH>(usize), "a whole number from {LOW} to {HIGH}", |value| LOW <= value && value <= HIGH,
    {"type": "integer", "minimum": LOW, "maximum": HIGH}
}

/// Reads a number however it is written, and words a mismatch by the parameter's rule.
struct AnyNumber<'a>(&'a str);

impl de::Visitor<'_> for AnyNumber<'_> {
    type Value = f64;

    fn expecting(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        out.write_str(self.0)
    }

    fn visit_f64<E>(self, number: f64) -> Result<f64, E> {
        Ok(number)
    }

    fn visit_i64<E>(self, number: i64) -> Result<f64, E> {
        Ok(number as f64)
    }

    fn visit_u64<E>(self, number: u64) -> Result<f64, E> {
        Ok(number as f64)
    }
}
