"""`--plots`: the page's diagrams and charts as files."""

import re
import sys

from fpgasec.report.diagram.floorplan import Views
from fpgasec.report.diagram.png import png_file
from fpgasec.report.diagram.scene import draw_design, draw_scenario
from fpgasec.report.diagram.shapes import Scene
from fpgasec.report.figures import chart_files
from fpgasec.report.html import svg_file
from fpgasec.report.learning_charts import run_charts
from fpgasec.results.report import Report

_LONGEST_STEM = 48


def render_plots(report: Report) -> dict[str, bytes]:
    views = Views(report.structure, report.scenarios)
    files = _scene_files(draw_design(views.whole), "design")
    for position, scenario in enumerate(report.scenarios, start=1):
        # The number keeps apart names that a file system would not, by case or by length.
        stem = f"{position}-" + _file_name(scenario.name[:_LONGEST_STEM])
        if scenario.actions:
            files |= _scene_files(draw_scenario(views.first(scenario), scenario), f"{stem}-attack")
        for name, chart in run_charts(scenario).items():
            files |= chart_files(chart, f"{stem}-{name}")
    return files


def _file_name(name: str) -> str:
    """A letter that this system's file names cannot hold becomes an underscore, as punctuation does."""
    encoding = sys.getfilesystemencoding()
    return re.sub(r"\W", "_", name.encode(encoding, "replace").decode(encoding))


def _scene_files(scene: Scene, stem: str) -> dict[str, bytes]:
    return {f"{stem}.svg": svg_file(scene), f"{stem}.png": png_file(scene)}
