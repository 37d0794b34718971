"""Scripts that measure a page. Most return the texts that are at fault."""

PHONE = {"viewport": {"width": 360, "height": 740}, "has_touch": True}

OPEN_EVERYTHING = "document.querySelectorAll('details').forEach(details => details.open = true)"
WIDER_THAN_THE_PAGE = """() => [...document.querySelectorAll('th, td, svg, p, li')].filter(element =>
  element.getBoundingClientRect().right > innerWidth + 1
  || (element.matches('th, td') && element.scrollWidth > element.clientWidth + 1)
).map(element => element.textContent.slice(0, 40))"""
BROKEN_WORDS = """() => {
  const broken = [], range = new Range(), texts = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
  while (texts.nextNode()) {
    if (!texts.currentNode.parentElement.closest('th, td')) continue;
    for (const word of texts.currentNode.data.matchAll(/(?<!\\S)([\\w.,%]{2,16}|\\d{4}-\\d\\d)(?!\\S)/g)) {
      range.setStart(texts.currentNode, word.index);
      range.setEnd(texts.currentNode, word.index + word[0].length);
      if (range.getClientRects().length > 1) broken.push(word[0]);
    }
  }
  return broken;
}"""
SMALLEST_LABEL = """() => Math.min(...[...document.querySelectorAll('svg text')].map(text => {
  if (!text.checkVisibility()) return Infinity;
  const { a, b } = text.getScreenCTM();
  return parseFloat(getComputedStyle(text).fontSize) * Math.hypot(a, b);
}))"""
NAMES_SWIPED_AWAY = """() => [...document.querySelectorAll('.scroll')].flatMap(area => {
  if (!area.checkVisibility()) return [];
  area.scrollLeft = area.scrollWidth;
  const names = area.querySelectorAll('th[scope=row], .row-names text:last-of-type');
  if (area.scrollLeft && !names.length) return [area.textContent.slice(0, 40)];
  return [...names].filter(name => name.getBoundingClientRect().right < 10).map(name => name.textContent);
})"""
CHARTS_WITHOUT_VALUES = """() => [...document.querySelectorAll('svg[role=img]:not([tabindex])')]
  .map(chart => chart.ariaLabel).filter(label => !/^(Confusion matrix|Class sizes)/.test(label))"""
OUTSIDE_ITS_CHART = """() => [...document.querySelectorAll('svg text')].filter(text => {
  const own = text.getBoundingClientRect(), box = text.closest('svg').getBoundingClientRect();
  return own.width && (own.left < box.left - 2 || own.right > box.right + 2 || own.top < box.top - 2
    || own.bottom > box.bottom + 2);
}).map(text => text.textContent)"""
OVERLAPPING_LABELS = """() => [...document.querySelectorAll('svg[role=img]')].flatMap(chart => {
  const level = [...chart.querySelectorAll('text')].filter(text => text.getScreenCTM().a * text.getScreenCTM().b === 0);
  const boxes = level.map(text => text.getBoundingClientRect());
  const cross = (a, b) => Math.min(a.right, b.right) - Math.max(a.left, b.left) > 1
    && Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top) > 3;
  return level.filter((_, at) => boxes.slice(0, at).some(box => cross(box, boxes[at]))).map(text => text.textContent);
})"""
# Selects the leaderboard, beside a field that is to be pasted into.
SELECT_THE_TABLE = """() => {
  document.body.append(Object.assign(document.createElement('textarea'), { id: 'pasted' }));
  getSelection().selectAllChildren(document.getElementById('leaderboard'));
}"""
