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
  let view = { column: 0, direction: "ascending", filter: "" };

  const keyOf = (row) => row.cells[view.column].dataset.value ?? row.cells[view.column].textContent.trim();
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
    return isValue ? endsWhole : (text) => text.includes(word);
  };
  const narrow = () => {
    const matchers = view.filter.toLowerCase().split(/\s+/).filter(Boolean).map(matcher);
    rows.forEach((row, at) => (row.hidden = !matchers.every((matches) => matches(texts[at]))));
    const shown = rows.filter((row) => !row.hidden).length;
    filter.querySelector("[role=status]").textContent = matchers.length ? `${shown} of ${rows.length}` : "";
    filter.classList.toggle("screen-only", !matchers.length);
  };

  // The tab's storage also serves the link back from a model's page. A notebook's frame has none.
  const name = `leaderboard ${location.pathname} ${table.tHead.textContent} ${rows.length}`;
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
