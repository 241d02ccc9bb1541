//! A set of resources.

use std::convert::Infallible;

use formic::core::{self, ResourceId};
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::inspect::PyStaticExpr;
use pyo3::prelude::*;
use pyo3::types::{PyIterator, PyTuple};
use pyo3::{PyTypeInfo, type_hint_identifier, type_hint_subscript};

use super::Resource;

/// A read-only sequence of resources, in resource order.
#[pyclass(frozen, sequence, module = "formic")]
pub struct Candidates {
    pub ids: Vec<ResourceId>,
    pub members: Py<PyTuple>,
}

impl Candidates {
    fn best<'py>(&self, score: &Bound<'py, PyAny>, sign: f64) -> PyResult<Option<Bound<'py, PyAny>>> {
        let members = self.members.bind(score.py());
        let scores =
            members.iter().map(|member| score.call1((member,))?.extract()).collect::<PyResult<Vec<f64>>>()?;
        let positions = core::Candidates::from_iter((0..scores.len()).map(ResourceId::new));
        positions.lowest(|at| sign * scores[at.index()]).map(|at| members.get_item(at.index())).transpose()
    }
}

#[pymethods]
impl Candidates {
    /// The member with the lowest score; on a tie, the earlier resource.
    #[pyo3(signature = (score: "collections.abc.Callable[[Resource], float]") -> "Resource | typing.Any")]
    fn lowest<'py>(&self, score: &Bound<'py, PyAny>) -> PyResult<Option<Bound<'py, PyAny>>> {
        self.best(score, 1.0)
    }

    /// The member with the highest score; on a tie, the earlier resource.
    #[pyo3(signature = (score: "collections.abc.Callable[[Resource], float]") -> "Resource | typing.Any")]
    fn highest<'py>(&self, score: &Bound<'py, PyAny>) -> PyResult<Option<Bound<'py, PyAny>>> {
        self.best(score, -1.0)
    }

    /// The first member that passes `test`.
    #[pyo3(signature = (test: "collections.abc.Callable[[Resource], object]") -> "Resource | None")]
    fn find<'py>(&self, test: &Bound<'py, PyAny>) -> PyResult<Option<Bound<'py, PyAny>>> {
        for member in self.members.bind(test.py()) {
            if test.call1((&member,))?.is_truthy()? {
                return Ok(Some(member));
            }
        }
        Ok(None)
    }

    /// The members that pass `test`.
    #[pyo3(signature = (test: "collections.abc.Callable[[Resource], object]"))]
    fn filter(&self, test: &Bound<PyAny>) -> PyResult<Self> {
        let (mut ids, mut members) = (Vec::new(), Vec::new());
        for (&id, member) in self.ids.iter().zip(self.members.bind(test.py())) {
            if test.call1((&member,))?.is_truthy()? {
                ids.push(id);
                members.push(member);
            }
        }
        Ok(Self { ids, members: PyTuple::new(test.py(), members)?.unbind() })
    }

    /// The position of a member.
    fn index(&self, resource: &Resource) -> PyResult<usize> {
        self.ids
            .binary_search(&resource.id)
            .map_err(|_| PyValueError::new_err("this resource is no candidate"))
    }

    fn __len__(&self) -> usize {
        self.ids.len()
    }

    fn __getitem__<'py>(&self, position: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
        if position.is_instance_of::<Resource>() {
            let cause = "candidates are indexed by position, which need not be a resource's own index";
            return Err(PyTypeError::new_err(cause));
        }
        self.members.bind(position.py()).as_any().get_item(position)
    }

    fn __iter__<'py>(&self, py: Python<'py>) -> PyResult<Members<'py>> {
        self.members.bind(py).try_iter().map(Members)
    }

    fn __contains__(&self, resource: &Bound<PyAny>) -> bool {
        resource.cast::<Resource>().is_ok_and(|resource| self.ids.binary_search(&resource.get().id).is_ok())
    }

    fn __repr__(&self, py: Python) -> PyResult<String> {
        let ids = self.members.bind(py).iter().map(|member| Ok(member.getattr("id")?.repr()?.to_string()));
        Ok(format!("Candidates({})", ids.collect::<PyResult<Vec<_>>>()?.join(", ")))
    }
}

/// An iterator whose items have a type in the stubs.
struct Members<'py>(Bound<'py, PyIterator>);

impl<'py> IntoPyObject<'py> for Members<'py> {
    type Target = PyIterator;
    type Output = Bound<'py, PyIterator>;
    type Error = Infallible;

    const OUTPUT_TYPE: PyStaticExpr =
        type_hint_subscript!(type_hint_identifier!("collections.abc", "Iterator"), Resource::TYPE_HINT);

    fn into_pyobject(self, _: Python<'py>) -> Result<Self::Output, Infallible> {
        Ok(self.0)
    }
}
