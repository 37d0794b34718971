// A term's meaning opens over the page, so that the reader keeps their place. Without this, it links to the glossary.
(() => {
  const element = (tag, properties) => Object.assign(document.createElement(tag), properties);
  const paragraph = (textContent, className = "") => element("p", { textContent, className });
  const box = element("div", { className: "meaning", popover: "auto" });
  if (!box.showPopover) return;
  const close = element("button", { textContent: "Close", autofocus: true });
  close.addEventListener("click", () => box.hidePopover());
  box.setAttribute("role", "dialog");
  document.body.append(box);

  document.addEventListener("click", (event) => {
    const link = event.target.closest("a.term");
    if (!link) return;
    event.preventDefault();
    const entry = document.getElementById(link.getAttribute("href").slice(1));
    const [term, meaning, formula] = [...entry.cells].map((cell) => cell.textContent.trim().replace(/\s+/g, " "));
    box.replaceChildren(close, element("b", { textContent: term }), paragraph(meaning), paragraph(formula ?? "", "aside"));
    box.setAttribute("aria-label", term);
    box.hidePopover();
    link.focus();  // closing returns here
    box.showPopover();
  });
})();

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
