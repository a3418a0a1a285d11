"""Differences within subjects, formed and summed inside the engine."""

import narwhals as nw

from posterity.errors import InputError, option
from posterity.statistics import Moments
from posterity.tables.casts import as_integer, typed
from posterity.tables.engine import Source, fetch, reduce_source
from posterity.tables.groups import Groups, rank_labels
from posterity.tables.pairing import PAIRED, repeated_subject
from posterity.tables.request import ONE_GROUP, Request


def reduce_matched(source: Source, request: Request) -> Groups:
    """The moments of each subject's value under the first label of "by", less that under the other.

    They have the key `PAIRED`, and one label in it, in "by" and in "subject". The caller has
    already reduced the table without its subjects, which checks the values and the labels.
    """
    rows = source.tidy(typed(source.used(), request, source.names)).drop_nulls()
    conditions, _ = rank_labels(fetch(rows.group_by("by").agg(nw.len()))["by"])
    if len(conditions) != 2:
        raise InputError(
            f"Column {source.names['subject']!r} must name subjects in exactly two groups of "
            f"{option('by')}. Fill in its empty cells, and remove any row of totals."
        )
    within = [key for key in request.keys if key == "within"]
    is_first = as_integer(nw.col("by") == nw.lit(conditions.tolist()[0]))
    subjects = (
        rows.with_columns(first=is_first, second=1 - is_first)
        .with_columns(value=nw.col("value") * (nw.col("first") - nw.col("second")))
        .group_by(*within, "subject")
        .agg(nw.col("value", "first", "second").sum())
    )
    is_repeated = (nw.col("first") > 1) | (nw.col("second") > 1)
    for name in fetch(subjects.filter(is_repeated).sort("subject").head(1))["subject"]:
        raise repeated_subject(name)
    pairs = subjects.filter(nw.col("first") == nw.col("second")).select(*within, "value")
    keys = {key: key for key in within} | {"by": ONE_GROUP}
    names = {key: key for key in (*within, "value")}
    found = reduce_source(Source(pairs, names), Request(Moments, {"value": "value"}, keys))
    return found._replace(
        labels=found.labels | dict.fromkeys(("subject", PAIRED), found.labels["by"])
    )
