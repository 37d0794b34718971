// The reader chooses a kind of mistake, here or in the confusion matrix, and searches its rows.
(() => {
  const view = document.getElementById("mistakes-view");
  const { sample, thumbnails, columns, rowHeading, figure, matrix } = JSON.parse(
    document.getElementById("mistakes-data").textContent,
  );
  const [choice, search, status, list, more] = ["select", "input", "[role=status]", "ul", "button"].map((selector) =>
    view.querySelector(selector),
  );
  const hasPictures = Object.keys(thumbnails).length > 0;
  const isGallery = list.classList.contains("gallery");
  const PAGE = isGallery ? 24 : 10;
  const count = (number) => number.toLocaleString("en");
  const unpacked = ([picture, value, name, truth, predicted, ...cells]) =>
    ({ picture, value, name, truth, predicted, cells });

  function element(tag, properties, ...children) {
    const made = Object.assign(document.createElement(tag), properties);
    made.append(...children);
    return made;
  }

  function rowsOf(value) {
    if (value in sample) return sample[value].map(unpacked);
    const [truth, predicted] = sample.kinds[value];
    const isOfKind = (row) => row.truth === (truth ?? row.truth) && row.predicted === (predicted ?? row.predicted);
    return sample.all.map(unpacked).filter(isOfKind);
  }

  function pictureOf(row) {
    const src = thumbnails[row.picture];
    if (!src) return element("span", { className: "no-picture" }, "No picture");
    return element("img", { src, alt: `The picture of ${row.name}` });
  }

  function item(row) {
    const label = (text) => element("b", { dir: "auto" }, text);
    const about = [rowHeading + row.name, row.value && (isGallery ? row.value : `${figure} ${row.value}`)];
    const cells = row.cells.map((cell, index) => {
      const needsName = columns.length > 1 || cell.length < 12;
      const heading = needsName ? [element("small", {}, `${columns[index]}: `)] : [];
      return element("p", {}, ...heading, element("bdi", {}, cell));
    });
    const labels = [label(row.truth), isGallery ? " as " : ", predicted as ", label(row.predicted), " "];
    return element(
      "li", { tabIndex: -1 },
      ...(hasPictures ? [pictureOf(row)] : []),
      ...(row.truth ? labels : []),
      element("small", { className: "about" }, about.filter(Boolean).join(" · ")),
      ...cells,
    );
  }

  function account(kept, found, total) {
    const isCell = sample.kinds[choice.value]?.every((side) => side !== null);
    const isOneKind = isCell || choice.value === "broken" || sample.kinds.length < 2;
    const sentences = [];
    if (kept < total) {
      const how = isOneKind ? "a fair sample" : "a fair sample of each kind, with as much room for a rare one";
      sentences.push(`This page keeps ${count(kept)} of ${count(total)}: ${how}. --rows writes every row to a file.`);
    } else if (choice.value !== "leading") {
      sentences.push(total === 1 ? "There is one." : `All ${count(total)} are here.`);
    }
    if (search.value.trim()) sentences.push(`${count(found)} of them ${found === 1 ? "matches" : "match"}.`);
    if (figure && found > 1 && choice.value !== "leading") {
      sentences.push(figure === "grade" ? "The lowest come first." : "The most confident come first.");
    }
    if (isGallery && figure) sentences.push(`The figure under a picture is its ${figure}.`);
    return sentences.join(" ");
  }

  let found = [];

  function extend(rows) {
    const start = list.children.length;
    list.append(...found.slice(start, start + rows).map(item));
    more.hidden = list.children.length === found.length;
    more.textContent = `Show more (${count(found.length - list.children.length)} left)`;
    return list.children[start];
  }

  function show() {
    const kept = rowsOf(choice.value);
    const words = search.value.toLowerCase().split(/\s+/);
    found = kept.filter((row) => {
      const text = [row.name, row.truth, row.predicted, ...row.cells].join(" ").toLowerCase();
      return words.every((word) => text.includes(word));
    });
    for (const about of view.querySelectorAll("[data-about]")) about.hidden = about.dataset.about !== choice.value;
    status.textContent = account(kept.length, found.length, Number(choice.selectedOptions[0].dataset.rows));
    list.replaceChildren();
    extend(PAGE);
  }

  choice.addEventListener("change", show);
  search.addEventListener("input", show);
  more.addEventListener("click", () => extend(4 * PAGE).focus({ preventScroll: true }));

  function openFrom(grid) {
    const width = Number(grid.dataset.columns);
    const kinds = new Map();
    [...grid.querySelectorAll("path")].forEach((cell, place) => {
      const [truth, predicted] = [matrix[Math.floor(place / width)], matrix[place % width] ?? "no answer"];
      const kind = sample.kinds.findIndex((each) => each[0] === truth && each[1] === predicted);
      if (kind >= 0) kinds.set(cell, kind);
    });
    const chart = grid.closest("svg");
    // A cell's number is drawn over it, and is no part of it.
    const kindAt = (event) => kinds.get(document.elementsFromPoint(event.x, event.y).find((each) => kinds.has(each)));
    chart.addEventListener("pointermove", (event) => {
      chart.style.cursor = kindAt(event) === undefined ? "" : "pointer";
    });
    chart.addEventListener("click", (event) => {
      const kind = kindAt(event);
      if (kind === undefined) return;
      [choice.value, search.value] = [kind, ""];
      show();
      view.parentElement.scrollIntoView();
      choice.focus({ preventScroll: true });
    });
  }

  if (!choice.options.length) return;
  document.querySelectorAll("[data-columns]").forEach(openFrom);
  view.parentElement.classList.add("has-view");
  view.hidden = false;
  show();
})();
