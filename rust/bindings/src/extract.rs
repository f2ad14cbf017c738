//! Minutiae from an image, by the `fprint-mindtct` port of NIST's MINDTCT.

use std::panic::catch_unwind;

use fprint_mindtct::{GrayImage, detect_minutiae};
use numpy::ndarray::Array2;
use numpy::{IntoPyArray, PyArray2, PyReadonlyArray2};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

/// Detect the minutiae of an 8-bit grey image, dark ridges on a light ground.
///
/// Returns one `x y theta quality` row a minutia, as in a native `.xyt` file.
#[pyfunction]
#[allow(clippy::needless_pass_by_value)] // PyO3 hands arguments over by value.
pub fn mindtct<'py>(
    py: Python<'py>,
    pixels: PyReadonlyArray2<'py, u8>,
    dpi: u16,
) -> PyResult<Bound<'py, PyArray2<i32>>> {
    let view = pixels.as_array();
    let (height, width) = view.dim();
    // A copy, because Python may write to the array once the GIL is released.
    let grey: Vec<u8> = view.iter().copied().collect();
    let image = GrayImage::new(&grey, width, height, dpi)
        .map_err(|error| PyValueError::new_err(error.to_string()))?;
    // The port indexes as the C does, so an odd image must not take the caller down with it.
    let minutiae = py
        .detach(|| catch_unwind(|| detect_minutiae(image)))
        .map_err(|_| PyValueError::new_err("MINDTCT failed on this image"))?;
    let rows: Vec<_> = minutiae
        .iter()
        .map(|minutia| [minutia.x, minutia.y, minutia.theta, minutia.quality])
        .collect();
    Ok(Array2::from(rows).into_pyarray(py))
}
