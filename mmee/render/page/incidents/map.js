// A Web Mercator map on a canvas, with clustered markers. World coordinates are degrees of longitude, with y downwards.

const MAX_LATITUDE = 82;
const MAX_SCALE = 400; // pixels for one degree, beyond which the outlines are too coarse
const MIN_FITTED_SPAN = 8; // degrees
const FIT_PADDING = 110; // pixels
const CLUSTER_DISTANCE = 38; // pixels
const MIN_LABELLED_SIZE = 70; // pixels
let countryShapes;

function projectPoint(longitude, latitude) {
  const radians = (Math.max(-MAX_LATITUDE, Math.min(MAX_LATITUDE, latitude)) * Math.PI) / 180;
  return [longitude, (-Math.asinh(Math.tan(radians)) * 180) / Math.PI];
}

// Returns the equivalent of the longitude `x` that is closest to `reference`.
const wrapLongitude = (x, reference) => x - 360 * Math.round((x - reference) / 360);

function computeBounds(points) {
  const bounds = { left: Infinity, top: Infinity, right: -Infinity, bottom: -Infinity };
  for (const [x, y] of points) {
    bounds.left = Math.min(bounds.left, x);
    bounds.right = Math.max(bounds.right, x);
    bounds.top = Math.min(bounds.top, y);
    bounds.bottom = Math.max(bounds.bottom, y);
  }
  return { ...bounds, width: bounds.right - bounds.left, height: bounds.bottom - bounds.top };
}

// Returns a shape for each polygon of the TopoJSON `topology`. Each country's largest has its `name`.
function decodeCountries({ arcs, objects, transform: { scale, translate } }) {
  const decodedArcs = arcs.map((deltas) => {
    let x = 0;
    let y = 0;
    return deltas.map(([dx, dy]) =>
      projectPoint((x += dx) * scale[0] + translate[0], (y += dy) * scale[1] + translate[1]),
    );
  });
  function decodePolygon(rings) {
    const path = new Path2D();
    const [outline] = rings.map((indices) => {
      const points = indices.flatMap((index) => (index < 0 ? decodedArcs[~index].toReversed() : decodedArcs[index]));
      let previousX = points[0][0]; // a ring may cross the antimeridian
      const unwrapped = points.map(([x, y]) => [(previousX = wrapLongitude(x, previousX)), y]);
      path.moveTo(...unwrapped[0]);
      for (const point of unwrapped) path.lineTo(...point);
      return unwrapped;
    });
    return { path, ...computeBounds(outline) };
  }
  const countries = objects.countries.geometries.filter(({ properties }) => properties.name !== "Antarctica");
  return countries.flatMap(({ type, arcs: polygons, properties }) => {
    const shapes = (type === "Polygon" ? [polygons] : polygons).map(decodePolygon);
    shapes.sort((first, second) => second.width * second.height - first.width * first.height);
    shapes[0].name = properties.name;
    return shapes;
  });
}

class IncidentMap {
  // `selectCluster` is called with the incidents of a marker that stands for several.
  constructor(selectCluster) {
    this.selectCluster = selectCluster;
    this.points = [];
    this.view = null; // {x, y, scale}, or null to fit all points
    this.canvas = createElement("canvas", { role: "img", "aria-label": "Map" });
    this.markers = createElement("div.markers");
    const createButton = (label, text, click) =>
      createElement("button", { title: label, "aria-label": label, click }, text);
    const controls = [
      createButton("Zoom in", "+", () => this.zoomBy(2)),
      createButton("Zoom out", "\u2212", () => this.zoomBy(0.5)),
      createButton("Fit all incidents", "\u21ba", () => this.setView(null)),
    ];
    const credit = createElement("small", {}, "Outlines: Natural Earth");
    this.element = createElement(
      "div.map",
      { dir: "ltr" },
      this.canvas,
      this.markers,
      createElement("div.controls", {}, controls),
      credit,
    );
    this.canvas.addEventListener("pointerdown", (event) => this.startDrag(event));
    this.canvas.addEventListener("dblclick", (event) => this.zoomBy(2, event));
    this.canvas.addEventListener("wheel", (event) => {
      if (!event.ctrlKey) return; // the page scrolls; a pinch on a touchpad also sets ctrlKey
      event.preventDefault();
      this.zoomBy(2 ** (-event.deltaY / 200), event);
    });
    new ResizeObserver(() => this.drawMap()).observe(this.canvas);
  }

  setIncidents(incidents) {
    const located = incidents.filter(({ location }) => location?.latitude != null);
    this.points = located.map((incident) => [
      ...projectPoint(incident.location.longitude, incident.location.latitude),
      incident,
    ]);
    this.setView(null);
  }

  setView(view) {
    this.view = view;
    cancelAnimationFrame(this.frameId);
    this.frameId = requestAnimationFrame(() => this.drawMap());
  }

  getView() {
    const { clientWidth, clientHeight } = this.canvas;
    const points = this.points.length ? this.points : [projectPoint(-160, 65), projectPoint(160, -45)];
    const { left, top, width, height } = computeBounds(points);
    const fitSpan = (pixels, span) => (pixels - FIT_PADDING) / Math.max(span, MIN_FITTED_SPAN);
    const scale = Math.min(fitSpan(clientWidth, width), fitSpan(clientHeight, height));
    return this.view ?? { x: left + width / 2, y: top + height / 2, scale: Math.max(scale, clientWidth / 360) };
  }

