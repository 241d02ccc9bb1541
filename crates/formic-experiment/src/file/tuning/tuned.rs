//! The experiment that runs the winners on what was held out.

use serde_json::{Value, json};

use super::{Setting, Tuning};
use crate::file::sweep::{Axis, path};

impl Tuning {
    /// The text of an experiment that runs the `winners`, one for each tuned pipeline, on what was held out.
    /// `inputs` is its line with `input_folder`, if it needs one.
    pub(crate) fn tuned_file(&self, winners: &[Setting], inputs: &str) -> String {
        let mut top = self.experiment.standalone().clone();
        top["replications"] = self.held_out.replications.into();
        if let Some((axis, is_reported)) = &self.held_out.instances {
            let axis = &self.file.sweep.axes[*axis];
            top["sweep"][&axis.path] = axis.to_value(|position| is_reported[position]);
        }
        let mut untuned = Vec::new();
        for (tuned, winner) in self.pipelines.iter().zip(winners).filter(|(_, winner)| winner.is_some()) {
            untuned.extend(
                self.untuned_name(&tuned.name).map(|name| (name, top["pipelines"][&tuned.name].clone())),
            );
            for (steps, value) in tuned.changes(winner) {
                path::set(&mut top["pipelines"], steps, value.clone()).expect("the setting was checked");
            }
        }
        untuned.into_iter().for_each(|(name, written)| top["pipelines"][name] = written);
        let yaml = serde_yaml::to_string(&top).expect("the values came from YAML");
        format!(
            "# The winners of `formic tune`.\n# {}\n{inputs}{yaml}",
            formic_messages::printable(&self.held_out.describe(&self.file.sweep))
        )
    }

    /// A name for a tuned pipeline's present setting, unless another pipeline shows that already, or the sweep
    /// would treat the two differently.
    fn untuned_name(&self, name: &str) -> Option<String> {
        let settings = |name: &str| -> Vec<Value> {
            self.experiment.scenarios().iter().map(|scenario| json!(scenario.pipelines()[name])).collect()
        };
        let is_tuned = |other: &str| self.pipelines.iter().any(|tuned| tuned.name == other);
        let (twin, own) = (format!("{name}-untuned"), settings(name));
        let is_shown = |other: &str| other == twin || (!is_tuned(other) && settings(other) == own);
        let is_swept_alone = |axis: &Axis| {
            let steps = &axis.targets[0];
            axis.section() == "pipelines"
                && !axis.path.contains(".*")
                && steps.get(1).is_none_or(|swept| swept == name)
        };
        let is_left_out =
            self.experiment.pipeline_names().any(is_shown) || self.file.sweep.axes.iter().any(is_swept_alone);
        (!is_left_out).then_some(twin)
    }
}
