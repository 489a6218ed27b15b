// One panel, drawn by BokehJS. Users' text goes only to `textContent` and to plain text glyphs.

const colour = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);
const LINE_COLOURS = ["line", "second-line", "third-line"].map(colour);
const SHADES = Object.fromEntries(["flag", "artefact", "reject", "accept", "remove"].map((name) => [name, colour(name)]));
const MARKS = Object.fromEntries([
  ["beat", "circle", 7], ["ectopic", "diamond", 11], ["unusable", "circle", 6], ["added", "plus", 13],
  ["removed", "x", 13], ["response", "inverted_triangle", 9], ["onset", "triangle", 7],
].map(([type, marker, size]) => [type, { marker, size, fill_color: colour(type) }]));
const LEFT_BORDER = 72, RIGHT_BORDER = 16;
// More dots than this are slow to draw, and their line shows as much.
const MOST_INTERVALS = 6000;
// In ms. A longer interval is a gap, and would squeeze the others.
const LONGEST_INTERVAL = 2500;

class Panel {
  constructor(parent, handlers) {
    this.element = parent.appendChild(element("div", "", "panel"));
    this.title = this.element.appendChild(element("h3"));
    this.title.title = "Click to enlarge this panel, and again to shrink it";
    this.title.onclick = () => this.element.classList.toggle("large");
    const zoom = new Bokeh.WheelZoomTool({ dimensions: "width", speed: 1 / 300, zoom_on_axis: false });
    const figure = this.figure = Bokeh.Plotting.figure({
      x_range: new Bokeh.Range1d(), y_range: new Bokeh.Range1d(), sizing_mode: "stretch_both",
      tools: [zoom], active_scroll: zoom, toolbar_location: null, outline_line_color: "#d5dbe0",
      min_border_left: LEFT_BORDER, min_border_right: RIGHT_BORDER, min_border_top: 3, min_border_bottom: 3,
    });
    for (const axis of [...figure.below, ...figure.left]) {
      axis.setv({ axis_line_color: null, minor_tick_line_color: null, major_tick_line_color: "#aab3ba" });
    }
    figure.below[0].formatter.use_scientific = false;
    figure.below[0].ticker.desired_num_ticks = 10;
    figure.left[0].ticker.desired_num_ticks = 3;
    for (const grid of figure.center) grid.grid_line_color = "#eef1f3";

    // Each layer is a function that draws a list of objects with these fields.
    const layer = (Glyph, fields, style) => {
      const columns = (items) => Object.fromEntries(fields.map((field) => [field, items.map((item) => item[field])]));
      const source = new Bokeh.ColumnDataSource({ data: columns([]) });
      figure.add_glyph(new Glyph({ ...Object.fromEntries(fields.map((field) => [field, { field }])), ...style }), source);
      return (items) => { source.data = columns(items); };
    };
    this.shades = layer(Bokeh.VStrip, ["x0", "x1", "fill_color", "line_color"], { fill_alpha: 0.22, line_alpha: 0.3 });
    this.events = layer(Bokeh.VSpan, ["x", "line_alpha"], { line_color: colour("event"), line_dash: [4, 3] });
    this.lines = layer(Bokeh.MultiLine, ["xs", "ys", "line_color"], { line_width: 1.2, line_join: "bevel" });
    this.marks = layer(Bokeh.Scatter, ["x", "y", "marker", "size", "fill_color", "line_color"], { line_width: 2.5 });
    this.labels = layer(Bokeh.Text, ["x", "y", "text", "text_baseline", "text_color"], { text_font_size: "12px", x_offset: 4 });

    const range = figure.x_range;
    range.change.connect(() => this.isDrawing || handlers.range(range.start, range.end));
    const plot = this.element.appendChild(element("div", "", "plot"));
    this.ready = Bokeh.Plotting.show(figure, plot).then(({ frame }) => {
      // Bokeh's gestures lose a click or a drag if the button is first held for a moment.
      for (const name of ["pointerdown", "pointermove", "pointerup"]) {
        plot.addEventListener(name, (event) => {
          const time = frame.x_scale.invert(event.clientX - plot.getBoundingClientRect().left);
          handlers[name](this, time, event);
        }, { capture: true });
      }
    });
  }

