// A term's meaning opens over the page, so that the reader keeps their place. Without this, it links to the glossary.
(() => {
  const element = (tag, properties) => Object.assign(document.createElement(tag), properties);
  const paragraph = (textContent, className = "") => element("p", { textContent, className });
  const box = element("div", { className: "meaning", popover: "auto" });
  if (!box.showPopover) return;
  const close = element("button", { textContent: "Close" });
  close.addEventListener("click", () => box.hidePopover());
  box.setAttribute("role", "dialog");
  document.body.append(box);

  document.addEventListener("click", (event) => {
    const link = event.target.closest("a.term");
    if (!link) return;
    event.preventDefault();
    const entry = document.getElementById(link.getAttribute("href").slice(1));
    const [term, meaning, formula] = [...entry.cells].map((cell) => cell.textContent.trim().replace(/\s+/g, " "));
    const heading = element("b", { textContent: term });
    box.replaceChildren(close, heading, paragraph(meaning), paragraph(formula ?? "", "aside"));
    box.setAttribute("aria-label", term);
    box.hidePopover();
    link.focus();  // closing returns here
    box.showPopover();
    close.focus();
  });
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
  document.querySelectorAll(".scroll").forEach((area) => observer.observe(area));
})();
