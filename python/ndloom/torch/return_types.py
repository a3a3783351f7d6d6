"""The tuples with named parts that some functions return."""

from __future__ import annotations

import operator
from collections.abc import Iterable
from typing import Any, ClassVar, Self


class _Named(tuple[Any, ...]):
    """A tuple whose parts are also attributes. It is made from one sequence of them."""

    __slots__ = ()
    __match_args__: ClassVar[tuple[str, ...]]

    def __new__(cls, sequence: Iterable[Any]) -> Self:
        result = super().__new__(cls, sequence)
        if len(result) != len(cls.__match_args__):
            raise TypeError(
                f"{cls.__name__}: expected {len(cls.__match_args__)} parts, not {len(result)}"
            )
        return result

    def __repr__(self) -> str:
        parts = zip(self.__match_args__, self, strict=True)
        lines = ",\n".join(f"{field}={value!r}" for field, value in parts)
        return f"torch.return_types.{type(self).__name__}(\n{lines})"


def _define(name: str, fields: str) -> type[_Named]:
    """Makes the class `name`, and `name_out` for calls that were given `out`."""
    names = tuple(fields.split())
    members = {
        "__slots__": (),
        "__module__": __name__,
        "__doc__": f"The named parts ({', '.join(names)}).",
        "__match_args__": names,
        "n_fields": len(names),
        **{field: property(operator.itemgetter(i)) for i, field in enumerate(names)},
    }
    globals()[f"{name}_out"] = type(f"{name}_out", (_Named,), members)
    return type(name, (_Named,), members)


aminmax = _define("aminmax", "min max")
cummax = _define("cummax", "values indices")
cummin = _define("cummin", "values indices")
eig = _define("eig", "eigenvalues eigenvectors")
frexp = _define("frexp", "mantissa exponent")
histogram = _define("histogram", "hist bin_edges")
kthvalue = _define("kthvalue", "values indices")
linalg_cholesky_ex = _define("linalg_cholesky_ex", "L info")
linalg_eig = _define("linalg_eig", "eigenvalues eigenvectors")
linalg_eigh = _define("linalg_eigh", "eigenvalues eigenvectors")
linalg_lstsq = _define("linalg_lstsq", "solution residuals rank singular_values")
linalg_lu = _define("linalg_lu", "P L U")
linalg_lu_factor = _define("linalg_lu_factor", "LU pivots")
linalg_qr = _define("linalg_qr", "Q R")
linalg_slogdet = _define("linalg_slogdet", "sign logabsdet")
linalg_svd = _define("linalg_svd", "U S Vh")
lu_unpack = _define("lu_unpack", "P L U")
max = _define("max", "values indices")
median = _define("median", "values indices")
min = _define("min", "values indices")
mode = _define("mode", "values indices")
nanmedian = _define("nanmedian", "values indices")
qr = _define("qr", "Q R")
slogdet = _define("slogdet", "sign logabsdet")
sort = _define("sort", "values indices")
svd = _define("svd", "U S V")
topk = _define("topk", "values indices")
triangular_solve = _define("triangular_solve", "solution cloned_coefficient")
