"""The tokenizers that have a name."""

import msgspec
import pandas as pd

from tokenloupe.core.frames import as_frame
from tokenloupe.loading.spec import named_tokenizers


def list() -> pd.DataFrame:
    """The tokenizers that have a name, and which are on disk.

    tokenloupe.list().query("on_disk")
    """
    return as_frame(msgspec.to_builtins(named_tokenizers()))
