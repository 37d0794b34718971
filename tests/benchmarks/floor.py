"""The least that any report could cost: import the libraries, read the file, sort, and draw ten plain charts."""

import io
import sys
from pathlib import Path

import jinja2
import numpy as np
import pandas  # noqa: F401
import pyarrow.csv
from matplotlib import rcParams
from matplotlib.figure import Figure

source, target = sys.argv[1], Path(sys.argv[2])
scores = np.sort(pyarrow.csv.read_csv(source)["y_score"].to_numpy())
rcParams["svg.fonttype"] = "none"
charts = []
for _ in range(10):
    figure, text = Figure(figsize=(4, 3)), io.StringIO()
    figure.add_subplot().plot(scores[:: len(scores) // 200])
    figure.savefig(text, format="svg")
    charts.append(text.getvalue()[text.getvalue().index("<svg") :])
page = jinja2.Template("{% for chart in charts %}<p>{{ chart }}</p>{% endfor %}").render(charts=charts)
if target.suffix == ".pdf":
    import weasyprint

    weasyprint.HTML(string=page).write_pdf(target)
else:
    target.write_text(page)
