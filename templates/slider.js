// Charts follow the slider by its "threshold" event. A slider.html copied from a release has no target and no reset.
(() => {
  const box = document.getElementById("slider");
  const input = box.querySelector("input");
  const [reset, metric, field] = ["button", "select", "#target"].map((selector) => box.querySelector(selector));
  const sweep = JSON.parse(box.dataset.sweep);

  const swept = sweep.threshold.map((threshold, at) => ({ threshold, tp: sweep.tp[at], fp: sweep.fp[at] }));
  // The sweep lacks only a threshold that flags no row.
  if (!sweep.threshold.includes(sweep.start)) swept.push({ threshold: sweep.start, tp: 0, fp: 0 });
  const [ofNegatives, ofPositives] = sweep.weights ?? [1, 1];
  let stops = [];

  const count = (amount) =>
    amount.toLocaleString("en", amount < 1000 ? { maximumSignificantDigits: 4 } : { maximumFractionDigits: 0 });
  // As elsewhere in the report, rounding never shows a false 0% or 100%.
  const decimals = (value) => {
    const distance = Math.min(value, 1 - value);
    return distance > 1e-9 ? Math.max(3, 1 - Math.floor(Math.log10(distance) + 1e-9)) : 3;
  };
  const percent = (share) => (Number.isNaN(share) ? "undefined" : `${(100 * share).toFixed(decimals(share) - 2)}%`);

  const show = () => {
    const { threshold, tp, fp } = stops[input.value];
    const fn = Math.max(sweep.positives - tp, 0);
    const tn = Math.max(sweep.negatives - fp, 0);
    const [recall, precision, fpr] = [tp / (tp + fn), tp / (tp + fp), fp / (fp + tn)];
    const f1 = 2 * tp / (2 * tp + fp + fn);
    const shown = {
      threshold, tp: count(tp), fp: count(fp), fn: count(fn), tn: count(tn),
      alarms: fp === 1 ? "false alarm" : "false alarms",
      recall: percent(recall), precision: percent(precision), specificity: percent(1 - fpr),
      deployed: percent(ofPositives * tp / (ofPositives * tp + ofNegatives * fp)),
      f1: f1.toFixed(decimals(f1)), accuracy: percent((tp + tn) / (tp + fp + fn + tn)),
    };
    for (const cell of box.querySelectorAll("[data-shows]")) cell.textContent = shown[cell.dataset.shows];
    const spoken = `${threshold}: finds ${shown.tp}, misses ${shown.fn}, ${shown.fp} ${shown.alarms}`;
    input.setAttribute("aria-valuetext", spoken);
    if (reset) reset.hidden = threshold === sweep.start;
    document.dispatchEvent(new CustomEvent("threshold", { detail: { threshold, recall, precision, fpr } }));
  };

  // A target's threshold usually lies between two stops, and becomes one.
  const moveTo = (point) => {
    const isNew = !swept.some((stop) => stop.threshold === point.threshold);
    stops = [...swept, ...(isNew ? [point] : [])].sort((a, b) => a.threshold - b.threshold);
    input.max = stops.length - 1;
    input.value = stops.findIndex((stop) => stop.threshold === point.threshold);
    show();
  };
  const forgetTarget = () => {
    if (!field) return;
    field.value = "";
    box.querySelector("[role=status]").textContent = "";
  };

  // The view belongs to this entry of the browser's history, and to these counts: the file may be written again.
  const remember = () => {
    const view = { of: box.dataset.sweep, point: stops[input.value], metric: metric?.value, target: field?.value };
    try {
      history.replaceState({ slider: view }, "");
    } catch {
      // Some browsers limit how often, and the next change is remembered again.
    }
  };
  const restore = () => {
    const view = history.state?.slider;
    if (view?.of !== box.dataset.sweep) return moveTo({ threshold: sweep.start });
    moveTo(view.point);
    if (!field) return;
    [metric.value, field.value] = [view.metric, view.target];
    field.dispatchEvent(new Event("input"));
  };

  input.addEventListener("input", () => {
    forgetTarget();
    show();
  });
  box.addEventListener("target", ({ detail: point }) => {
    if (point) moveTo(point);
    remember();
  });
  reset?.addEventListener("click", () => {
    forgetTarget();
    moveTo({ threshold: sweep.start });
    input.focus();
    remember();
  });
  input.addEventListener("change", remember);
  addEventListener("hashchange", remember);
  // By then the charts listen, and the browser has put its own memory into the fields.
  addEventListener("pageshow", restore);
  restore();
  box.hidden = false;
  if (field) field.parentElement.hidden = false;
})();
