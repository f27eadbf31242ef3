"""An export as one zip file, there and back."""

import io
import lzma
import shutil
import zipfile
import zlib
from pathlib import Path

from tokenloupe.core.errors import InputError
from tokenloupe.core.sizes import show_size
from tokenloupe.shards.export.summary import loading_code
from tokenloupe.shards.manifest import NAME, TEMPLATE_NAME, TOKENIZER_FOLDER, Manifest, inside

MOST_BYTES = 500_000_000  # a download is held in memory
_MOST_UNPACKED_BYTES = 4_000_000_000
_FOLDER = "shards"


def files_of(manifest: Manifest, folder: Path) -> dict[str, Path]:
    """Every file of an export, by its name in the export."""
    names = [NAME, *(f"{TOKENIZER_FOLDER}/{name}" for name in manifest.tokenizer.files)]
    if manifest.options.get("template"):
        names.append(TEMPLATE_NAME)
    names += [name for shard in manifest.shards for name in (shard.path, *shard.companions)]
    return {name: inside(folder, name) for name in names}


def zipped(manifest: Manifest, folder: Path) -> bytes:
    """The export in `shards/`, and a `load.py` beside it."""
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", strict_timestamps=False) as archive:
        archive.writestr("load.py", loading_code(manifest, _FOLDER) + "\n")
        for name, path in files_of(manifest, folder).items():
            archive.write(path, f"{_FOLDER}/{name}")
    return out.getvalue()


def unzip(path: Path) -> Path:
    """Put a zip's content in its place, and give the folder that has the shards."""
    folder = path.with_suffix("")
    try:
        with zipfile.ZipFile(path) as archive:
            size = sum(member.file_size for member in archive.infolist())
            if size > (room := min(_MOST_UNPACKED_BYTES, shutil.disk_usage(path).free)):
                raise InputError(f"it holds {show_size(size)}, and there is room for {show_size(room)}")
            archive.extractall(folder)  # keeps every name inside the folder, and makes no links
    except (ValueError, zipfile.BadZipFile, zlib.error, lzma.LZMAError, RuntimeError, EOFError, OSError) as error:
        shutil.rmtree(folder, ignore_errors=True)
        raise InputError(f"{path.name} cannot be unpacked: {error}. Unpack it yourself, and give its path.") from None
    finally:
        path.unlink()
    return _shards_in(folder)


def _shards_in(folder: Path) -> Path:
    """Zipping a folder again wraps it in another, and macOS adds one of its own."""
    shutil.rmtree(folder / "__MACOSX", ignore_errors=True)
    exports = sorted(found.parent for found in folder.rglob(NAME) if found.is_file())
    if len(exports) > 1 and folder not in exports:
        names = ", ".join(each.relative_to(folder).as_posix() for each in exports[:3])
        shutil.rmtree(folder, ignore_errors=True)
        raise InputError(f"The zip holds {len(exports):,} exports, among them {names}. Upload one at a time.")
    if exports:
        return exports[0]
    while len(entries := list(folder.glob("[!.]*"))) == 1 and entries[0].is_dir():
        folder = entries[0]
    return folder
