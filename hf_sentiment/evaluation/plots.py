"""Learning curves, confusion matrices and the speed chart, as image files."""

from collections.abc import Iterable, Mapping
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties, findfont, fontManager, get_font
from matplotlib.ticker import MaxNLocator, PercentFormatter, StrMethodFormatter

from hf_sentiment.data.wording import printable
from hf_sentiment.evaluation.report import Report

# matplotlib's own font, and then the Chinese ones of Linux, Windows and macOS.
_FONT_FAMILIES = (
    "DejaVu Sans",
    *("Noto Sans CJK", "Noto Sans SC", "Source Han Sans", "WenQuanYi"),
    *("Microsoft YaHei", "Microsoft JhengHei", "SimHei"),
    *("PingFang", "Hiragino Sans GB", "Heiti", "Arial Unicode MS"),
)
_MOST_COUNTED_CLASSES = 10  # beyond, cells are too small for numbers
_MOST_NAMED_CLASSES = 30
_MATRICES_IN_A_ROW = 3
_DPI = 120


def plot_curves(histories: Mapping[str, list[dict]], path: str | Path, measure: str = "accuracy") -> None:
    """The losses and the validation score after each epoch, with a line for each model."""
    titles = {
        "train_loss": "Training loss",
        "validation_loss": "Validation loss",
        "validation_accuracy": f"Validation {measure}",
    }
    several = len(histories) > 1
    figure = Figure(figsize=(12.5, 3.8) if several else (10, 3), layout="constrained")
    for axes, (key, title) in zip(figure.subplots(1, len(titles)), titles.items(), strict=True):
        for index, history in enumerate(histories.values()):
            epochs, values = [row["epoch"] for row in history], [row[key] for row in history]
            axes.plot(epochs, values, markersize=4, **_style(index))
        axes.set_title(title, fontsize=11)
        axes.set_xlabel("epoch")
        axes.xaxis.set_major_locator(MaxNLocator(6, integer=True, min_n_ticks=1))
        _lighten(axes)
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    if several:
        _legend(figure, axes.lines, histories)
    figure.savefig(path, dpi=_DPI)


def plot_confusions(reports: Mapping[str, Report], path: str | Path) -> None:
    """A matrix for each report, shaded by each cell's share of its row."""
    columns = min(len(reports), _MATRICES_IN_A_ROW)
    rows = -(-len(reports) // columns)
    side = float(np.clip(3 + 0.4 * max(len(report.classes) for report in reports.values()), 4, 7.5))
    figure = Figure(figsize=(columns * (side + 0.4), rows * side), layout="constrained")
    titles, font = _legible(reports, longest=36)
    for place, (title, report) in enumerate(zip(titles, reports.values(), strict=True), 1):
        axes = figure.add_subplot(rows, columns, place)
        axes.set_title(title, fontproperties=font, fontsize=11, parse_math=False)
        _draw_confusion(axes, report)
    figure.savefig(path, dpi=_DPI)


def plot_accuracy_against_speed(
    points: Mapping[str, tuple[float, float]], path: str | Path, measure: str = "accuracy"
) -> None:
    """Each model's point is its reviews a second, and its score as a share."""
    figure = Figure(figsize=(8.5, 4.5), layout="constrained")
    axes = figure.subplots()
    for index, (speed, share) in enumerate(points.values()):
        axes.plot(speed, share, linestyle="none", markersize=9, **_style(index))
    axes.set(xscale="log", xlabel="reviews a second", ylabel=measure)
    speeds = [speed for speed, _ in points.values()]
    axes.set_xlim(min(speeds) / 4, max(speeds) * 4)  # over a decade, so that a round tick is in view
    axes.xaxis.set_major_formatter(StrMethodFormatter("{x:,.10g}"))
    axes.tick_params(which="minor", labelbottom=False)
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    _lighten(axes)
    _legend(figure, axes.lines, points)
    figure.savefig(path, dpi=_DPI)


def _draw_confusion(axes: Axes, report: Report) -> None:
    counts = np.array(report.confusion)
    shares = counts / counts.sum(1, keepdims=True).clip(1)
    image = axes.imshow(shares, cmap="Blues", vmin=0, vmax=1)
    axes.set(xlabel="predicted label", ylabel="true label" if report.measure == "accuracy" else "teacher's label")
    axes.tick_params(length=0)
    axes.spines[:].set_color("0.85")
    if len(counts) <= _MOST_NAMED_CLASSES:  # beyond, the default ticks give the labels' ids
        names, font = _legible(report.classes, longest=18)
        text: dict[str, Any] = {"fontproperties": font, "parse_math": False}
        axes.set_yticks(range(len(names)), names, **text)
        if len(names) * max(map(len, names)) > (32 if "".join(names).isascii() else 18):
            text |= {"rotation": 45, "horizontalalignment": "right", "rotation_mode": "anchor"}
        axes.set_xticks(range(len(names)), names, **text)
    if len(counts) <= _MOST_COUNTED_CLASSES:
        for (row, column), count in np.ndenumerate(counts):
            colour = "white" if shares[row, column] > 0.55 else "black"
            axes.text(column, row, f"{count:,}", ha="center", va="center", color=colour, in_layout=False)
    else:
        axes.figure.colorbar(image, format=PercentFormatter(1), label="share of the row", shrink=0.7)


def _style(index: int) -> dict[str, Any]:
    """Ten colours can be told apart, so the markers differ too."""
    return {"color": colormaps["tab10"](index % 10), "marker": "os^Dv"[(index + index // 10) % 5]}


def _lighten(axes: Axes) -> None:
    axes.grid(color="0.92")
    axes.spines[["top", "right"]].set_visible(False)


def _legend(figure: Figure, lines: Iterable[Any], names: Iterable[str]) -> None:
    texts, font = _legible(names, longest=36)
    legend = figure.legend(list(lines), texts, loc="outside right center", prop=font, frameon=False)
    for text in legend.get_texts():
        text.set_parse_math(False)


def _legible(names: Iterable[str], longest: int) -> tuple[list[str], FontProperties]:
    """Users' names in the font that can draw most of them. Any other name becomes its number from 0, as `#2`."""
    texts = [printable(name, longest) for name in names]

    def drawable(font: FontProperties) -> list[bool]:
        face = get_font(findfont(font))
        return [all(face.get_char_index(ord(character)) for character in text) for text in texts]

    font = max(_fonts(), key=lambda font: sum(drawable(font)))
    return [texts[index] if fits else f"#{index}" for index, fits in enumerate(drawable(font))], font


@cache
def _fonts() -> list[FontProperties]:
    """The most regular face of each of our families that is installed."""
    faces = sorted(
        (face for face in fontManager.ttflist if isinstance(face.weight, int)),
        key=lambda face: (abs(int(face.weight) - 400), not face.name.endswith("SC"), face.name),
    )
    found = (next((face for face in faces if face.name.startswith(family)), None) for family in _FONT_FAMILIES)
    return [FontProperties(family=[face.name], weight=face.weight, size=9.5) for face in found if face]
