"""The module names under which pickles hold ndloom's classes and functions.

A pickle finds an object again by the name of its module, so these names never change, wherever the
source lies.
"""

import sys
from types import FunctionType

from ._api import autograd, creation, profile, runtime, tensor, transforms, tuples, type_info
from ._dialect import crossing, importer
from ._foundation import base, device, dtypes, errors

_MODULES = {
    "ndloom._autograd": autograd,
    "ndloom._base": base,
    "ndloom._creation": creation,
    "ndloom._crossing": crossing,
    "ndloom._device": device,
    "ndloom._dtypes": dtypes,
    "ndloom._errors": errors,
    "ndloom._importer": importer,
    "ndloom._profile": profile,
    "ndloom._runtime": runtime,
    "ndloom._tensor": tensor,
    "ndloom._transforms": transforms,
    "ndloom._type_info": type_info,
    "ndloom._wrapped": tuples,
}

for _stored, _module in _MODULES.items():
    sys.modules[_stored] = _module
    for _value in vars(_module).values():
        if isinstance(_value, type | FunctionType) and _value.__module__ == _module.__name__:
            _value.__module__ = _stored
