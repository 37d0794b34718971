"""Errors against the share that is accepted."""

from typing import Any

from reportgen.render.charts import canvas
from reportgen.render.charts.canvas import INK, REFERENCE, Drawn, chart, series
from reportgen.report.report import ReportData
from reportgen.wording import share

_CHOSEN: dict[str, Any] = {"color": INK, "marker": "o", "markersize": 4.5, "linestyle": "none"}


@chart
def acceptance(report: ReportData) -> Drawn:
    found = report.auto_accept
    assert found is not None
    curve = found.curve
    legend = [("Wrong", series(0)), ("Its upper limit", series(1)), (f"Limit: {share(found.max_error)}", REFERENCE)]
    if found.threshold is not None:
        legend.append(("The cut", _CHOSEN))
    figure, axes = canvas.plot_area("Share of rows accepted", "Wrong among the accepted", legend)
    marker = "." if len(curve.share) < 20 else ""  # tied scores leave few cuts, with none between them
    axes.plot(curve.share, curve.error_rate, marker=marker, **series(0))
    axes.plot(curve.share, curve.high, marker=marker, **series(1))
    axes.axhline(found.max_error, **REFERENCE)
    if found.threshold is not None:
        axes.plot([found.share.value or 0], [found.error_rate.value or 0], **_CHOSEN)
    canvas.as_shares(axes, y=False)
    # Far above the limit, the curve would only flatten the part that decides.
    top = 1.1 * max(found.max_error, min(curve.high[-1], 5 * found.max_error), 1.5 * min(curve.high))
    axes.set_ylim(-0.025 * top, min(top, 1.025))
    canvas.as_percent(axes.yaxis)
    return figure, "The error rate among the accepted rows, against their share of all rows."
