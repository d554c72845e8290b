"""The files of a Space: the shell in `space/`, and a copy of this package, which it cannot install by name."""

import re
from pathlib import Path

from huggingface_hub import SpaceCard

from hf_sentiment.saved.locating import BUILTIN_FOLDER

_PACKAGE = Path(__file__).parents[1]
_SHELL_IN_WHEEL = Path(__file__).with_name("space_files")  # pyproject.toml copies it there
_TORCH_REQUIREMENT = re.compile(r"^# (?=(torch|transformers)\S*$)", re.MULTILINE)


def space_files(model_id: str, zero_gpu: bool, needs_torch: bool) -> dict[str, Path | bytes]:
    """By their paths in the Space. It serves a model of the Hub, and so needs no built-in one."""
    shell = _SHELL_IN_WHEEL if (_SHELL_IN_WHEEL / "app.py").exists() else _PACKAGE.with_name("space")
    card = SpaceCard((shell / "README.md").read_text(encoding="utf-8"))
    card.data["title"], card.data["models"] = model_id.split("/")[-1], [model_id]
    card.data["app_file"] = "zero_gpu.py" if zero_gpu else "app.py"
    requirements = (shell / "requirements.txt").read_text(encoding="utf-8")
    return {
        "README.md": str(card).encode(),
        "requirements.txt": (_TORCH_REQUIREMENT.sub("", requirements) if needs_torch else requirements).encode(),
        **{name: shell / name for name in ("app.py", card.data["app_file"])},
        **{file.relative_to(_PACKAGE.parent).as_posix(): file for file in _package_files(_PACKAGE)},
    }


def _package_files(folder: Path) -> list[Path]:
    files = []
    for entry in sorted(folder.iterdir()):
        if entry not in (BUILTIN_FOLDER, _SHELL_IN_WHEEL) and not entry.name.startswith((".", "__pycache__")):
            files += _package_files(entry) if entry.is_dir() else [entry]
    return files
