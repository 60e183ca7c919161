// DOM construction and display text for the incident page. The files of this directory share one script element.
// Data only ever becomes text nodes and attribute values, so it needs no escaping.
"use strict";

const DAY_MS = 86_400_000;
const QUALIFIER_PREFIXES = { exact: "", at_least: "at least ", at_most: "at most ", about: "about " };
const ENTITY_TYPE_NAMES = { PER: "Person", ORG: "Organisation" };
const DATE_FORMAT = new Intl.DateTimeFormat("en-GB", { dateStyle: "medium", timeZone: "UTC" });
const COUNTRY_NAMES = new Intl.DisplayNames("en", { type: "region" });

// `selector` is a tag with classes, as in "p.note". Falsy children are skipped.
function createElement(selector, attributes = {}, ...children) {
  const [tag, ...classNames] = selector.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classNames);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else element.setAttribute(name, value);
  }
  for (const child of children.flat(Infinity)) if (child) element.append(child);
  return element;
}

const isolateText = (text) => createElement("bdi", {}, text);
const joinNodes = (nodes, separator) =>
  nodes.filter(Boolean).flatMap((node, index) => (index ? [separator, node] : [node]));
const formatNumber = (value) => value.toLocaleString("en");
const formatTotal = (count, noun) => formatCount(count, count, noun);
const isAlleged = ({ attribution }) => attribution === "alleged";
const formatType = (type) => type.split(".").at(-1);

// Returns the UTC timestamp of the day that `text` starts with, or null.
function parseDate(text) {
  const timestamp = /^\d{4}-\d\d-\d\d/.test(text) ? Date.parse(text.slice(0, 10)) : NaN;
  return Number.isNaN(timestamp) ? null : timestamp;
}

const formatDate = (text) => (parseDate(text) === null ? text : DATE_FORMAT.format(parseDate(text)));

// The date of a report never reads as the date of the incident.
function formatTime({ time, first_reported: firstReported }) {
  const earliest = parseDate(time?.earliest);
  const latest = parseDate(time?.latest);
  if (earliest !== null && latest !== null) return DATE_FORMAT.formatRange(earliest, latest);
  if (earliest !== null) return `${DATE_FORMAT.format(earliest)} or later`;
  if (latest !== null) return `${DATE_FORMAT.format(latest)} or earlier`;
  return firstReported ? `Reported ${formatDate(firstReported)}` : "No date";
}

function formatLocation(location) {
  const country = /^[A-Z]{2}$/.test(location.country_code) ? COUNTRY_NAMES.of(location.country_code) : null;
  return joinNodes([isolateText(location.name), country !== location.name && country], ", ");
}

function formatFigure({ value, qualifier }) {
  return value === null ? "unspecified number" : QUALIFIER_PREFIXES[qualifier] + formatNumber(value);
}

// Returns `items` rendered by `renderItem`, one page at a time, which bounds the size of the DOM.
function renderPaginated(selector, items, pageSize, renderItem) {
  const list = createElement(selector);
  const button = createElement("button.more", { click: appendPage });
  function appendPage() {
    const start = list.childElementCount;
    list.append(...items.slice(start, start + pageSize).map(renderItem));
    button.hidden = start + pageSize >= items.length;
    button.textContent = `Show more (${formatNumber(items.length - list.childElementCount)} left)`;
  }
  appendPage();
  return [list, button];
}

function renderType(type) {
  return createElement("span.type", { style: `--hue:${typeHues.get(type)}`, title: type }, formatType(type));
}

function renderAttribution(participant) {
  const title = "The articles report this as an accusation or a suspicion";
  return isAlleged(participant) && createElement("span.alleged", { title }, "alleged");
}

let roleLabels;

function getRoleLabel(eventType, role) {
  // The script runs before the data is parsed.
  roleLabels ??= JSON.parse(document.getElementById("role-labels").textContent);
  const labels = Object.hasOwn(roleLabels, eventType) ? roleLabels[eventType] : {};
  return Object.hasOwn(labels, role) ? labels[role] : role;
}

// The only function that shows a role, so that none can appear without its attribution.
function renderRole(participant) {
  const role = `${getRoleLabel(participant.event_type, participant.role)} (${formatType(participant.event_type)})`;
  return createElement("span.role", {}, joinNodes([renderAttribution(participant), isolateText(role)], " "));
}

function renderName({ name, entity }) {
  return entitiesById.has(entity)
    ? createElement("a", { href: `#entity/${entity}` }, isolateText(name))
    : isolateText(name);
}

function renderArticleLink({ title, document: key, url }) {
  const label = isolateText(title || key);
  return /^https?:\/\//i.test(url)
    ? createElement("a", { href: url, target: "_blank", rel: "noreferrer" }, label)
    : label;
}

// Returns the sentence or the box in `evidence` as a quotation, with its article in `incident`.
function renderEvidence(evidence, incident) {
  const article = incident.articles.find(({ document: key }) => key === evidence.document) ?? evidence;
  const citation = [renderArticleLink(article), article.date && isolateText(formatDate(article.date))];
  let content = `Shown in the photo ${evidence.image}`;
  if (evidence.sentence !== undefined) {
    const characters = Array.from(evidence.sentence); // offsets count code points
    const [start, end] = evidence.highlight ?? [0, 0];
    const getText = (...range) => characters.slice(...range).join("");
    content = [getText(0, start), end > start && createElement("mark", {}, getText(start, end)), getText(end)];
  }
  const quotation = createElement("p", { dir: "auto", lang: article.language ?? "" }, content);
  return createElement("blockquote", {}, quotation, createElement("cite", {}, joinNodes(citation, " · ")));
}

// Shows the first item of `evidenceList`, and the others on request.
function renderEvidenceList(evidenceList, incident) {
  const [first, ...others] = evidenceList.map((evidence) => renderEvidence(evidence, incident));
  return [
    first,
    others.length > 0 && createElement("details", {}, createElement("summary", {}, `${others.length} more`), others),
  ];
}

function renderMetadata(incident) {
  const items = [
    formatTime(incident),
    incident.location && formatLocation(incident.location),
    formatTotal(incident.source_count, "source"),
  ];
  const spans = items.filter(Boolean).map((item) => createElement("span", { dir: "ltr" }, item));
  const badge = incident.is_multimedia && createElement("span.badge", {}, "text and photo");
  return createElement("p.metadata", {}, renderType(incident.type), spans, badge);
}

const getCounts = (incident) => Object.entries(incident.counts).filter(([, count]) => count);

function renderLatestFigure(name, count) {
  const range =
    count.minimum !== count.maximum &&
    `(reports give ${formatNumber(count.minimum)} to ${formatNumber(count.maximum)})`;
  return [createElement("b", {}, formatFigure(count)), ` ${name} `, range && createElement("small", {}, range)];
}

// Returns an incident as a list item, with `details` below its counts.
function renderIncidentRow(incident, details) {
  const counts = getCounts(incident).map(([name, count]) =>
    createElement("span", { dir: "ltr" }, renderLatestFigure(name, count)),
  );
  const dataUri = incident.images.length > 0 && getEmbeddedImage(incident.images[0]).data_uri;
  const link = createElement("a", { href: `#incident/${incident.id}` }, incident.title);
  const summary = [
    renderMetadata(incident),
    createElement("h3", { dir: "auto" }, link),
    createElement("p.counts", {}, counts),
  ];
  const thumbnail = dataUri && createElement("img", { src: dataUri, alt: "" });
  return createElement("li.incident", {}, createElement("div", {}, summary, details), thumbnail);
}
