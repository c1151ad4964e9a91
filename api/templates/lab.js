const root = document.currentScript.parentElement, find = (selector) => root.querySelector(selector);
const percent = (share) => (100 * share).toFixed(1);

function showWins(cell) {
  find("#repetitions").textContent = cell.repetitions.toLocaleString("en");
  for (const rule of ["wins", "fair_wins"]) {
    for (const [name, { value, lower, upper }] of Object.entries(cell[rule])) {
      const [share, interval, bar] = find(`[data-feature=${name}] .${rule}`).children;
      share.textContent = `${percent(value)}%`;
      interval.textContent = `(${percent(lower)}–${percent(upper)})`;
      bar.style.width = `${100 * value}%`;
    }
  }
}

function showStump(stump, setting) {
  find("#stump").hidden = !stump;
  if (!stump) {
    find("#rule").textContent = "No cut gained anything in any sample.";
    return;
  }
  const isUniform = stump.feature === "many_cut_noise";
  const cut = isUniform ? ((stump.last_left_level + 1) / (setting.cuts + 1)).toPrecision(3) : stump.last_left_level;
  const gains = Object.entries(stump.gains).sort((one, other) => other[1] - one[1]);
  find("#rule").textContent = `This one splits on ${labels[stump.feature]} ≤ ${cut}. The best gains were: `
    + `${gains.map(([name, gain]) => `${labels[name]} ${gain.toFixed(4)}`).join(", ")}.`;
  for (const part of ["training", "holdout"]) {
    const texts = [
      ...stump[part].map((side) => side.join(", ")),
      stump.scores[`${part}_gain`].toFixed(4),
      `${percent(stump.scores[`${part}_accuracy`])}%`,
    ];
    find(`[data-part=${part}]`).querySelectorAll("td").forEach((cell, k) => { cell.textContent = texts[k]; });
  }
}

function showCurve(gains, chosen) {
  const svg = find("#curve"), cuts = grid.null_cuts, top = Math.max(...gains) || 1;
  const x = (count) => 20 + 315 * Math.log(count) / Math.log(cuts.at(-1)), y = (gain) => 185 - 158 * gain / top;
  const add = (tag, attributes, text = "") => {
    const element = svg.appendChild(document.createElementNS(svg.namespaceURI, tag));
    Object.entries(attributes).forEach(([name, value]) => element.setAttribute(name, value));
    element.textContent = text;
    return element;
  };
  // The chart is as narrow as a phone, so a label takes the first of its places that is free, if any is.
  const taken = [];
  const label = (text, ...places) => places.some(([left, height, anchor]) => {
    const element = add("text", { x: left, y: height, "text-anchor": anchor }, text), box = element.getBBox();
    const meets = (other) => box.x < other.x + other.width + 2 && other.x < box.x + box.width + 2
      && Math.abs(box.y - other.y) < box.height;
    const isFree = box.x >= 0 && box.x + box.width <= 360 && !taken.some(meets);
    if (isFree) taken.push(box);
    else element.remove();
    return isFree;
  });
  svg.replaceChildren();
  add("line", { x1: 5, x2: 355, y1: y(0), y2: y(0), stroke: "#59636e" });
  add("polyline", { points: cuts.map((count, k) => [x(count), y(gains[k])]).join(" "), fill: "none", stroke: "#c8603a" });
  for (const count of new Set([chosen, ...cuts])) {
    const gain = gains[cuts.indexOf(count)], left = x(count), height = y(gain);
    add("circle", { cx: left, cy: height, r: count === chosen ? 6 : 3, fill: "#c8603a" });
    if (label(count, [left, 202, "middle"])) {
      const above = [left + 4, height - 9, "end"], below = [left + 2, height + 17, "start"];
      label(gain.toPrecision(3), below, above, [left, height - 10, "middle"]);
    }
  }
  label("number of cuts", [180, 224, "middle"]);
}

function show() {
  const setting = {};
  let place = 0;
  for (const name of grid.order) {
    const slider = find(`#${name}`);
    setting[name] = grid.stops[name][slider.value];
    place = place * grid.stops[name].length + Number(slider.value);
    find(`output[for=${name}]`).textContent = setting[name];
    slider.setAttribute("aria-valuetext", setting[name]);
  }
  showWins(grid.cells[place]);
  showStump(grid.cells[place].stump, setting);
  showCurve(grid.null_gains[find("#samples").value], setting.cuts);
}

find("form").addEventListener("input", show);
show();
