"""The files of a Space: the shell in `space_files/`, and a copy of this package, which it cannot install by name."""

from pathlib import Path

from huggingface_hub import SpaceCard

_SHELL = Path(__file__).parent / "space_files"
_PACKAGE = Path(__file__).parents[1]
_SOURCE_SUFFIXES = (".py", ".jinja", ".css")


def space_files(model_id: str, zero_gpu: bool) -> dict[str, Path | bytes]:
    """By their paths in the Space."""
    card = SpaceCard((_SHELL / "README.md").read_text(encoding="utf-8"))
    card.data["title"], card.data["models"] = model_id.split("/")[-1], [model_id]
    card.data["app_file"] = "zero_gpu.py" if zero_gpu else "app.py"
    shell = {name: _SHELL / name for name in ("app.py", card.data["app_file"], "requirements.txt")}
    package = {
        path.relative_to(_PACKAGE.parent).as_posix(): path
        for path in sorted(_PACKAGE.rglob("*"))
        if path.suffix in _SOURCE_SUFFIXES and path.parent != _SHELL
    }
    return {"README.md": str(card).encode(), **shell, **package}
