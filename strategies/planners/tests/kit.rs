//! The contract and the decisions of each list rule.

use formic_planners as _;
use formic_testkit::{check, snapshot};

#[test]
fn heft() {
    check("heft");
    snapshot!("heft");
}

#[test]
fn cpop() {
    check("cpop");
    snapshot!("cpop");
}

#[test]
fn peft() {
    check("peft");
    snapshot!("peft");
}

#[test]
fn dls() {
    check("dls");
    snapshot!("dls");
}
