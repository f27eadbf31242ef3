"""Rows, as `--json` prints them, to a pandas DataFrame. Commands never come here, since pandas is slow to import."""

from collections.abc import Mapping, Sequence

import pandas as pd


def as_frame(rows: Sequence[Mapping[str, object]], columns: Sequence[str] = ()) -> pd.DataFrame:
    """`columns` are for a table that may have no rows. Whole numbers stay whole where some are missing."""
    frame = pd.DataFrame(list(rows), columns=list(columns) or None)
    for name in frame.select_dtypes("float"):
        if all(type(row.get(name)) is not float for row in rows):
            frame[name] = frame[name].astype("Int64")
    return frame