  get pixels() { return Math.max(this.element.clientWidth - LEFT_BORDER - RIGHT_BORDER, 100); }

  // `content` has a title, signals, peaks, intervals and shades. It says if it is the first or last.
  draw(content, allEvents, { start, end }) {
    const secondsPerPixel = (end - start) / this.pixels;
    const inView = ({ time }) => start <= time && time <= end;
    const events = allEvents.filter(inView);
    const lines = content.signals.map((signal) => lineOf(signal, start, end, this.pixels));
    let marks = content.peaks.filter(inView).map((peak) => ({ ...peak, height: heightAt(content.signals[0], peak.time) }));
    for (const { onset } of marks.filter(({ type }) => type === "response")) {
      marks.push({ time: onset, type: "onset", height: heightAt(content.signals[0], onset) });
    }
    if (content.intervals) {
      const near = content.intervals.filter(({ time }) => start - 3 <= time && time <= end + 3);
      const isLoose = ({ time, height, type }, i) =>
        type === "unusable" || height > LONGEST_INTERVAL || time - near[i - 1]?.time > LONGEST_INTERVAL / 1000;
      const ys = near.map((interval, i) => (isLoose(interval, i) ? NaN : interval.height));
      lines.push({ xs: near.map(({ time }) => time), ys });
      marks = near.filter(({ height }) => height <= LONGEST_INTERVAL);
    }
    const [low, high] = paddedExtent([...lines.flatMap(({ ys }) => ys), ...marks.map(({ height }) => height)]);
    const isCrowded = marks.length > this.pixels / 6;
    const hasTooMany = marks.length > (content.intervals ? MOST_INTERVALS : this.pixels);
    if (hasTooMany) marks = marks.filter(({ row }) => row);
    const shades = content.shades.filter((shade) => shade.end >= start && shade.start <= end);

    const labels = [];
    for (const shade of content.intervals ? [] : shades) {
      const x = Math.max(shade.start, start);
      const hasRoom = (Math.min(shade.end, end) - x) / secondsPerPixel > 7 * shade.text?.length;
      if (hasRoom) labels.push({ x, y: low, text: shade.text, text_baseline: "bottom", text_color: colour("flag-text") });
    }
    let free = start; // Labels of events must not cover each other.
    for (const { time, label } of content.isFirst ? events : []) {
      if (time < free) continue;
      const text = label.slice(0, 30).replace(/\s/g, " ");
      labels.push({ x: time, y: high - 0.02 * (high - low), text, text_baseline: "top", text_color: colour("event") });
      free = time + (7 * text.length + 8) * secondsPerPixel;
    }

    this.title.textContent = content.title;
    if (hasTooMany) this.title.append(element("small", "zoom in to see the marks"));
    this.isDrawing = true;
    this.figure.x_range.setv({ start, end });
    this.isDrawing = false;
    this.figure.y_range.setv({ start: low, end: high });
    this.figure.below[0].visible = content.isLast;
    this.shades(shades.map(({ start, end, type }) => ({ x0: start, x1: end, fill_color: SHADES[type], line_color: SHADES[type] })));
    // Thousands of events, such as a beat's annotations, must not hide the signal.
    this.events(events.map(({ time }) => ({ x: time, line_alpha: Math.min(0.7, 40 / events.length) })));
    this.lines(lines.map((line, i) => ({ ...line, line_color: LINE_COLOURS[i % LINE_COLOURS.length] })));
    this.marks(marks.map(({ time, height, type, row }) => {
      const size = isCrowded && !row ? MARKS[type].size / 3 : MARKS[type].size;
      return { ...MARKS[type], x: time, y: height, size, line_color: type === "removed" ? MARKS.removed.fill_color : null };
    }));
    this.labels(labels);
  }
}

// Leaves room for the labels above and below.
function paddedExtent(heights) {
  const finite = heights.filter(Number.isFinite);
  if (!finite.length) return [0, 1];
  const low = finite.reduce((a, b) => Math.min(a, b));
  const high = finite.reduce((a, b) => Math.max(a, b));
  const margin = 0.15 * (high - low || Math.abs(high) || 1);
  return [low - margin, high + margin];
}

function element(tag, text = "", className = "") {
  return Object.assign(document.createElement(tag), { textContent: text, className });
}
