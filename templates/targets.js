// The best threshold for a typed target, by the rules of --min-recall, --min-precision and --max-fpr.
// It tells slider.js of it with a "target" event.
(() => {
  const box = document.getElementById("slider");
  const [metric, field, answer] = box.querySelectorAll(".slider-target :is(select, input, [role=status])");
  const sweep = JSON.parse(box.dataset.sweep);
  const frontier = JSON.parse(box.dataset.frontier);
  const { positives, negatives } = sweep;
  // With --prevalence, how many false alarms in deployment one here stands for, beside one true alarm.
  const scale = sweep.weights ? sweep.weights[0] / sweep.weights[1] : 1;

  const unpacked = ({ steps, parts }) => {
    let sum = 0;
    return steps.map((step) => (sum += step) / parts);
  };
  const stored = frontier ? { ...frontier, tp: unpacked(frontier.tp), fp: unpacked(frontier.fp) } : sweep;
  const points = stored.threshold.map((threshold, at) => ({ threshold, tp: stored.tp[at], fp: stored.fp[at] }));
  // A target that is met exactly must not be lost to rounding.
  const error = frontier ? frontier.tp.error + frontier.fp.error : 0;
  const atLeast = (part, whole, share) => part >= (share - 1e-12) * whole - error;

  // Each gives a threshold's merit, or nothing where it misses the target.
  const MERITS = {
    recall: ({ tp, fp }, share) => atLeast(tp, positives, share) && tp / (tp + fp),
    precision: ({ tp, fp }, share) => atLeast(tp, tp + scale * fp, share) && tp,
    fpr: ({ tp, fp }, share) => atLeast(negatives - fp, negatives, 1 - share) && tp,
  };
  const best = (share) => {
    let found = null;
    for (const point of points) {
      const merit = MERITS[metric.value](point, share);
      const winsTie = metric.value === "recall" && merit === found?.merit;
      if (merit > (found?.merit ?? 0) || winsTie) found = { ...point, merit };
    }
    return found;
  };

  // The steps of `round_targets` in sweep.py.
  const isRound = (percent) => {
    const fromEnd = Math.min(percent, 100 - percent);
    const steps = fromEnd / (fromEnd < 0.1 ? 0.001 : fromEnd < 1 ? 0.01 : 0.1);
    return Math.abs(steps - Math.round(steps)) < 1e-6;
  };
  const verdict = (found, percent) => {
    const option = metric.selectedOptions[0];
    const aim = `${option.text} ${percent}%`;
    const isExact = frontier && (frontier.complete || isRound(percent));
    if (!isExact) {
      const exactly = `${option.dataset.flag} ${Number((percent / 100).toPrecision(12))} searches every score`;
      return `${found ? "The best" : "None"} of the thresholds on this page for ${aim}; ${exactly}.`;
    }
    const among = "binned" in box.dataset ? " among the bins' edges" : "";
    if (!found) return `No threshold${among} finds a positive with ${aim}.`;
    const merit = metric.value === "recall" ? "The most precise threshold" : "The threshold that finds most";
    return `${merit}${among} with ${aim}, on these rows. ${option.dataset.flag} assures one for new rows.`;
  };

  const search = () => {
    const text = field.value.trim().toLowerCase();
    metric.value = Object.keys(MERITS).find((name) => text.includes(name)) ?? metric.value;
    const number = text.replace(metric.value, "").replace("%", "").replace(",", ".").trim();
    const percent = /^(\d+\.?\d*|\.\d+)$/.test(number) ? Number(number) : NaN;
    const found = percent <= 100 ? best(percent / 100) : null;
    const mayBeShare = percent > 0 && percent < 1 && metric.value !== "fpr" && !text.includes("%");
    const hint = mayBeShare ? " For 80%, type 80." : "";
    if (percent <= 100) answer.textContent = verdict(found, percent) + hint;
    else answer.textContent = text && "Type a percentage from 0 to 100.";
    box.dispatchEvent(new CustomEvent("target", { detail: found }));
  };
  for (const control of [metric, field]) control.addEventListener("input", search);
})();
