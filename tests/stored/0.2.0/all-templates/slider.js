(() => {
  const box = document.getElementById("slider");
  const input = box.querySelector("input");
  const sweep = JSON.parse(box.dataset.sweep);

  // The sweep begins with the fewest rows flagged. It lacks only a threshold that flags none.
  if (!sweep.threshold.includes(sweep.start)) {
    sweep.threshold.unshift(sweep.start);
    sweep.tp.unshift(0);
    sweep.fp.unshift(0);
  }
  const stops = sweep.threshold.map((threshold, at) => ({ threshold, tp: sweep.tp[at], fp: sweep.fp[at] }));
  stops.sort((a, b) => a.threshold - b.threshold);

  const count = (amount) => Math.abs(amount).toLocaleString("en", { maximumFractionDigits: 3 });
  // As elsewhere in the report, rounding never shows a false 0% or 100%.
  const decimals = (value) => {
    const distance = Math.min(value, 1 - value);
    return distance > 1e-12 ? Math.max(3, 1 - Math.floor(Math.log10(distance) + 1e-9)) : 3;
  };
  const percent = (hits, all) => {
    if (all <= 0) return "undefined";
    return (100 * hits / all).toFixed(decimals(hits / all) - 2) + "%";
  };

  const show = () => {
    const { threshold, tp, fp } = stops[input.value];
    const fn = Math.max(sweep.positives - tp, 0);
    const tn = Math.max(sweep.negatives - fp, 0);
    const f1 = 2 * tp / (2 * tp + fp + fn);
    const shown = {
      threshold, tp: count(tp), fp: count(fp), fn: count(fn), tn: count(tn),
      recall: percent(tp, tp + fn), precision: percent(tp, tp + fp), specificity: percent(tn, tn + fp),
      f1: f1.toFixed(decimals(f1)), accuracy: percent(tp + tn, tp + fp + fn + tn),
    };
    for (const cell of box.querySelectorAll("[data-shows]")) cell.textContent = shown[cell.dataset.shows];
    input.setAttribute("aria-valuetext", `${threshold}: recall ${shown.recall}, precision ${shown.precision}`);
  };
  input.max = stops.length - 1;
  input.value = stops.findIndex((stop) => stop.threshold === sweep.start);
  input.addEventListener("input", show);
  show();
  box.hidden = false;
})();
