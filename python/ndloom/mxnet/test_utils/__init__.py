"""Helpers for tests. As in MXNet, a star import also brings `mx`, `np` and some other modules."""

# ruff: noqa: F401, F403

import bz2
import errno
import gzip
import json
import logging
import numbers
import os
import platform
import struct
import sys
import time
import traceback
import zipfile
from collections import OrderedDict
from contextlib import contextmanager

import numpy as np
import numpy.random as rnd
import numpy.testing as npt

from ..._dialect.importer import finish_dialect as _finish_dialect
from ..context import Context, current_context
from ..ndarray import array
from ..runtime import Features
from ..symbol import Symbol
from ._arrays import *
from ._fixtures import *
from ._networks import *
from ._statistics import *

mx = sys.modules[__name__.rpartition(".")[0]]

_finish_dialect(__name__)
