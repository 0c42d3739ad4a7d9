"""Binary containers: NumPy's .npy and .npz, SciPy's .npz, Parquet, and AnnData's .h5ad."""

import importlib.util
import io
import warnings
import zipfile
from typing import Any

import numpy as np
import scipy

from hardphase.data.notes import listed
from hardphase.data.objects import plain
from hardphase.errors import InputError, choose
from hardphase.io.source import Source

CONTAINERS = ("npy", "npz", "parquet", "h5ad")


def format_of(source: Source, *others: str) -> str:
    """The stated format, or else a container's or `mtx` by the first bytes, or else `text`."""
    if "format" in source.options:
        forms = {form: form for form in ("text", *CONTAINERS, *others)}
        aliases = dict.fromkeys(["csv", "tsv", "txt", "xlsx"], "text")
        return choose("format", source.options["format"], forms | aliases)
    if source.container in CONTAINERS:
        return source.container
    return "mtx" if "mtx" in others and b"%matrixmarket" in source.data[:30].lower() else "text"


def read_container(source: Source, form: str) -> Any:
    """An array of real numbers, a sparse array, or a DataFrame. Nothing is unpickled."""
    read = {"npy": _read_npy, "npz": _read_npz, "parquet": _read_parquet, "h5ad": _read_h5ad}[form]
    try:
        with warnings.catch_warnings(action="ignore"):  # About files of older versions.
            return read(source, source.data)
    except (InputError, MemoryError):
        raise
    except Exception as error:  # The libraries have no error type for a damaged file.
        raise source.error(f"It is not a readable .{form} file, or cut short ({error}).") from None


def _read_npy(source: Source, data: bytes) -> np.ndarray:
    array = np.lib.format.read_array(io.BytesIO(data), allow_pickle=False)
    if array.dtype.kind not in "biuf" or not array.ndim or not array.size:
        raise source.error(f"It holds no real numbers, but {array.dtype} of shape {array.shape}.")
    return np.ascontiguousarray(array, array.dtype.newbyteorder("="))


def _read_npz(source: Source, data: bytes) -> Any:
    source.check_archive()
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        members = archive.namelist()
        if len(members) == 1:
            return _read_npy(source, archive.read(members[0]))
    if "format.npy" not in members:
        raise source.error(f"It holds the arrays {listed(members)}. Save one with numpy.save.")
    matrix = scipy.sparse.load_npz(io.BytesIO(data))
    if hasattr(matrix, "check_format"):
        matrix.check_format()  # Compiled loops trust the indices.
    if matrix.dtype.kind not in "biuf":
        raise source.error(f"It holds {matrix.dtype} values, and only real numbers are read.")
    source.require_memory(16 * max(matrix.shape))
    return scipy.sparse.csr_array(matrix)


def _read_parquet(source: Source, data: bytes) -> Any:
    import pyarrow.parquet

    file = pyarrow.parquet.ParquetFile(pyarrow.BufferReader(data))
    source.require_memory(24 * file.metadata.num_rows * file.metadata.num_columns)
    decimals = [field.name for field in file.schema_arrow if pyarrow.types.is_decimal(field.type)]
    frame = file.read().to_pandas()
    for name in decimals:
        frame[name] = frame[name].astype(float)
    return frame


def _read_h5ad(source: Source, data: bytes) -> Any:
    """The matrix X, and beside it the observations' annotations that an option names."""
    if importlib.util.find_spec("anndata") is None:
        raise source.error("Reading .h5ad needs AnnData: pip install anndata.")
    import anndata
    import h5py

    with h5py.File(io.BytesIO(data)) as file:
        parts = {key: anndata.io.read_elem(file[key]) for key in ("X", "obs", "var")}
    annotated = anndata.AnnData(**parts)
    asked = (source.options.get(role, ()) for role in ("label_column", "covariates", "response"))
    wanted = {n for names in asked for n in (names.split(",") if isinstance(names, str) else names)}
    return plain(annotated).join(annotated.obs[[name for name in annotated.obs if name in wanted]])
