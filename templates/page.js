// A term's meaning opens over the page, so that the reader keeps their place. Without this, it links to the glossary.
(() => {
  const element = (tag, properties) => Object.assign(document.createElement(tag), properties);
  const paragraph = (textContent, className = "") => element("p", { textContent, className });
  const box = element("div", { className: "meaning", popover: "auto" });
  if (!box.showPopover) return;
  const close = element("button", { textContent: "Close" });
  close.addEventListener("click", () => box.hidePopover());
  // Closing returns to the term, so that Tab goes on from there and not from the end of the page.
  box.addEventListener("keydown", (event) => event.key === "Tab" && box.hidePopover());
  box.setAttribute("role", "dialog");
  document.body.append(box);

  document.addEventListener("click", (event) => {
    const link = event.target.closest("a.term");
    if (!link) return;
    event.preventDefault();
    const entry = document.getElementById(link.getAttribute("href").slice(1));
    const [term, meaning, formula] = [...entry.cells].map((cell) => cell.textContent.trim().replace(/\s+/g, " "));
    const heading = element("b", { textContent: term });
    const name = link.closest("th")?.querySelector("button")?.textContent ?? link.textContent;
    const within = [...document.querySelectorAll("[data-inside]")]
      .filter((cell) => cell.parentElement !== entry)
      .filter((cell) => [name, meaning, formula ?? ""].some((words) => RegExp(cell.dataset.inside).test(words)))
      .map((cell) => paragraph(`${cell.previousElementSibling.textContent}: ${cell.textContent}`, "aside"));
    box.replaceChildren(close, heading, paragraph(meaning), paragraph(formula ?? "", "aside"), ...within);
    box.setAttribute("aria-label", term);
    box.hidePopover();
    link.focus();  // closing returns here
    box.showPopover();
    close.focus();
  });
})();

// A link to a folded section opens it.
(() => {
  const unfold = (hash) => document.getElementById(hash.slice(1))?.closest("details")?.setAttribute("open", "");
  document.addEventListener("click", (event) => {
    const link = event.target.closest('a[href^="#"]');
    if (link && !event.defaultPrevented) unfold(link.getAttribute("href"));
  });
  unfold(location.hash);
})();

// A name too long for its column breaks at its joints: after = _ / or +, and before a capital.
for (const cell of document.querySelectorAll(".long")) {
  const texts = [cell, ...cell.querySelectorAll("*")].flatMap((parent) => [...parent.childNodes]);
  for (const text of texts.filter((node) => node instanceof Text)) {
    const parts = text.data.replace(/[=_/+]|[a-z](?=[A-Z])/g, "$&\0").split("\0");
    text.replaceWith(...parts.flatMap((part) => [document.createElement("wbr"), part]).slice(1));
  }
}

// The keyboard reaches whatever has to be scrolled.
(() => {
  const observer = new ResizeObserver((entries) => {
    for (const { target: area } of entries) {
      const overflows = area.scrollWidth > area.clientWidth || area.scrollHeight > area.clientHeight;
      if (overflows) area.tabIndex = 0;
      else area.removeAttribute("tabindex");
    }
  });
  for (const area of document.querySelectorAll(".scroll")) {
    observer.observe(area);
    area.addEventListener("scroll", () => area.classList.toggle("swiped", area.scrollLeft > 0));
  }
})();

// On a phone, a column that gives each row's answer stands beside the names, and not off the screen.
(() => {
  const VERDICTS = ["Result", "Change", "Direction", "Worth using", "Against the leader", "Gates"];
  const FIGURES = ["O:E", "Ratio", "Difference"];  // where there is no verdict
  const phone = matchMedia("screen and (max-width: 42rem)");
  for (const table of document.querySelectorAll(".scroll table:not(#leaderboard)")) {
    const rows = [...table.rows].map((row) => [row, [...row.cells]]);
    const headings = rows[0][1];
    const titled = (titles) => headings.filter((heading) => titles.includes(heading.textContent.trim()));
    const withInterval = (heading) => {
      const next = heading.nextElementSibling;
      return next?.textContent.trim().endsWith("interval") ? [heading, next] : [heading];
    };
    const atFault = [...table.querySelectorAll("td.worse > b")].map((figure) => figure.parentElement.cellIndex);
    const candidates = [titled(VERDICTS), headings.filter((_, column) => atFault.includes(column)), titled(FIGURES)];
    const answers = (candidates.find((found) => found.length) ?? []).flatMap(withInterval);
    const names = table.querySelector("th[scope=row]")?.cellIndex;
    const isRegular = rows.every(([, cells]) => cells.length === headings.length);
    if (!answers.length || names === undefined || !isRegular) continue;
    const columns = answers.map((heading) => heading.cellIndex);
    const arrange = () => {
      for (const [row, cells] of rows) {
        row.append(...cells);
        if (phone.matches) cells[names].after(...columns.map((column) => cells[column]));
      }
    };
    phone.addEventListener("change", arrange);
    arrange();
  }
})();

// A copied table gives each interval under a figure a cell of its own, so that a spreadsheet gets numbers.
(() => {
  const oneLine = (text) => text.replace(/\s+/g, " ").trim();
  const intervalIn = (cell) => (cell.matches("td:not(.text)") ? cell.querySelector(":scope > small") : null);
  const wordsOf = (cell) => {
    const copy = cell.cloneNode(true);
    intervalIn(copy)?.remove();
    copy.querySelectorAll("button + a, .screen-only, .phones-only, details ul").forEach((control) => control.remove());
    return oneLine(copy.textContent);
  };
  const valuesOf = (rows) => {
    const withIntervals = new Set(rows.flat().filter(intervalIn).map((cell) => cell.cellIndex));
    const beside = (cell) => (cell.closest("thead") ? "interval" : oneLine(intervalIn(cell)?.textContent ?? ""));
    const split = (cell) => (withIntervals.has(cell.cellIndex) ? [wordsOf(cell), beside(cell)] : [wordsOf(cell)]);
    return rows.map((cells) => cells.flatMap(split));
  };
  // A drag often starts or ends in the words beside a table. Those that it took are kept, as rows.
  const wordsAround = (table, selection) => {
    const before = selection.getRangeAt(0).cloneRange();
    const after = selection.getRangeAt(selection.rangeCount - 1).cloneRange();
    before.setEndBefore(table);
    after.setStartAfter(table);
    return [before, after].map((range) => oneLine(range.toString())).map((words) => (words ? [[words]] : []));
  };

  document.addEventListener("copy", (event) => {
    const selection = getSelection();
    const isSelected = (node) => selection.containsNode(node, true);
    const [table, ...more] = [...document.querySelectorAll("table, figure, script")].filter(isSelected);
    if (!table?.rows || more.length) return;
    const shown = [...table.rows].filter((row) => !row.hidden);
    const rows = shown.map((row) => [...row.cells].filter(isSelected)).filter((cells) => cells.length);
    if (rows.flat().length < 2) return;
    const [before, after] = wordsAround(table, selection);
    const values = [...before, ...valuesOf(rows), ...after];
    const copy = document.createElement("table");
    for (const texts of values) {
      const row = copy.insertRow();
      texts.forEach((text) => row.insertCell().append(text));
    }
    event.clipboardData.setData("text/plain", values.map((texts) => texts.join("\t")).join("\n"));
    event.clipboardData.setData("text/html", copy.outerHTML);
    event.preventDefault();
  });
})();
