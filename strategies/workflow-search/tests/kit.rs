//! The contract and the decisions of `workflow-search`.

use formic_testkit::{check, snapshot};
use formic_workflow_search as _;

#[test]
fn workflow_search() {
    // A short search takes the same paths as a long one.
    check("{type: workflow-search, effort: 0.01}");
    snapshot!("{type: workflow-search, effort: 0.01}");
}