  // The position of the pointer `event`, or else the centre, stays fixed.
  zoomBy(factor, event) {
    const { clientWidth, clientHeight } = this.canvas;
    const view = this.getView();
    const scale = Math.max(clientWidth / 360, Math.min(MAX_SCALE, view.scale * factor));
    const shift = event ? 1 / view.scale - 1 / scale : 0;
    const x = view.x + shift * ((event?.offsetX ?? 0) - clientWidth / 2);
    this.setView({ x, y: view.y + shift * ((event?.offsetY ?? 0) - clientHeight / 2), scale });
  }

  startDrag(startEvent) {
    const { x, y, scale } = this.getView();
    this.canvas.setPointerCapture(startEvent.pointerId);
    this.canvas.onlostpointercapture = () => (this.canvas.onpointermove = null);
    this.canvas.onpointermove = ({ clientX, clientY }) => {
      const newY = Math.max(-150, Math.min(150, y - (clientY - startEvent.clientY) / scale));
      this.setView({ x: wrapLongitude(x - (clientX - startEvent.clientX) / scale, 0), y: newY, scale });
    };
  }

  drawMap() {
    const { clientWidth, clientHeight } = this.canvas;
    if (!clientWidth) return;
    const view = this.getView();
    const toPixels = (x, y) => [
      clientWidth / 2 + (wrapLongitude(x, view.x) - view.x) * view.scale,
      clientHeight / 2 + (y - view.y) * view.scale,
    ];
    const clusters = this.clusterPoints(toPixels);
    this.drawCountries(view, toPixels, clusters);
    this.markers.replaceChildren(...clusters.map((cluster) => this.renderMarker(cluster)));
  }

  drawCountries({ x, y, scale }, toPixels, clusters) {
    const { clientWidth, clientHeight } = this.canvas;
    this.canvas.width = clientWidth * devicePixelRatio;
    this.canvas.height = clientHeight * devicePixelRatio;
    countryShapes ??= decodeCountries(JSON.parse(document.getElementById("countries").textContent));
    const context = this.canvas.getContext("2d");
    Object.assign(context, { fillStyle: "#fbfaf6", strokeStyle: "#b9c0cb", lineWidth: 0.8 / scale, lineJoin: "round" });
    for (const offset of [-360, 0, 360]) {
      context.setTransform(
        new DOMMatrix()
          .scale(devicePixelRatio)
          .translate(clientWidth / 2, clientHeight / 2)
          .scale(scale)
          .translate(offset - x, -y),
      );
      for (const shape of countryShapes) {
        const isVisibleX =
          Math.abs(shape.left + shape.width / 2 + offset - x) < (shape.width + clientWidth / scale) / 2;
        const isVisibleY = Math.abs(shape.top + shape.height / 2 - y) < (shape.height + clientHeight / scale) / 2;
        if (!isVisibleX || !isVisibleY) continue;
        context.fill(shape.path, "evenodd");
        context.stroke(shape.path);
      }
    }
    context.setTransform(new DOMMatrix().scale(devicePixelRatio));
    Object.assign(context, { fillStyle: "#7d8594", font: "11px Helvetica, Arial, sans-serif", textAlign: "center" });
    for (const { name, path, left, top, width, height } of countryShapes) {
      if (!name || width * scale < MIN_LABELLED_SIZE) continue;
      const center = [left + width / 2, top + height / 2];
      const [labelX, labelY] = toPixels(...center);
      const isCovered = clusters.some(
        (cluster) => Math.abs(cluster.x - labelX) < 60 && Math.abs(cluster.y + 8 - labelY) < 30,
      );
      const isInside = context.isPointInPath(path, ...center.map((value) => value * devicePixelRatio));
      if (isInside && !isCovered) context.fillText(name, labelX, labelY);
    }
  }

  // The canvas has space for a bounded number of clusters, so the cost is linear in the points.
  clusterPoints(toPixels) {
    const clusters = [];
    for (const [worldX, worldY, incident] of this.points) {
      const [x, y] = toPixels(worldX, worldY);
      if (x < 0 || y < 0 || x > this.canvas.clientWidth || y > this.canvas.clientHeight) continue;
      const cluster = clusters.find((other) => (other.x - x) ** 2 + (other.y - y) ** 2 < CLUSTER_DISTANCE ** 2);
      if (cluster) cluster.incidents.push(incident);
      else clusters.push({ x, y, incidents: [incident] });
    }
    for (const cluster of clusters) {
      const isIsolated = (other) =>
        other === cluster || Math.abs(other.x - cluster.x) > 70 || Math.abs(other.y - cluster.y) > 44;
      const names = new Set(cluster.incidents.map(({ location }) => location.name));
      cluster.label = names.size === 1 && clusters.every(isIsolated) && [...names][0];
    }
    return clusters;
  }

  renderMarker({ x, y, incidents, label }) {
    const style = `left:${x}px;top:${y}px;--hue:${typeHues.get(incidents[0].type)}`;
    const caption = label && isolateText(label);
    if (incidents.length === 1) {
      const [{ id, title }] = incidents;
      return createElement("a.marker", { href: `#incident/${id}`, style, title, "aria-label": title }, caption);
    }
    const attributes = {
      style,
      title: `${formatNumber(incidents.length)} incidents`,
      click: () => this.selectCluster(incidents),
    };
    return createElement("button.marker.cluster", attributes, String(incidents.length), caption);
  }
}
