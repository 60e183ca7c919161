// Highlights the elements that share a key with the one under the pointer or in focus.
// mmee/render/views.py defines the keys. The page is readable without scripts.
"use strict";

const SCROLL_DELAY_MS = 300;
const splitTokens = (value) => value?.match(/\S+/g) ?? [];
const isEventKey = (key) => /^\d/.test(key);
const getEventIndex = (key) => key.split(".")[0];
let highlightedElements = [];
let scrollTimer;

// Returns the keys of `element` that no filter hides, with those of linked arguments, boxes and entities.
function getActiveKeys(element) {
  const article = element.closest("article");
  const isVisible = (key) => !isEventKey(key) || !article.querySelector(`.card[data-key="${getEventIndex(key)}"]`).hidden;
  const getLinkedKeys = (key) =>
    splitTokens(article.querySelector(`[data-linked-keys][data-keys="${key}"]`)?.dataset.linkedKeys);
  const keys = splitTokens(element.dataset.keys).filter(isVisible);
  return [...keys, ...keys.flatMap(getLinkedKeys)];
}

// Returns the elements of `article` that have one of `keys`, or a key below one.
function findElements(article, keys) {
  const isMatch = (key) => keys.some((prefix) => key === prefix || key.startsWith(`${prefix}.`));
  return [...article.querySelectorAll("[data-keys]")].filter((element) => splitTokens(element.dataset.keys).some(isMatch));
}

// Maps each other column to its first related element. One of the same event wins over one of the same entity.
function findScrollTargets(element) {
  const article = element.closest("article");
  const keys = getActiveKeys(element);
  const getColumn = (other) => other.closest(".cards, .images, .text, h2");
  const candidates = [...findElements(article, keys.filter(isEventKey)), ...findElements(article, keys)];
  const targets = new Map(candidates.reverse().map((other) => [getColumn(other), other]));
  targets.delete(getColumn(element));
  return targets;
}

// The card and image columns scroll independently, so they can follow the pointer while the page stays still.
function scrollColumns(element) {
  for (const [column, target] of findScrollTargets(element)) {
    const container = target.closest(".record, .mention, figure");
    const columnRect = column.getBoundingClientRect();
    const targetRect = (container?.offsetHeight < columnRect.height ? container : target).getBoundingClientRect();
    const overflow = Math.max(0, targetRect.bottom - Math.min(columnRect.bottom, innerHeight));
    column.scrollBy({ top: Math.min(targetRect.top - columnRect.top, overflow), behavior: "smooth" });
  }
}

function updateHighlight(target) {
  const element = target?.closest?.("[data-keys]");
  for (const other of highlightedElements) other.classList.remove("highlighted");
  highlightedElements = element ? findElements(element.closest("article"), getActiveKeys(element)) : [];
  for (const other of highlightedElements) other.classList.add("highlighted");
  clearTimeout(scrollTimer);
  if (element) scrollTimer = setTimeout(scrollColumns, SCROLL_DELAY_MS, element);
}

function scrollToRelated(target) {
  const element = target.closest?.("[data-keys]");
  if (!element) return;
  for (const other of findScrollTargets(element).values()) other.scrollIntoView({ block: "nearest" });
}

document.addEventListener("pointerover", (event) => updateHighlight(event.target));
document.addEventListener("pointerout", (event) => {
  if (event.pointerType === "mouse" && !event.relatedTarget) updateHighlight(null);
});
document.addEventListener("focusin", (event) => updateHighlight(event.target));
document.addEventListener("click", (event) => scrollToRelated(event.target));
document.addEventListener("keydown", (event) => {
  if (event.key === "Enter") scrollToRelated(event.target);
});
