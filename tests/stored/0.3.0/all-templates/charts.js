// What a chart does when it is pointed at. Its data-chart comes from render/charts/readout.py.
(() => {
  const REACH = 30;  // in the chart's units: how near a point the pointer must be
  const KEYS = "Arrow keys move along a line and from one line to the next.";

  const addShape = (svg, tag, attributes) => {
    const shape = document.createElementNS(svg.namespaceURI, tag);
    for (const [name, value] of Object.entries(attributes)) shape.setAttribute(name, value);
    return svg.appendChild(shape);
  };
  const element = (tag, textContent, others) => Object.assign(document.createElement(tag), { textContent }, others);
  const clamp = (value, least, most) => Math.max(least, Math.min(most, value));

  const pickOut = (svg, key) => {
    for (const group of svg.querySelectorAll("[data-series], [data-key]")) {
      const own = Number(group.dataset.series ?? group.dataset.key);
      group.classList.toggle("dimmed", key !== null && own !== key);
    }
  };

  // A legend's line is too thin to hit, so the space around it counts.
  const keyAt = (svg, { x, y }) => {
    for (const group of svg.querySelectorAll("[data-key]")) {
      const box = group.getBBox();
      const isBeside = x > box.x - 4 && x < box.x + box.width + 4;
      if (isBeside && Math.abs(y - box.y - box.height / 2) < 5.7) return Number(group.dataset.key);
    }
    return null;
  };

  const nearest = (traces, { x, y }) => {
    let best = null;
    traces.forEach((trace, line) => trace.points.forEach((point, at) => {
      // A lone marker wins over the line that it lies on.
      const distance = Math.hypot(point[0] - x, point[1] - y) - (trace.points.length === 1 ? 2 : 0);
      if (distance < (best?.distance ?? REACH)) best = { line, at, distance };
    }));
    return best;
  };

  const moved = (traces, { line, at }, key) => {
    const { points, titles } = traces[line];
    const along = { PageDown: 10, PageUp: -10, End: Infinity, Home: -Infinity };
    const sideways = { ArrowRight: 1, ArrowLeft: -1 };
    const upright = { ArrowDown: 1, ArrowUp: -1 };
    const isColumnOfRows = titles.length === 1;
    const step = along[key] ?? (isColumnOfRows ? upright : sideways)[key];
    if (step) {
      const runsBackwards = !isColumnOfRows && points[0][0] > points.at(-1)[0];
      return { line, at: clamp(at + (runsBackwards ? -step : step), 0, points.length - 1) };
    }
    const turn = (isColumnOfRows ? sideways : upright)[key];
    if (!turn) return null;
    const next = (line + turn + traces.length) % traces.length;
    const hasSameRows = isColumnOfRows && traces[next].points.length === points.length;
    if (hasSameRows) return { line: next, at };
    const axis = isColumnOfRows ? 1 : 0;
    const distances = traces[next].points.map((point) => Math.abs(point[axis] - points[at][axis]));
    return { line: next, at: distances.indexOf(Math.min(...distances)) };
  };

  const showValues = (svg, { traces }) => {
    const figure = svg.closest("figure") ?? svg.parentElement;
    const readout = element("div", "", { className: "readout", role: "status" });
    const dot = addShape(svg, "circle", { class: "pointed", r: 0 });
    figure.append(readout);
    let shown = null;

    const show = (place, picked = null) => {
      shown = place;
      pickOut(svg, picked);
      dot.setAttribute("r", place ? 2.6 : 0);
      readout.textContent = "";
      if (!place) return;
      const { name, titles, points } = traces[place.line];
      const [x, y, ...values] = points[place.at];
      const lines = values.map((value, index) => (titles[index] ? `${titles[index]}: ${value}` : value));
      readout.append(element("b", name), ...lines.map((line) => element("span", line)));
      dot.setAttribute("cx", x);
      dot.setAttribute("cy", y);
      const [spot, frame] = [dot, figure].map((each) => each.getBoundingClientRect());
      const left = spot.x - frame.x - readout.offsetWidth / 2;
      readout.style.left = `${clamp(left, 0, frame.width - readout.offsetWidth)}px`;
      readout.style.top = `${spot.y - frame.y - readout.offsetHeight - 10}px`;
    };
    const showByKeyboard = (place) => {
      const { key, points } = traces[place.line];
      // A chart that is wider than the screen follows the point.
      const area = svg.parentElement;
      const scale = svg.clientWidth / svg.viewBox.baseVal.width;
      area.scrollLeft = points[place.at][0] * scale - 0.7 * area.clientWidth;
      show(place, key);
    };

    const point = (event) => {
      const place = new DOMPoint(event.clientX, event.clientY).matrixTransform(svg.getScreenCTM().inverse());
      const key = keyAt(svg, place);
      show(key === null ? nearest(traces, place) : null, key);
    };
    svg.addEventListener("pointermove", point);
    svg.addEventListener("pointerdown", point);
    // A finger leaves when it lifts, and its reader has yet to look.
    svg.addEventListener("pointerleave", (event) => event.pointerType === "touch" || show(null));
    for (const name of ["pointercancel", "blur"]) svg.addEventListener(name, () => show(null));

    const middle = { line: 0, at: traces[0].points.length >> 1 };
    svg.tabIndex = 0;
    svg.setAttribute("aria-description", KEYS);
    svg.addEventListener("focus", () => svg.matches(":focus-visible") && showByKeyboard(middle));
    svg.addEventListener("keydown", (event) => {
      if (event.key === "Escape") show(null);
      const isShortcut = event.altKey || event.ctrlKey || event.metaKey;
      const next = !isShortcut && moved(traces, shown ?? middle, event.key);
      if (!next) return;
      event.preventDefault();
      showByKeyboard(next);
    });
  };

  const shareAlong = ({ low, high, log }, value) => (
    log ? Math.log(Math.max(value, low) / low) / Math.log(high / low) : (value - low) / (high - low)
  );
  const followSlider = (svg, { x, y, follows: [across, up] }) => {
    const mark = addShape(svg, "path", { class: "slider-mark" });
    document.addEventListener("threshold", ({ detail: figures }) => {
      const shares = [shareAlong(x, figures[across]), up ? shareAlong(y, figures[up]) : 0];
      const [left, top] = [x, y].map(({ start, end }, axis) => start + clamp(shares[axis], 0, 1) * (end - start));
      const outline = up ? `M${left - 5.5} ${top}a5.5 5.5 0 0 0 11 0a5.5 5.5 0 0 0-11 0` : `M${left} ${top}V${y.end}`;
      mark.setAttribute("d", shares.some(Number.isNaN) ? "" : outline);
      mark.classList.toggle("beyond", shares.some((share) => share < 0 || share > 1));
    });
  };

  // A copy of what is written left of a wide plot stays in view as that is swiped.
  const pinNames = (svg, { x, y }) => {
    const area = svg.parentElement;
    const { width, height } = svg.viewBox.baseVal;
    const strip = element("div", "", { className: "row-names", ariaHidden: "true" });
    const edge = x.start - 2;
    const copy = svg.cloneNode(false);
    for (const name of copy.getAttributeNames()) if (name !== "font-family") copy.removeAttribute(name);
    strip.appendChild(copy).setAttribute("viewBox", `0 0 ${edge} ${height}`);
    addShape(copy, "rect", { width: edge, y: y.end - 4, height: y.start - y.end + 8, fill: "var(--paper)" });
    const names = [...svg.querySelectorAll("text")].filter((text) => {
      const { e: left, f: top } = text.transform.baseVal.consolidate()?.matrix ?? {};
      const place = { x: text.getAttribute("x") ?? left, y: text.getAttribute("y") ?? top };
      return place.x < edge && place.y > y.end - 4 && place.y < y.start + 4;
    });
    copy.append(...names.map((text) => text.cloneNode(true)));

    new ResizeObserver(() => {
      const pixels = edge * svg.clientWidth / width;
      const overflows = svg.clientWidth > area.clientWidth + 1;
      area.classList.toggle("pinned", overflows);
      if (overflows) area.prepend(strip);
      else strip.remove();
      // Long names give up their beginnings, or they would hide the plot.
      const left = Math.min(0, 0.5 * area.clientWidth - pixels);
      strip.style.cssText = `width:${pixels}px;left:${left}px`;
    }).observe(area);
  };

  for (const svg of document.querySelectorAll("svg[data-chart]")) {
    const chart = JSON.parse(svg.dataset.chart);
    if (chart?.traces.length) showValues(svg, chart);
    if (chart?.follows) followSlider(svg, chart);
    if (chart && svg.matches("figure.wide svg:not(.for-desks, .for-phones)")) pinNames(svg, chart);
  }
})();
