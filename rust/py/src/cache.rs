//! Keeps what was made for the last few arguments. Unlike `lru_cache`, it takes lists and dicts.

use std::sync::{Mutex, PoisonError};

use pyo3::prelude::*;
use pyo3::types::{PyBool, PyDict, PyFloat, PyInt, PyList, PyString, PyTuple, PyType};

const MOST_KEPT: usize = 32;
/// A list can hold itself.
const DEEPEST: usize = 4;

/// A copy of plain data, which later changes to the original do not reach.
enum Snapshot {
    Scalar(Py<PyAny>),
    Sequence(Py<PyType>, Vec<Self>),
    Dict(Vec<[Self; 2]>),
}

impl Snapshot {
    /// `None` if the value holds anything else, as that could change unseen.
    fn of(value: &Bound<PyAny>, depth: usize) -> Option<Self> {
        let inner = |item: Bound<PyAny>| Self::of(&item, depth + 1);
        let is_scalar = value.is_none()
            || value.is_instance_of::<PyFloat>()
            || value.is_exact_instance_of::<PyBool>()
            || value.is_exact_instance_of::<PyInt>()
            || value.is_exact_instance_of::<PyString>();
        if is_scalar {
            Some(Self::Scalar(value.clone().unbind()))
        } else if depth == DEEPEST {
            None
        } else if let Ok(dict) = value.cast_exact::<PyDict>() {
            let pairs = dict.iter().map(|(key, item)| Some([inner(key)?, inner(item)?]));
            pairs.collect::<Option<_>>().map(Self::Dict)
        } else {
            let items: Option<_> = match value.cast_exact::<PyList>() {
                Ok(list) => list.iter().map(inner).collect(),
                Err(_) => value.cast_exact::<PyTuple>().ok()?.iter().map(inner).collect(),
            };
            Some(Self::Sequence(value.get_type().unbind(), items?))
        }
    }

    /// Types count too: 1, 1.0 and `True` are equal in Python, but not to a check.
    fn matches(&self, value: &Bound<PyAny>) -> bool {
        match self {
            Self::Scalar(kept) => value.is(kept) || are_alike(kept.bind(value.py()), value),
            Self::Sequence(class, _) if !value.get_type().is(class) => false,
            Self::Sequence(_, kept) => match value.cast_exact::<PyList>() {
                Ok(list) => all_match(kept, list.iter()),
                Err(_) => value.cast::<PyTuple>().is_ok_and(|tuple| all_match(kept, tuple.iter())),
            },
            Self::Dict(kept) => value.cast_exact::<PyDict>().is_ok_and(|dict| {
                let mut pairs = kept.iter().zip(dict);
                dict.len() == kept.len()
                    && pairs.all(|(kept, new)| kept[0].matches(&new.0) && kept[1].matches(&new.1))
            }),
        }
    }
}

fn all_match<'py>(
    kept: &[Snapshot],
    items: impl ExactSizeIterator<Item = Bound<'py, PyAny>>,
) -> bool {
    kept.len() == items.len() && kept.iter().zip(items).all(|(kept, item)| kept.matches(&item))
}

fn are_alike(scalar: &Bound<PyAny>, other: &Bound<PyAny>) -> bool {
    if !scalar.get_type().is(other.get_type()) {
        return false;
    }
    match (scalar.cast::<PyFloat>(), other.cast::<PyFloat>()) {
        (Ok(a), Ok(b)) => a.value().to_bits() == b.value().to_bits(),
        _ => scalar.eq(other).unwrap_or(false),
    }
}

struct Item<T> {
    owner: Py<PyAny>,
    arguments: Snapshot,
    value: T,
}

/// Values by their owner's identity and by plain arguments, the last used first.
///
/// No Python code runs under its lock, so neither another thread nor a forked child can find it held.
pub struct Recent<T>(Mutex<Vec<Item<T>>>);

impl<T> Recent<T> {
    pub const fn new() -> Self {
        Self(Mutex::new(Vec::new()))
    }

    /// What `take` makes of the first value with this key that it accepts.
    pub fn find<R>(
        &self,
        owner: &Bound<PyAny>,
        arguments: &Bound<PyAny>,
        take: impl Fn(&T) -> Option<R>,
    ) -> Option<R> {
        let mut items = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        for (place, item) in items.iter().enumerate() {
            if owner.is(&item.owner)
                && let Some(found) = take(&item.value)
                && item.arguments.matches(arguments)
            {
                items[..=place].rotate_right(1);
                return Some(found);
            }
        }
        None
    }

    /// Keeps the value, if the arguments are plain.
    pub fn add(&self, owner: &Bound<PyAny>, arguments: &Bound<PyAny>, value: T) {
        let Some(arguments) = Snapshot::of(arguments, 0) else { return };
        let mut items = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let oldest = if items.len() == MOST_KEPT { items.pop() } else { None };
        items.insert(0, Item { owner: owner.clone().unbind(), arguments, value });
        // Freeing an object can run Python code.
        drop(items);
        drop(oldest);
    }
}

/// Python's objects, by their owner's identity and by plain arguments.
#[pyclass(frozen, module = "painfeat._core")]
pub struct Cache(Recent<Py<PyAny>>);

#[pymethods]
impl Cache {
    #[new]
    fn new() -> Self {
        Self(Recent::new())
    }

    fn get(&self, owner: &Bound<PyAny>, arguments: &Bound<PyAny>) -> Option<Py<PyAny>> {
        self.0.find(owner, arguments, |value| Some(value.clone_ref(owner.py())))
    }

    fn add(&self, owner: &Bound<PyAny>, arguments: &Bound<PyAny>, value: Py<PyAny>) {
        self.0.add(owner, arguments, value);
    }
}
