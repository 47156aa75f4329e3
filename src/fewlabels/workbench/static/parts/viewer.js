// Deep zoom on OpenSeadragon: layers of tiles, a scale bar, and a lasso.

import { address, blob } from "../data/api.js";
import { decode } from "../data/pictures.js";
import { h, svg } from "./dom.js";

const BAR_PX = 140;
const LASSO_STEP_PX = 4;
const CLICK_PX = 8;

let library;

/** Load OpenSeadragon, which only this view needs. */
export function loadViewer() {
  library ??= new Promise((onload, fail) => {
    // Unless it finds this element, it adds an inline style, which the content security policy forbids.
    const marker = document.createElementNS(null, "style");
    marker.setAttribute("data-openseadragon-mobile-css", "");
    const onerror = () => ((library = null), fail(new Error("The slide viewer could not be loaded.")));
    document.head.append(
      marker,
      h("script", { src: "static/vendor/openseadragon/openseadragon.min.js", onload, onerror }),
    );
  });
  return library;
}

export class Viewer {
  /** Whether a click or a drag marks the slide. If not, or with Shift, a drag moves it. */
  marking = false;
  #layers = new Map();
  #lasso = [];
  #open = true;
  #pinched = false; // the finger that is lifted last must not draw

  /** `mark` is given one point or a polygon, in the slide's pixels. `fault` is given why a tile cannot be read. */
  constructor(parent, scene, { mark, fault }) {
    Object.assign(this, { scene, mark, fault });
    this.line = svg("polygon");
    this.bar = h(".scale");
    const element = h(".zoom");
    parent.replaceChildren(element, svg("svg.lasso", this.line), h(".crosshair"), this.bar);
    const gestures = { clickToZoom: false, dblClickToZoom: false, flickEnabled: false };
    this.osd = OpenSeadragon({
      element,
      drawer: "canvas",
      showNavigationControl: false,
      keyboardNavEnabled: false,
      tabIndex: -1,
      animationTime: 0.35,
      maxZoomPixelRatio: 8,
      minZoomImageRatio: 0.6,
      visibilityRatio: 0.3,
      imageLoaderLimit: 4,
      clickDistThreshold: CLICK_PX,
      clickTimeThreshold: 1000,
      preserveImageSizeOnResize: true,
      gestureSettingsMouse: gestures,
      gestureSettingsTouch: gestures,
      gestureSettingsPen: gestures,
    });
    this.osd.addHandler("viewport-change", () => this.#drawBar());
    this.osd.addHandler(
      "canvas-click",
      (event) => event.quick && this.#marks(event) && mark([this.#pixel(event.position)]),
    );
    this.osd.addHandler("canvas-drag", (event) => this.#drag(event));
    this.osd.addHandler("canvas-drag-end", () => this.#release());
    this.osd.addHandler("canvas-pinch", () => ((this.#pinched = true), this.#trace([])));
    this.osd.addHandler("canvas-press", () => (this.#pinched = false));
  }

  /** Put up a layer at a height in the stack, or with no route take it down. The old one stays until the new one has loaded. */
  layer(height, route, query, opacity = 1) {
    const old = this.#layers.get(height);
    const layer = { opacity, images: old?.images ?? [] };
    this.#layers.set(height, layer);
    const clear = (keep) => {
      layer.images.filter((image) => image !== keep).forEach((image) => this.osd.world.removeItem(image));
      layer.images = keep ? [keep] : [];
    };
    if (!route) return clear();
    return new Promise((resolve) => {
      const success = ({ item }) => {
        if (this.#layers.get(height) !== layer) return this.osd.world.removeItem(item);
        const reveal = () => {
          if (this.#layers.get(height) !== layer) return;
          clear(item);
          item.setOpacity(layer.opacity);
          item.setPreload(false);
        };
        layer.images.push(item);
        const stack = [...this.#layers].sort(([a], [b]) => a - b).flatMap(([, { images }]) => images);
        stack.forEach((image, index) => this.osd.world.setItemIndex(image, index));
        if (layer.images.length === 1) reveal();
        else item.addOnceHandler("fully-loaded-change", reveal);
        this.#drawBar();
        return resolve();
      };
      this.osd.addTiledImage({ tileSource: this.#source(route, query), opacity: 0, preload: true, success });
    });
  }

  fade(height, opacity) {
    const layer = this.#layers.get(height);
    layer.opacity = opacity;
    layer.images[0]?.setOpacity(opacity);
  }

  zoom(factor) {
    this.osd.viewport.zoomBy(factor).applyConstraints();
  }

  home() {
    this.osd.viewport.goHome();
  }

  /** Move by shares of the screen. */
  pan(right, down) {
    const { width, height } = this.osd.viewport.getBounds();
    this.osd.viewport.panBy(new OpenSeadragon.Point(right * width, down * height)).applyConstraints();
  }

  /** Go to an item, and frame it. */
  visit(x, y, size) {
    const around = (times) =>
      new OpenSeadragon.Rect(x - times * size, y - times * size, (2 * times + 1) * size, (2 * times + 1) * size).times(
        1 / this.scene.width,
      );
    this.osd.viewport.fitBoundsWithConstraints(around(3), true);
    this.osd.addOverlay(h(".frame"), around(0));
  }

  markCentre() {
    this.mark([this.#pixel(this.osd.viewport.getContainerSize().divide(2))]);
  }

  destroy() {
    this.#open = false;
    this.#layers.clear();
    this.osd.destroy();
  }

  #source(route, query) {
    const { file, width, height, tile_size: tileSize, max_level: maxLevel } = this.scene;
    const minLevel = Math.min(maxLevel, Math.log2(tileSize));
    const source = new OpenSeadragon.TileSource({
      width,
      height,
      tileSize,
      tileOverlap: 0,
      minLevel: Math.floor(minLevel),
      maxLevel,
    });
    return Object.assign(source, {
      getTileUrl: (level, col, row) => address(`api/${route}`, { file, level, col, row, ...query }),
      hasTransparency: () => route !== "scene/tile",
      downloadTileStart: (job) => {
        job.userData.asking = new AbortController();
        blob(job.src, job.userData.asking.signal)
          .then(decode)
          .then(
            (image) => this.#open && job.finish(image, null, "image"),
            (error) => {
              if (error.name === "AbortError" || !this.#open) return;
              if (error.status) this.fault(error);
              job.fail(error.message, null);
            },
          );
      },
      downloadTileAbort: (job) => job.userData.asking.abort(),
    });
  }

  #marks = (event) => this.marking && !event.shift && !this.#pinched;

  // In OpenSeadragon's own coordinates every layer is one unit wide.
  #pixel(position) {
    const { x, y } = this.osd.viewport.pointFromPixel(position, true).times(this.scene.width);
    return [Math.round(x * 10) / 10, Math.round(y * 10) / 10];
  }

  #drag(event) {
    if (!this.#marks(event)) return;
    event.preventDefaultAction = true;
    const points = this.#lasso.length ? this.#lasso : [event.position.minus(event.delta)];
    this.#trace(points.at(-1).distanceTo(event.position) < LASSO_STEP_PX ? points : [...points, event.position]);
  }

  #release() {
    const points = this.#lasso;
    this.#trace([]);
    if (!points.some((point) => point.distanceTo(points[0]) > CLICK_PX)) return;
    this.mark(region(points).map((point) => this.#pixel(point)));
  }

  #trace(points) {
    this.#lasso = points;
    this.line.setAttribute("points", (points.length ? region(points) : []).map(({ x, y }) => `${x},${y}`).join(" "));
  }

  #drawBar() {
    const { viewport } = this.osd;
    const perPx = ((this.scene.mpp ?? 1) * this.scene.width) / (viewport.getZoom(true) * viewport.getContainerSize().x);
    const power = 10 ** Math.floor(Math.log10(BAR_PX * perPx));
    const length = power * [5, 2, 1].find((step) => step * power <= BAR_PX * perPx);
    const [figure, unit] = !this.scene.mpp ? [length, "px"] : length >= 1000 ? [length / 1000, "mm"] : [length, "µm"];
    this.bar.textContent = `${figure.toLocaleString("en")} ${unit}`;
    this.bar.style.width = `${length / perPx}px`;
  }
}

/** A drag that is nearly straight encloses nothing, and means the box that it spans. */
function region(points) {
  const [from, to] = [points[0], points.at(-1)];
  const length = points.slice(1).reduce((sum, point, index) => sum + point.distanceTo(points[index]), 0);
  if (from.distanceTo(to) < 0.9 * length) return points;
  return [from, new OpenSeadragon.Point(to.x, from.y), to, new OpenSeadragon.Point(from.x, to.y)];
}
