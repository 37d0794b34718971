(() => {
  const box = document.getElementById("slider"), input = box.querySelector("input");
  const sweep = JSON.parse(box.dataset.sweep);
  // The last stop lies above every score only if the threshold in use does.
  if (sweep.start > sweep.threshold[0]) {
    sweep.threshold.unshift(sweep.start); sweep.tp.unshift(0); sweep.fp.unshift(0);
  }
  const last = sweep.threshold.length - 1;
  const count = (amount) => Math.abs(amount).toLocaleString("en", { maximumFractionDigits: 3 });
  // As elsewhere in the report, rounding never shows a false 0% or 100%.
  const decimals = (value) => {
    const distance = Math.min(value, 1 - value);
    return distance > 1e-12 ? Math.max(3, 1 - Math.floor(Math.log10(distance) + 1e-9)) : 3;
  };
  const percent = (hits, all) => (all > 0 ? (100 * hits / all).toFixed(decimals(hits / all) - 2) + "%" : "undefined");
  const show = () => {
    const at = last - input.value, tp = sweep.tp[at], fp = sweep.fp[at];
    const fn = Math.max(sweep.positives - tp, 0), tn = Math.max(sweep.negatives - fp, 0), f1 = 2 * tp / (2 * tp + fp + fn);
    const shown = {
      threshold: sweep.threshold[at], tp: count(tp), fp: count(fp), fn: count(fn), tn: count(tn),
      recall: percent(tp, tp + fn), precision: percent(tp, tp + fp), specificity: percent(tn, tn + fp),
      f1: f1.toFixed(decimals(f1)), accuracy: percent(tp + tn, tp + fp + fn + tn),
    };
    for (const cell of box.querySelectorAll("[data-shows]")) cell.textContent = shown[cell.dataset.shows];
    input.setAttribute("aria-valuetext", `${shown.threshold}: recall ${shown.recall}, precision ${shown.precision}`);
  };
  input.max = last;
  input.value = last - sweep.threshold.indexOf(sweep.start);
  input.addEventListener("input", show);
  show();
  box.hidden = false;
})();
