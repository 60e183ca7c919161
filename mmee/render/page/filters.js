
// The toolbar's filters and search. This file follows highlight.js and toolbar.js in one script element.

const SEARCHED_ELEMENTS = "header, .text, figcaption, h3 > bdi, .record .value";
const searchTextCache = new WeakMap();
const articlesInViewport = new Set();
let searchTerms = [];

function getSearchText(article) {
  if (!searchTextCache.has(article)) {
    const texts = Array.from(article.querySelectorAll(SEARCHED_ELEMENTS), (element) => element.textContent);
    searchTextCache.set(article, normalizeText(texts.join(" ")));
  }
  return searchTextCache.get(article);
}

// Yields a Range for each occurrence of a search term in `element`, also across marks.
function* findSearchRanges(element) {
  const walker = document.createTreeWalker(element, NodeFilter.SHOW_TEXT);
  const sources = []; // for each code unit of `text`, the character that it came from
  let text = "";
  while (walker.nextNode()) {
    const node = walker.currentNode;
    for (const { 0: character, index } of node.data.matchAll(/\s+|./gsu)) {
      const normalized = normalizeText(character);
      text += normalized;
      sources.push(...Array(normalized.length).fill({ node, start: index, end: index + character.length }));
    }
  }
  for (const term of searchTerms) {
    for (let index = text.indexOf(term); index >= 0; index = text.indexOf(term, index + term.length)) {
      const first = sources[index];
      const last = sources[index + term.length - 1];
      const range = new Range();
      range.setStart(first.node, first.start);
      range.setEnd(last.node, last.end);
      yield range;
    }
  }
}

// Only articles in the viewport are processed, so that the cost does not grow with the report.
function highlightSearchTerms() {
  const highlight = new Highlight();
  for (const article of searchTerms.length ? articlesInViewport : []) {
    for (const element of article.querySelectorAll(SEARCHED_ELEMENTS)) {
      for (const range of findSearchRanges(element)) highlight.add(range);
    }
  }
  CSS.highlights.set("search", highlight);
}

// Text that several events share takes the style of one that is visible.
function restyleMarks(article, cards) {
  for (const element of article.querySelectorAll("mark, .box")) {
    const keys = splitTokens(element.dataset.keys);
    const eventKey = keys.find((key) => isEventKey(key) && !cards[getEventIndex(key)].hidden);
    element.classList.toggle("filtered", !eventKey && keys.every(isEventKey));
    if (element.matches(".box") || !keys.some(isEventKey)) continue;
    element.classList.toggle("trigger", eventKey?.endsWith(".w") === true);
    element.classList.toggle("argument", eventKey?.endsWith(".w") === false);
    element.classList.toggle("entity", !eventKey);
    if (eventKey) element.style.setProperty("--hue", cards[getEventIndex(eventKey)].style.getPropertyValue("--hue"));
  }
}

function applyFilters(cardsByArticle, { search, type, score, scoreLabel, multimedia, verdict }) {
  searchTerms = parseSearchTerms(search.value);
  const minScore = Number(score.value);
  const hasEventFilter = Boolean(type.value || minScore || multimedia.checked || verdict.value);
  const isCardVisible = (card) =>
    (!type.value || card.dataset.type === type.value) &&
    (card.dataset.score === "" || Number(Number(card.dataset.score).toFixed(2)) >= minScore) &&
    (!multimedia.checked || card.classList.contains("multimedia")) &&
    (!verdict.value || splitTokens(card.dataset.verdicts).includes(verdict.value));
  let eventCount = 0;
  let visibleEventCount = 0;
  let visibleArticleCount = 0;
  for (const [article, cards] of cardsByArticle) {
    const visibleCards = new Set(cards.filter(isCardVisible));
    const hasAllTerms = searchTerms.every((term) => getSearchText(article).includes(term));
    article.hidden = !hasAllTerms || (hasEventFilter && !visibleCards.size);
    eventCount += cards.length;
    if (article.hidden) continue;
    visibleEventCount += visibleCards.size;
    visibleArticleCount += 1;
    if (cards.every((card) => card.hidden !== visibleCards.has(card))) continue;
    for (const card of cards) card.hidden = !visibleCards.has(card);
    restyleMarks(article, cards);
  }
  scoreLabel.value = minScore.toFixed(2);
  const eventSummary = formatCount(visibleEventCount, eventCount, "event");
  const articleSummary = formatCount(visibleArticleCount, cardsByArticle.size, "article");
  document.getElementById("count").textContent = `${eventSummary} in ${articleSummary}`;
  document.getElementById("no-matches").hidden = visibleArticleCount > 0 || !cardsByArticle.size;
}

// The browser knows the countries' names, which spares the package a table of them.
function expandCountryCodes() {
  const countryNames = new Intl.DisplayNames("en", { type: "region" });
  for (const element of document.querySelectorAll(".country")) {
    if (!/^[A-Z]{2}$/.test(element.dataset.code)) continue;
    const countryName = countryNames.of(element.dataset.code);
    element.textContent = countryName === element.previousSibling.textContent ? "" : `, ${countryName}`;
  }
}

document.addEventListener("DOMContentLoaded", () => {
  expandCountryCodes();
  const form = document.getElementById("filters");
  const articles = [...document.querySelectorAll("article")];
  const cardsByArticle = new Map(articles.map((article) => [article, [...article.querySelectorAll(".card")]]));
  const cards = [...cardsByArticle.values()].flat();
  addOptions(form.elements.type, cards.map((card) => card.dataset.type));
  addOptions(form.elements.verdict, cards.flatMap((card) => splitTokens(card.dataset.verdicts)));
  const observer = new IntersectionObserver((entries) => {
    for (const { target, isIntersecting } of entries) {
      if (isIntersecting) articlesInViewport.add(target);
      else articlesInViewport.delete(target);
    }
    if (searchTerms.length) highlightSearchTerms();
  });
  for (const article of articles) observer.observe(article);
  form.hidden = false;
  form.addEventListener("submit", (event) => event.preventDefault());
  form.addEventListener("input", () => {
    applyFilters(cardsByArticle, form.elements);
    scrollTo(0, 0);
    highlightSearchTerms();
  });
  applyFilters(cardsByArticle, form.elements);
});
