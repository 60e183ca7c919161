
// Search terms, counts and options, for the toolbars of the report and the incident page.

// Ignores case, accents and the kind of space or apostrophe.
const normalizeText = (text) =>
  text.normalize("NFKD").replace(/\p{M}/gu, "").replace(/\s+/g, " ").replaceAll("’", "'").toLowerCase();

// A term is a word, or a phrase in double quotes.
function parseSearchTerms(query) {
  const matches = normalizeText(query).matchAll(/["“”]([^"“”]+)["“”]|[^\s"“”]+/g);
  return Array.from(matches, ([word, phrase]) => phrase ?? word);
}

function formatCount(visibleCount, totalCount, noun) {
  const prefix = visibleCount === totalCount ? "" : `${visibleCount.toLocaleString("en")} of `;
  return `${prefix}${totalCount.toLocaleString("en")} ${noun}${totalCount === 1 ? "" : "s"}`;
}

function addOptions(select, values) {
  const groups = Map.groupBy(values, (value) => value);
  for (const value of [...groups.keys()].sort()) select.add(new Option(`${value} (${groups.get(value).length})`, value));
  select.hidden = !groups.size;
}
