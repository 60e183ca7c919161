// Loads the page's data, filters it, and shows the view that the URL's fragment names.

const MAX_ROW_PARTICIPANTS = 4;
const typeHues = new Map();
const entitiesById = new Map();
const incidentsById = new Map();
const searchTextCache = new WeakMap();
let selection = null; // {label, incidents}, from a bar of the timeline or a marker of the map
let overviewMap;
let overview = null; // kept while another view is shown, with its loaded pages and its map view
let overviewScrollY = 0;

// An image is parsed only when it is shown.
const getEmbeddedImage = ({ index }) => JSON.parse(document.getElementById(`image-${index}`).textContent);

function loadIncidents() {
  const incidents = Array.from(document.querySelectorAll("script.incident"), (script) =>
    JSON.parse(script.textContent),
  );
  for (const incident of incidents) {
    incident.timestamp = parseDate(incident.time?.earliest ?? incident.time?.latest ?? incident.first_reported);
  }
  incidents.sort((first, second) => (second.timestamp ?? -Infinity) - (first.timestamp ?? -Infinity) || 0);
  for (const incident of incidents) {
    incidentsById.set(incident.id, incident);
    for (const [type, hue] of incident.type_hues) typeHues.set(type, hue);
    const named = incident.participants.filter(({ entity, type }) => entity !== null && type in ENTITY_TYPE_NAMES);
    for (const [id, participants] of Map.groupBy(named, ({ entity }) => entity)) {
      const [{ name, type }] = participants;
      if (!entitiesById.has(id)) entitiesById.set(id, { id, name, type, participations: new Map() });
      entitiesById.get(id).participations.set(incident, participants);
    }
  }
}

function getSearchText(incident) {
  if (!searchTextCache.has(incident)) {
    const texts = [
      incident.title,
      incident.location && createElement("span", {}, formatLocation(incident.location)).textContent,
      incident.participants.map(({ name }) => name),
      incident.articles.map(({ title }) => title),
      incident.events.map(({ type, evidence }) => [type, evidence.map(({ sentence }) => sentence)]),
    ];
    searchTextCache.set(incident, normalizeText(texts.flat(Infinity).join(" ")));
  }
  return searchTextCache.get(incident);
}

function filterIncidents() {
  const { search, type, multimedia } = document.getElementById("filters").elements;
  const terms = parseSearchTerms(search.value);
  return (selection?.incidents ?? [...incidentsById.values()]).filter(
    (incident) =>
      (!type.value || incident.events.some((event) => event.type === type.value)) &&
      (!multimedia.checked || incident.is_multimedia) &&
      terms.every((term) => getSearchText(incident).includes(term)),
  );
}

function setSelection(label, incidents) {
  selection = incidents ? { label, incidents } : null;
  applyFilters();
}

function applyFilters() {
  overview = null;
  showView();
  scrollTo(0, 0);
}

function renderOverview(incidents) {
  const renderRow = (incident) => {
    const named = incident.participants.filter(({ entity }) => entitiesById.has(entity));
    // Each entity is listed with one role, which is an alleged one if it has any.
    const groups = Map.groupBy(named, ({ entity }) => entity).values();
    const participants = Array.from(groups, (group) => group.find(isAlleged) ?? group[0]);
    const items = participants
      .slice(0, MAX_ROW_PARTICIPANTS)
      .map((participant) => createElement("span", {}, renderName(participant), " ", renderRole(participant)));
    return renderIncidentRow(incident, createElement("p.participants", {}, items));
  };
  overviewMap.setIncidents(incidents);
  const unlocatedCount = incidents.length - overviewMap.points.length;
  const note =
    unlocatedCount > 0 &&
    createElement("small", {}, `Not on the map: ${formatTotal(unlocatedCount, "incident")} without coordinates`);
  const timeline = createElement("section.panel.timeline", {}, renderTimeline(incidents, setSelection));
  const emptyMessage = incidentsById.size ? "Nothing matches these filters." : "There are no incidents.";
  const list = incidents.length
    ? renderPaginated("ol.incidents", incidents, PAGE_SIZE, renderRow)
    : createElement("p.placeholder", {}, emptyMessage);
  return createElement(
    "div.split.overview",
    {},
    createElement("div", {}, list),
    createElement("aside", {}, incidents.length > 0 && timeline, overviewMap.element, note),
  );
}

function getEntities(incidents) {
  const ids = new Set(incidents.flatMap(({ participants }) => participants.map(({ entity }) => entity)));
  const entities = [...entitiesById.values()].filter(({ id }) => ids.has(id));
  return entities.sort(
    (first, second) => second.participations.size - first.participations.size || first.name.localeCompare(second.name),
  );
}

function showView() {
  const [route, id] = location.hash.slice(1).split("/");
  const incident = route === "incident" && incidentsById.get(Number(id));
  const entity = route === "entity" && entitiesById.get(Number(id));
  const incidents = filterIncidents();
  let content;
  if (incident) content = renderIncidentPage(incident);
  else if (entity) content = renderEntityPage(entity);
  else if (route === "entities") content = renderEntityIndex(getEntities(incidents));
  else content = overview ??= renderOverview(incidents);
  const isDetail = Boolean(incident || entity);
  const clearButton =
    selection &&
    !isDetail &&
    createElement(
      "button.selection",
      { dir: "ltr", title: "Remove this filter", click: () => setSelection() },
      `${selection.label} \u00d7`,
    );
  document.querySelector("main").replaceChildren(createElement("div", {}, clearButton, content));
  document.getElementById("filters").hidden = isDetail;
  document.getElementById("count").textContent = formatCount(incidents.length, incidentsById.size, "incident");
  for (const link of document.querySelectorAll("nav a")) {
    link.ariaCurrent = !isDetail && (link.hash === "#entities") === (route === "entities") ? "page" : null;
  }
}

document.addEventListener("DOMContentLoaded", () => {
  loadIncidents();
  overviewMap = new IncidentMap((incidents) => setSelection("Selected on the map", incidents));
  const form = document.getElementById("filters");
  addOptions(
    form.elements.type,
    [...incidentsById.values()].flatMap(({ events }) => [...new Set(events.map(({ type }) => type))]),
  );
  form.addEventListener("submit", (event) => event.preventDefault());
  form.addEventListener("input", applyFilters);
  showView();
});

// In an iframe with `srcdoc`, a link to a fragment would load the embedding page.
document.addEventListener("click", (event) => {
  const fragment = event.target.closest("a[href^='#']")?.getAttribute("href");
  if (!fragment || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  location.hash = fragment;
});

addEventListener("hashchange", () => {
  if (overview?.isConnected) overviewScrollY = scrollY;
  showView();
  scrollTo(0, overview?.isConnected ? overviewScrollY : 0);
  document.querySelector("main").focus({ preventScroll: true });
});
