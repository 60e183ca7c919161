// A histogram of incidents over time. Selecting a bar filters the page, and the bins then become finer.

const MAX_BIN_COUNT = 45;
const MIN_DAY_COUNT = 7;
const MONDAY_OFFSET_DAYS = 3; // day 0, 1 January 1970, was a Thursday
const createDateFormat = (options) => new Intl.DateTimeFormat("en-GB", { timeZone: "UTC", ...options });

// A unit maps a timestamp to the index of its bin, and an index to the bin's first timestamp.
function createDayUnit(name, dayCount) {
  return {
    name,
    getIndex: (timestamp) => Math.floor((timestamp / DAY_MS + MONDAY_OFFSET_DAYS) / dayCount),
    getStart: (index) => (index * dayCount - MONDAY_OFFSET_DAYS) * DAY_MS,
    tickFormat: createDateFormat({ day: "numeric", month: "short" }),
  };
}

function createMonthUnit(name, monthCount) {
  return {
    name,
    getIndex: (timestamp) =>
      Math.floor((new Date(timestamp).getUTCFullYear() * 12 + new Date(timestamp).getUTCMonth()) / monthCount),
    getStart: (index) => new Date(0).setUTCFullYear(0, index * monthCount, 1),
    tickFormat: createDateFormat({ year: "numeric", month: monthCount === 1 ? "short" : undefined }),
  };
}

const TIME_UNITS = [
  createDayUnit("day", 1),
  createDayUnit("week", 7),
  createMonthUnit("month", 1),
  createMonthUnit("year", 12),
  createMonthUnit("decade", 120),
  createMonthUnit("century", 1200),
];

// `incidents` are ordered newest first. `selectPeriod` is called with the label and the incidents of a bar.
function renderTimeline(incidents, selectPeriod) {
  const dated = incidents.filter(({ timestamp }) => timestamp !== null);
  if (!dated.length) return createElement("p.placeholder", {}, "No incident has a date.");
  const padding = Math.max(
    0,
    Math.ceil((MIN_DAY_COUNT - 1 - (dated[0].timestamp - dated.at(-1).timestamp) / DAY_MS) / 2),
  );
  const first = dated.at(-1).timestamp - padding * DAY_MS;
  const last = dated[0].timestamp + padding * DAY_MS;
  const countBins = ({ getIndex }) => getIndex(last) - getIndex(first) + 1;
  const unit = TIME_UNITS.find((candidate) => countBins(candidate) <= MAX_BIN_COUNT) ?? TIME_UNITS.at(-1);
  const bins = Map.groupBy(dated, ({ timestamp }) => unit.getIndex(timestamp));
  const maxCount = Math.max(...Array.from(bins.values(), (bin) => bin.length));
  const tickInterval = Math.ceil(countBins(unit) / 5);

  function renderBar(offset) {
    const index = unit.getIndex(first) + offset;
    const bin = bins.get(index) ?? [];
    const period = DATE_FORMAT.formatRange(unit.getStart(index), unit.getStart(index + 1) - DAY_MS);
    const label = `${period}: ${formatTotal(bin.length, "incident")}`;
    const attributes = {
      title: label,
      "aria-label": label,
      style: `--fraction:${bin.length / maxCount}`,
      click: () => selectPeriod(period, bin),
    };
    const count =
      (bin.length === maxCount || countBins(unit) <= 16) && createElement("b", {}, formatNumber(bin.length));
    const hasTick = offset % tickInterval === Math.floor(tickInterval / 2);
    const tick = hasTick && createElement("small", {}, unit.tickFormat.format(unit.getStart(index)));
    return createElement(
      "div",
      {},
      bin.length > 0 && createElement("button", attributes, createElement("i", {}, count)),
      tick,
    );
  }

  const range = DATE_FORMAT.formatRange(dated.at(-1).timestamp, dated[0].timestamp);
  const bars = Array.from({ length: countBins(unit) }, (_, offset) => renderBar(offset));
  const heading = createElement("h2", {}, `Incidents by ${unit.name} `, createElement("small", { dir: "ltr" }, range));
  return [heading, createElement("div.bars", { dir: "ltr" }, bars)];
}
