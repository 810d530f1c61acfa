// The map page: its state, and what each gesture does to it.

const colorings = index.colorings.map(({ entries, ...rest }) => ({
  ...rest,
  entries: entries.map(([label, color, marker]) => ({ label, color, marker })),
}));
const NOTHING = { pinned: null, neighbors: [], selected: null, node: null };
const state = {
  ...NOTHING,
  coloring: colorings[0],
  only: new Set(),
  roles: new Set(),
  hover: null,
  lasso: null,
  visible: [],
  panel: welcomePanel,
};
const passes = (filter, value) => !filter.size || filter.has(value);
const isShown = (i) => passes(state.only, state.coloring.codes[i]) && passes(state.roles, index.fresh[i]);
// A fixed shuffle, so that no class covers another just by coming later in the data.
const shuffled = [...placed];
for (let k = 1; k < shuffled.length; k++) {
  const other = (Math.imul(k, 0x9e3779b1) >>> 8) % (k + 1);
  [shuffled[k], shuffled[other]] = [shuffled[other], shuffled[k]];
}
shuffled.sort((a, b) => (a < index.given) - (b < index.given)); // Points with no series lie below.

let frame, settled;

function redraw() {
  cancelAnimationFrame(frame);
  clearTimeout(settled);
  $("cards").replaceChildren();
  document.body.ariaBusy = true;
  frame = requestAnimationFrame(() => {
    const area = surface($("points"));
    state.visible = between(shuffled, [0, 0], [camera.width, camera.height]).filter(isShown);
    drawPoints(area, state.visible, state.selected, state.coloring);
    if (isOn($("stretch"))) drawStretch(area);
    $("caption").hidden = !isOn($("stretch"));
    redrawMarks();
    settled = setTimeout(() => {
      if (isOn($("examples")) && !state.selected) drawCards(state.visible);
      document.body.ariaBusy = false;
    }, 120);
  });
}

function redrawMarks() {
  const { ctx } = surface($("marks"));
  $("cards").hidden = state.pinned !== null || state.node !== null || isOn($("lasso"));
  if (windows) {
    drawPath(ctx);
    timeline.canvas.redraw();
  }
  for (const i of state.neighbors) {
    polyline(ctx, [screenOf(state.pinned), screenOf(i)], `${INK}88`);
    ring(ctx, ...screenOf(i), 6.5, INK, 1.2);
  }
  for (const i of [state.pinned, state.hover].filter((i) => i !== null && !Number.isNaN(index.x[i]))) {
    drawMarker(ctx, { marker: "o", color: INK }, ...screenOf(i), 11);
    drawMarker(ctx, { marker: "o", color: "#fff" }, ...screenOf(i), 9);
    drawMarker(ctx, entryOf(i), ...screenOf(i), 5.5, mixed && index.fresh[i]);
  }
  if (state.node !== null) {
    const [x, y] = camera.toScreen(...nodePlace(state.node));
    for (const tilt of [-7, 7])
      polyline(
        ctx,
        [
          [x - 7, y - tilt],
          [x + 7, y + tilt],
        ],
        RED,
        3,
      );
  }
  if (state.lasso?.length) {
    polyline(ctx, [...state.lasso, state.lasso[0]], BLUE, 1.5, [5, 4]);
    Object.assign(ctx, { fillStyle: `${BLUE}14` }).fill("evenodd");
  }
}

async function hover(i, withTip = false) {
  if (i === state.hover) return;
  state.hover = i;
  $("marks").classList.toggle("pointing", i !== null);
  redrawMarks();
  const series = i !== null && withTip && (await record(i));
  if (i !== state.hover) return;
  if (!series) return void ($("tip").hidden = true);
  const notes = new Set([noteOf(i), noveltyOf(i), mixed && index.fresh[i] ? "new" : ""].filter(Boolean));
  showTip(screenOf(i), caption(nameOf(i), [...notes].join(" · ")), sparkline(series, inkOf(i)));
}

function drawPanel() {
  $("side").replaceChildren(...state.panel().flat().filter(Boolean));
}

