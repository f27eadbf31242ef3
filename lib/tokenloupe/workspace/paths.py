"""Where tokenloupe keeps its own files."""

import os
from pathlib import Path

from tokenloupe.core.errors import InputError
from tokenloupe.core.wording import quoted

_PACKAGE = Path(__file__).parents[1]
# A wheel carries the app inside the package; a checkout has it at the top.
APP_FOLDER = _PACKAGE / "_app" if (_PACKAGE / "_app").is_dir() else _PACKAGE.parent.parent
SAMPLE_FOLDER = APP_FOLDER / "sample_data"

PathLike = str | os.PathLike[str]


def usable(path: Path) -> Path:
    """Refuses a path that cannot even be looked for: its name is too long, or a folder on the way is closed."""
    try:
        path.exists()
    except OSError as error:
        raise InputError(f"{quoted(str(path), 200)} cannot be used: {error.strerror}.") from None
    return path


def workspace() -> Path:
    """The folder for uploads, jobs, trained tokenizers and exports. It may not exist yet."""
    import platformdirs

    return Path(os.environ.get("TOKENLOUPE_HOME") or platformdirs.user_data_dir("tokenloupe")).expanduser().resolve()


def saved_tokenizers() -> Path:
    """Holds one folder for each tokenizer that was uploaded or trained here; the folder's name is its SPEC."""
    return workspace() / "tokenizers"
