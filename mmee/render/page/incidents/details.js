// The pages of one incident, of one person or organisation, and the index of the latter.

const PAGE_SIZE = 50;
const ROLE_HUES = [95, 200, 345, 145, 55, 295]; // as in the report
const FIGURE_PAGE_SIZE = 6;

function renderSection(heading, ...content) {
  const hasContent = content.flat(Infinity).some(Boolean);
  return hasContent && createElement("section.panel", {}, createElement("h2", {}, heading), content);
}

function renderLabelledRow(label, content) {
  return createElement("div.labelled", {}, createElement("div", {}, label), createElement("div", {}, content));
}

function renderCount(name, count, incident) {
  const renderFigure = (figure) => {
    const note = [figure.date && formatDate(figure.date), !figure.is_total && "individuals only"].filter(Boolean);
    const label = [
      createElement("b", {}, formatFigure(figure)),
      note.map((text) => createElement("small", { dir: "ltr" }, text)),
    ];
    return renderLabelledRow(label, renderEvidenceList(figure.evidence, incident));
  };
  const heading = createElement("h3", { dir: "ltr" }, renderLatestFigure(name, count));
  return createElement(
    "div.count",
    {},
    heading,
    renderPaginated("div", count.figures.toReversed(), FIGURE_PAGE_SIZE, renderFigure),
  );
}

function renderImage(image, incident) {
  const { data_uri: dataUri, size, box_styles: boxStyles, box_labels: boxLabels } = getEmbeddedImage(image);
  const boxes = image.evidence.filter(({ box }) => box);
  const roles = [...new Set(boxes.map(({ role }) => role))];
  const renderBox = ({ role }, index) => {
    const style = `--hue:${ROLE_HUES[roles.indexOf(role) % ROLE_HUES.length]};${boxStyles[index]}`;
    const isFirstOfRole = boxes.findIndex((other) => other.role === role) === index;
    const label = boxLabels[index] ?? role;
    return createElement("span.box", { style, title: label }, isFirstOfRole && createElement("span", {}, label));
  };
  const pixels = dataUri
    ? createElement(
        "div.image",
        { style: `--aspect-ratio:${size[0]}/${size[1]}` },
        createElement("img", { src: dataUri, alt: image.caption ?? "" }),
        boxes.map(renderBox),
      )
    : createElement("p.placeholder", {}, "No copy of this photo was kept.");
  const articles = incident.articles.filter(
    ({ document: key }) => key === image.document || image.also_in.includes(key),
  );
  const citation = createElement("cite", {}, joinNodes(articles.map(renderArticleLink), " · "));
  return createElement(
    "figure",
    {},
    pixels,
    createElement("figcaption", {}, createElement("p", { dir: "auto" }, image.caption), citation),
  );
}

function renderSource(article, incident) {
  const original = incident.articles.find(({ document: key }) => key === article.copy_of);
  const copyNote = article.copy_of && ["Not counted: a copy of ", isolateText(original?.title ?? article.copy_of)];
  const notes = [article.date && isolateText(formatDate(article.date)), URL.parse(article.url)?.hostname, copyNote];
  return createElement("li", {}, renderArticleLink(article), createElement("small", {}, joinNodes(notes, " · ")));
}

function renderIncidentPage(incident) {
  const renderRow = (label, { evidence }) => renderLabelledRow(label, renderEvidenceList(evidence, incident));
  const participantGroups = Map.groupBy(incident.participants, (participant) => participant.entity ?? participant.name);
  const participants = [...participantGroups.values()].map((group) => [
    createElement("h3.name", {}, renderName(group[0])),
    group.map((participant) => renderRow(renderRole(participant), participant)),
  ]);
  const events = incident.events.map((event) => {
    const sourceCount = new Set(event.sources.map((source) => source.document)).size;
    return renderRow([renderType(event.type), createElement("small", {}, formatTotal(sourceCount, "source"))], event);
  });
  const circumstances = [
    incident.time && renderRow(createElement("b", { dir: "ltr" }, formatTime(incident)), incident.time),
    incident.location && renderRow(createElement("b", {}, formatLocation(incident.location)), incident.location),
  ];
  const map = incident.location?.latitude != null && new IncidentMap();
  if (map) map.setIncidents([incident]);
  const mainColumn = [
    renderSection(
      "Counts",
      getCounts(incident).map(([name, count]) => renderCount(name, count, incident)),
    ),
    renderSection("What happened", events),
    renderSection("Who was involved", participants),
    renderSection("When and where", circumstances),
  ];
  const sideColumn = [
    renderSection(
      "Photos",
      incident.images.map((image) => renderImage(image, incident)),
    ),
    map && map.element,
    renderSection(
      "Sources",
      renderPaginated("ol.sources", incident.articles.toReversed(), PAGE_SIZE, (article) =>
        renderSource(article, incident),
      ),
    ),
  ];
  const header = createElement(
    "header.title",
    {},
    renderMetadata(incident),
    createElement("h2", { dir: "auto" }, incident.title),
  );
  return [
    header,
    createElement("div.split.detail", {}, createElement("div", {}, mainColumn), createElement("aside", {}, sideColumn)),
  ];
}

function renderEntityPage(entity) {
  const renderRow = ([incident, participants]) =>
    renderIncidentRow(
      incident,
      participants.map((participant) =>
        renderLabelledRow(renderRole(participant), renderEvidenceList(participant.evidence, incident)),
      ),
    );
  const map = new IncidentMap(() => map.zoomBy(2));
  map.setIncidents([...entity.participations.keys()]);
  const incidentCount = entity.participations.size;
  const metadata = [ENTITY_TYPE_NAMES[entity.type], `${formatTotal(incidentCount, "incident")} on this page`];
  const header = createElement(
    "header.title",
    {},
    createElement(
      "p.metadata",
      {},
      metadata.map((text) => createElement("span", { dir: "ltr" }, text)),
    ),
    createElement("h2", { dir: "auto" }, entity.name),
    createElement("small", {}, "Mentions are matched by name, so two people who share one can appear as one."),
  );
  const list = renderPaginated("ol.incidents", [...entity.participations], PAGE_SIZE, renderRow);
  return [
    header,
    createElement(
      "div.split.detail",
      {},
      createElement("div", {}, list),
      createElement("aside", {}, map.points.length > 0 && map.element),
    ),
  ];
}

// A role is left out here, where there is no space for its sentence.
function renderEntityIndex(entities) {
  const renderRow = ({ id, name, type, participations }) => {
    const notes = [ENTITY_TYPE_NAMES[type], formatTotal(participations.size, "incident")];
    return createElement(
      "li",
      {},
      renderName({ name, entity: id }),
      createElement("small", { dir: "ltr" }, notes.join(" · ")),
    );
  };
  if (!entities.length) return createElement("p.placeholder", {}, "No person or organisation is named.");
  return renderPaginated("ol.entities", entities, 4 * PAGE_SIZE, renderRow);
}
