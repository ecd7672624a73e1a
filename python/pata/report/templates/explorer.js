// Predicts the configuration that the controls show. report/_explorer.py makes the data.
"use strict";
const data = JSON.parse(document.getElementById("explorer-data").textContent);
const WIDTH = 460, HEIGHT = 280, LEFT = 64, RIGHT = 14, TOP = 26, BOTTOM = 42, Z_95 = 1.96;

// Users' words go in as text nodes only.
function add(parent, tag, attributes = {}, text = null) {
  const node = parent instanceof SVGElement || tag === "svg"
    ? document.createElementNS("http://www.w3.org/2000/svg", tag) : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  if (text !== null) node.textContent = text;
  return parent.appendChild(node);
}

const distance = (a, b) => Math.hypot(...a.map((value, i) => value - b[i]));
const brief = (value) => String(Number(value.toPrecision(4)));

function ticks(low, high) {
  const rough = (high - low) / 5, power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 5, 10].find((factor) => factor * power >= rough), found = [];
  for (let n = Math.ceil(low / step); n * step <= high && found.length < 12; n++) found.push(n * step);
  return found;
}

function scoresAt(features) {
  const scores = data.weights[0].map(() => 0);
  data.nodes.forEach((node, i) => {
    const gap = distance(node, features) / data.reach, nearness = (1 + gap) * Math.exp(-gap);
    data.weights[i].forEach((weight, k) => { scores[k] += nearness * weight; });
  });
  return scores;
}

function bandOf(output, scores) {
  const [mean, sd] = output.centre.map((part, p) => part.map((value, i) =>
    scores.reduce((total, score, k) => total + score * output.modes[k][p][i], value)));
  const shown = (value) => Math.min(Math.max(output.log ? Math.exp(value) : value, output.low ?? -Infinity), output.high ?? Infinity);
  return [0, -Z_95, Z_95].map((z) => mean.map((value, i) => shown(value + z * Math.max(sd[i], 0))));
}

function drawCurve(svg, output, [mean, low, high], dots) {
  const along = data.axis.log ? Math.log10 : (value) => value, xs = data.axis.values;
  const first = along(xs[0]), last = along(xs.at(-1)), [bottom, top] = output.range;
  const x = (value) => LEFT + (WIDTH - LEFT - RIGHT) * (along(value) - first) / (last - first || 1);
  const y = (value) => HEIGHT - BOTTOM - (HEIGHT - TOP - BOTTOM)
    * (Math.min(Math.max(value, bottom), top) - bottom) / (top - bottom);
  const path = (values) => values.map((value, i) => `${x(xs[i])},${y(value)}`);
  for (const tick of ticks(bottom, top)) {
    add(svg, "line", { x1: LEFT, x2: WIDTH - RIGHT, y1: y(tick), y2: y(tick), class: "rule" });
    add(svg, "text", { x: LEFT - 6, y: y(tick) + 4, "text-anchor": "end" }, brief(tick));
  }
  for (const tick of last > first ? ticks(first, last) : [first]) {
    const value = data.axis.log ? Number((10 ** tick).toPrecision(2)) : tick;
    add(svg, "text", { x: x(value), y: HEIGHT - BOTTOM + 17, "text-anchor": "middle" }, brief(value));
  }
  add(svg, "text", { x: LEFT, y: 16, class: "name" }, output.name);
  add(svg, "text", { x: (LEFT + WIDTH) / 2, y: HEIGHT - 6, "text-anchor": "middle" }, data.axis.name);
  add(svg, "polygon", { points: [...path(low), ...path(high).reverse()].join(" "), class: "band" });
  add(svg, "polyline", { points: path(mean).join(" "), class: "mean" });
  for (const [at, value] of dots) add(svg, "circle", { cx: x(at), cy: y(value), r: 2.5, class: "dot" });
}

const controls = data.parameters.map((parameter) => {
  const label = add(document.getElementById("controls"), "label");
  add(label, "span", {}, parameter.name);
  const input = parameter.choice ? add(label, "select")
    : add(label, "input", { type: "range", min: 0, max: parameter.labels.length - 1 });
  if (parameter.choice) parameter.labels.forEach((text, value) => add(input, "option", { value }, text));
  input.value = parameter.start;
  input.addEventListener("input", update);
  return { parameter, input, shown: add(label, "output") };
});

function update() {
  const features = controls.flatMap(({ parameter, input }) => parameter.features[input.value]);
  for (const { parameter, input, shown } of controls) {
    shown.textContent = parameter.choice ? "" : parameter.labels[input.value];
  }
  const gaps = data.tasks.map((task) => distance(task.features, features));
  const nearest = data.tasks[gaps.indexOf(Math.min(...gaps))];
  const panels = document.getElementById("curves"), scores = scoresAt(features);
  panels.replaceChildren();
  data.outputs.forEach((output, e) => {
    const band = bandOf(output, scores);
    const dots = (nearest?.x ?? []).map((at, i) => [at, nearest.y[e][i]]).filter((dot) => dot[1] !== null);
    if (data.axis.name) {
      const svg = add(panels, "svg", { viewBox: `0 0 ${WIDTH} ${HEIGHT}`, role: "img", "aria-label": output.name });
      drawCurve(svg, output, band, dots);
    } else {
      const [mean, low, high] = band.map(([value]) => brief(value));
      add(panels, "p", { class: "result" }, `${output.name}: ${mean} (95% interval: ${low} to ${high})`);
    }
  });
  document.getElementById("nearest").textContent =
    nearest && data.axis.name ? `The dots are the nearest task that was measured: ${nearest.name}.` : "";
}

update();
