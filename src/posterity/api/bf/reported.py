"""The statistics of a t-test as a paper reports them."""

import re
from typing import Any

import numpy as np

from posterity.api.bf.cells import Cells, typed
from posterity.api.bf.priors import flat_arguments, whole_number
from posterity.errors import InputError, option
from posterity.numerics.arrays import Floats, as_finite, require
from posterity.statistics import Moments

LARGEST_T = 1e30


def of_t(t: Any, n: Any, n2: Any) -> Cells:
    """A t statistic, and the size of each sample."""
    values = as_finite(t, "t")
    require(abs(values) < LARGEST_T, "t", values, "below 1e30 in size")
    sizes = {"n": whole_number(n, "n", 2 if n2 is None else 1)}
    if n2 is not None:
        sizes["n2"] = whole_number(n2, "n2", 1)
    shape, flat = flat_arguments(t=values, **sizes)
    total = np.sum(flat[1:], axis=0).reshape(shape)
    require(total > len(sizes), "n + n2", total, "at least 3")
    return typed(dict(zip(("t", *sizes), flat, strict=True)), shape)


def of_moments(**arguments: Any) -> Cells:
    """The mean, sd and n of one sample, and perhaps those of a second, which end in 2."""
    second = any(arguments[name] is not None for name in ("mean2", "sd2", "n2"))
    fields: dict[str, Floats] = {}
    for suffix in ("", "2")[: 1 + second]:
        named = {name: arguments[name + suffix] for name in ("mean", "sd", "n")}
        if any(value is None for value in named.values()):
            raise InputError(f"Give all of {', '.join(option(name + suffix) for name in named)}.")
        try:
            moments = Moments.from_arguments(**named)
        except InputError as error:
            raise InputError(re.sub(r"^(mean|sd|n)\b", rf"\g<1>{suffix}", str(error))) from None
        fields |= {name + suffix: values for name, values in moments.fields.items()}
    shape, flat = flat_arguments(**fields)
    return typed(Moments(*np.reshape(flat, (-1, 3, len(flat[0]))).transpose(1, 2, 0)), shape)
