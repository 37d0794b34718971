(() => {
  const table = document.getElementById("leaderboard");
  const body = table.tBodies[0];
  const headings = [...table.tHead.rows[0].cells];
  const rows = [...body.rows].slice(0, -1);
  const trivial = body.lastElementChild;
  const keyOf = (cell) => cell.dataset.value ?? cell.textContent.trim();
  const compare = (a, b) => (isNaN(a - b) ? a.localeCompare(b, "en", { numeric: true }) : a - b);
  headings.forEach((heading, column) => {
    const button = document.createElement("button");
    button.append(...heading.childNodes);
    heading.append(button);
    button.addEventListener("click", () => {
      const sign = heading.getAttribute("aria-sort") === "ascending" ? -1 : 1;
      headings.forEach((other) => other.removeAttribute("aria-sort"));
      heading.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
      // Undefined figures go last in either direction.
      const order = (a, b) => (a === "") - (b === "") || sign * compare(a, b);
      rows.sort((a, b) => order(keyOf(a.cells[column]), keyOf(b.cells[column])));
      body.append(...rows, trivial);
    });
  });
  const filter = document.getElementById("filter");
  const input = filter.querySelector("input");
  input.addEventListener("input", () => {
    const words = input.value.toLowerCase().split(/\s+/);
    for (const row of rows) {
      const text = `${row.cells[1].textContent} ${row.dataset.words}`.toLowerCase();
      row.hidden = !words.every((word) => text.includes(word));
    }
    filter.querySelector("[role=status]").textContent = `${rows.filter((row) => !row.hidden).length} of ${rows.length}`;
  });
  filter.hidden = false;
})();