/** Replace what is pinned or selected by `focus`, and the side panel by `panel`. */
function show(focus, panel) {
  const hadSelection = state.selected;
  Object.assign(state, NOTHING, focus, { panel });
  hover(null);
  drawPanel();
  $("side").scrollTop = 0;
  if ($("side").getBoundingClientRect().top < 0) scrollTo(0, 0); // On a phone it is the page that scrolls.
  if (hadSelection || state.selected) redraw();
  else redrawMarks();
}

async function pin(i) {
  const series = await record(i);
  if (windows && i < index.given) showRecording(windows.recording[i]);
  if (!Number.isNaN(index.x[i]) && !camera.sees(screenOf(i))) {
    Object.assign(camera, { x: index.x[i], y: index.y[i] });
    redraw();
  }
  show({ pinned: i, neighbors: series.neighbors ?? [] }, () => pinnedPanel(i, series));
}

function select(rows) {
  rows.sort((a, b) => a - b);
  if (rows.length) show({ selected: new Set(rows) }, () => selectionPanel(rows));
  else clear();
}

function clear() {
  $("search").value = "";
  show({}, welcomePanel);
}

function search() {
  const found = findIds($("search").value, everyone);
  if ($("search").value) show({ selected: new Set(found) }, () => searchPanel(found));
  else clear();
  return found;
}

/** Legend entries are filters: pressing some shows only those, and pressing none shows all. */
function drawLegend() {
  const chip = (filter, value, entry, hollow) => {
    const button = el(
      "button.chip",
      { ariaPressed: filter.has(value), title: `Show only ${entry.label}` },
      swatch(entry, hollow),
      el("span", entry.label),
    );
    return onToggle(button, () => {
      if (!filter.delete(value)) filter.add(value);
      drawPanel();
      redraw();
    });
  };
  const role = (label, fresh) => chip(state.roles, fresh, { label, color: INK, marker: "o" }, fresh);
  $("legend").replaceChildren(
    el("span.quiet", state.coloring.name),
    ...state.coloring.entries.map((entry, code) => chip(state.only, code, entry)),
    ...(mixed ? [el("span.roles", role("fitted", 0), role("new", 1))] : []),
  );
}

gestures($("marks"), {
  press: (event) => (state.lasso = event.shiftKey || isOn($("lasso")) ? [] : null),
  hover: (point) => hover(point && nearest(state.visible, point, 12), true),
  zoom: (point, factor) => (camera.zoom(point, factor), redraw()),
  tap(point, touch) {
    const [i, node] = [nearest(state.visible, point, touch ? 22 : 12), nodeNear(camera.toMap(point))];
    if (i !== null) pin(i);
    else show({ node }, () => placePanel(node));
  },
  drag(point, previous) {
    if (state.lasso) {
      state.lasso.push(...(state.lasso.length ? [point] : [previous, point]));
      redrawMarks();
    } else {
      camera.pan(point, previous);
      redraw();
    }
  },
  drop() {
    const polygon = state.lasso;
    state.lasso = null;
    if (!polygon?.length) return;
    $("lasso").ariaPressed = false;
    select(enclosed(state.visible, polygon));
  },
});
$("coloring").append(...colorings.map(({ name }) => new Option(name)));
$("coloring").addEventListener("change", () => {
  Object.assign(state, { coloring: colorings[$("coloring").selectedIndex], only: new Set() });
  drawLegend();
  drawPanel();
  redraw();
});
listen($("search"), {
  input: search,
  keydown: ({ key }) => key === "Enter" && search().slice(0, 1).forEach(pin),
});
listen($("reset"), { click: () => (camera.fit(), redraw()) });
for (const id of ["lasso", "examples", "stretch"]) onToggle($(id), redraw);
addEventListener("keydown", ({ key }) => key === "Escape" && clear());
if (windows) startTimeline();
drawLegend();
drawPanel();
new ResizeObserver(() => {
  const zoomed = camera.scale !== camera.whole;
  Object.assign(camera, { width: $("plot").clientWidth, height: $("plot").clientHeight });
  if (!zoomed) camera.fit();
  redraw();
}).observe($("plot"));
