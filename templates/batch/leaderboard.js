// Sorts by the cells' data-value, best first; filters by the rows' names and data-words; and remembers both.
(() => {
  const table = document.getElementById("leaderboard");
  const filter = document.getElementById("filter");
  const input = filter.querySelector("input");
  const body = table.tBodies[0];
  const headings = [...table.tHead.rows[0].cells];
  const rows = [...body.rows].filter((row) => !row.matches(".reference"));
  const references = body.querySelectorAll(".reference");
  const texts = rows.map((row) => `${row.cells[1].textContent} ${row.dataset.words ?? ""}`.toLowerCase());
  const counts = rows.map((row) => (row.dataset.counts ?? "").split(" "));
  let view = { column: 0, direction: "ascending", filter: "" };

  // Times are shown as the user wrote them, and 90 s is more than 1 min. Anything else is left as it is.
  const SECONDS = { ns: 1e-9, µs: 1e-6, μs: 1e-6, us: 1e-6, ms: 1e-3, milli: 1e-3, s: 1, m: 60, h: 3600, d: 86400 };
  const PART = RegExp(`(\\d[\\d,]*\\.?\\d*)\\s*(${Object.keys(SECONDS).join("|")})`, "g");
  const asNumber = (amount) => Number(amount.replace(/,(?=\d{3})/g, "").replace(",", "."));
  const inSeconds = (text) => {
    const parts = [...text.toLowerCase().matchAll(PART)].map(([, amount, unit]) => asNumber(amount) * SECONDS[unit]);
    return parts.length ? String(parts.reduce((sum, each) => sum + each)) : text;
  };
  const keyOf = (row) => {
    const cell = row.cells[view.column];
    const value = cell.dataset.value ?? cell.textContent.trim();
    return cell.matches(".time") ? inSeconds(value) : value;
  };
  const compare = (a, b) => (isNaN(a - b) ? a.localeCompare(b, "en", { numeric: true }) : a - b);
  const sort = () => {
    headings.forEach((heading) => heading.removeAttribute("aria-sort"));
    headings[view.column].setAttribute("aria-sort", view.direction);
    const sign = view.direction === "ascending" ? 1 : -1;
    // Undefined figures go last in either direction, and equal ones stay in the order of their ranks.
    const order = (a, b) => (a === "") - (b === "") || sign * compare(a, b);
    body.append(...[...rows].sort((a, b) => order(keyOf(a), keyOf(b))), ...references);
  };

  // k=1 is neither k=15 nor k=1.5, unless no model has k=1: then it may be half typed.
  const matcher = (word) => {
    const endsWhole = (text) => text.split(word).slice(1).some((rest) => !/^([\p{L}\d]|\.\d)/u.test(rest));
    const isValue = /=.|\d$/.test(word) && texts.some(endsWhole);
    if (word.startsWith("#")) return (at) => counts[at].includes(word.slice(1));
    return (at) => (isValue ? endsWhole(texts[at]) : texts[at].includes(word));
  };
  const narrow = () => {
    // "2 warnings" is one thing to look for, which a row's data-counts spell as 2-warning.
    const typed = view.filter.toLowerCase().replace(/(?<![^\s,])(\d+|no) +(warning|critical)s?/g, "#$1-$2")
      .replaceAll("#no-", "#0-");
    const choices = typed.split(/,| or /).map((choice) => choice.split(/\s+/).filter(Boolean).map(matcher))
      .filter((matchers) => matchers.length);
    const isWanted = (at) => choices.some((matchers) => matchers.every((matches) => matches(at)));
    rows.forEach((row, at) => (row.hidden = choices.length > 0 && !isWanted(at)));
    const shown = rows.filter((row) => !row.hidden).length;
    const hint = !shown && choices[0]?.length > 1 ? ". To see several models, put commas between them." : "";
    filter.querySelector("[role=status]").textContent = choices.length ? `${shown} of ${rows.length}${hint}` : "";
    filter.classList.toggle("screen-only", !choices.length);
  };

  // The tab's storage also serves the link back from a model's page. A notebook's frame has none.
  // A server gives the same page at its folder's address, with no index.html.
  const address = location.pathname.replace(/index\.html$/, "");
  const name = `leaderboard ${address} ${table.tHead.textContent} ${rows.length}`;
  const change = (changes) => {
    view = { ...view, ...changes };
    try {
      sessionStorage.setItem(name, JSON.stringify(view));
    } catch {}
  };
  const restore = () => {
    try {
      view = JSON.parse(sessionStorage.getItem(name)) ?? view;
    } catch {}
    input.value = view.filter;
    sort();
    narrow();
  };

  headings.forEach((heading, column) => {
    const term = heading.querySelector("a.term");
    const button = Object.assign(document.createElement("button"), { textContent: heading.textContent.trim() });
    const controls = Object.assign(document.createElement("span"), { className: "sorts" });
    controls.append(button);
    if (term) controls.append(Object.assign(term, { textContent: "?", ariaLabel: `Meaning of ${button.textContent}` }));
    heading.replaceChildren(controls);
    heading.addEventListener("click", (event) => {
      if (event.target === term) return;
      const reversed = view.direction === "ascending" ? "descending" : "ascending";
      change({ column, direction: column === view.column ? reversed : heading.dataset.first ?? "ascending" });
      sort();
    });
  });
  input.addEventListener("input", () => {
    change({ filter: input.value });
    narrow();
  });
  // By then the browser has put its own memory into the field.
  addEventListener("pageshow", restore);
  restore();
  filter.hidden = false;
})();
