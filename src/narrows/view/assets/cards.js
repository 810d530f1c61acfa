// Example series drawn in place: typical points of what is in view, each with a card in a gap nearby.

/** About `count` of `rows` that stand for the rest: in each k-means cluster, the middle one of the commonest colour. */
function typicalPoints(rows, count) {
  const sample = rows.filter((_, k) => k % Math.ceil(rows.length / 1500) === 0);
  const points = sample.map(screenOf);
  const distances = (point, centres) => centres.map(([x, y]) => Math.hypot(x - point[0], y - point[1]));
  let centres = points.slice(0, 1);
  while (centres.length < Math.min(count, points.length)) {
    const gaps = points.map((point) => Math.min(...distances(point, centres)));
    centres.push(points[gaps.indexOf(Math.max(...gaps))]);
  }
  const centreOf = (group) => [0, 1].map((axis) => mean(group.map((i) => screenOf(i)[axis])));
  let groups;
  for (let round = 0; round < 5; round++) {
    groups = groupBy(sample, (i) => {
      const gaps = distances(screenOf(i), centres);
      return gaps.indexOf(Math.min(...gaps));
    });
    centres = groups.map(centreOf);
  }
  return groups.map((group) => {
    const [commonest] = groupBy(group, (i) => (state.coloring.ordered ? 0 : state.coloring.codes[i]));
    return nearest(commonest, centreOf(commonest));
  });
}

function intersect(first, second) {
  const side = ([a, b], [x, y]) => (b[0] - a[0]) * (y - a[1]) > (b[1] - a[1]) * (x - a[0]);
  const parts = (segment, [a, b]) => side(segment, a) !== side(segment, b);
  return parts(first, second) && parts(second, first);
}

/** Put cards where they cover neither a point nor each other. */
function layOutCards(visible) {
  const CELL = 8;
  const [width, height] = camera.width < 600 ? [84, 42] : [136, 60];
  const columns = Math.ceil(camera.width / CELL) + 1;
  const taken = new Uint8Array(columns * (Math.ceil(camera.height / CELL) + 1));
  const cell = (x, y) => Math.floor(y / CELL) * columns + Math.floor(x / CELL);
  const everyCell = (x, y, w, h, test) =>
    range(Math.ceil(h / CELL) + 2).every((r) =>
      range(Math.ceil(w / CELL) + 2).every((c) => test(cell(x + c * CELL - 4, y + r * CELL - 4))),
    );
  for (const i of visible) taken[cell(...screenOf(i))] = 1;
  for (const { offsetLeft, offsetTop, offsetWidth, offsetHeight } of [$("tools"), $("caption")]) {
    everyCell(offsetLeft, offsetTop, offsetWidth, offsetHeight, (k) => (taken[k] = 1));
  }
  const isFree = ([x, y]) =>
    camera.sees([x - 6, y - 6]) &&
    camera.sees([x + width + 6, y + height + 6]) &&
    everyCell(x, y, width, height, (k) => !taken[k]);
  const count = clamp(Math.round((camera.width * camera.height) / (6.5 * width * height)), 3, 12);
  const cards = [];
  // Nor may a card's line cross another, or pass under a card that would seem to be its end.
  const hides = (card, [x, y], [toX, toY]) =>
    range(21).some(
      (k) =>
        Math.abs(x + ((toX - x) * k) / 20 - card[0]) < width / 2 + 4 &&
        Math.abs(y + ((toY - y) * k) / 20 - card[1]) < height / 2 + 4,
    );
  const middle = ([x, y]) => [x + width / 2, y + height / 2];
  const crosses = (point, centre) =>
    cards.some(
      (card) =>
        hides(card.centre, point, centre) ||
        hides(centre, card.point, card.centre) ||
        intersect([point, centre], [card.point, card.centre]),
    );
  const given = visible.filter((i) => i < index.given);
  for (const i of typicalPoints(given, count)) {
    const [x, y] = screenOf(i);
    const spiral = range(500).map((k) => {
      const reach = height * (1 + 0.12 * Math.sqrt(k));
      return [x - width / 2 + 1.4 * reach * Math.cos(2.4 * k), y - height / 2 + reach * Math.sin(2.4 * k)];
    });
    const corner = spiral.find((at) => isFree(at) && !crosses([x, y], middle(at)));
    if (!corner) continue;
    everyCell(...corner, width, height, (k) => (taken[k] = 1));
    cards.push({ i, point: [x, y], centre: middle(corner), corner, width, height });
  }
  return cards;
}

function drawCards(visible) {
  const cards = layOutCards(visible);
  const leaders = picture("leaders", ({ ctx }) => {
    for (const { point, centre } of cards) {
      polyline(ctx, [point, centre], "#8891a0", 0.8);
      ring(ctx, ...point, 6, INK, 1);
    }
  });
  const tiles = cards.map(({ i, corner: [x, y], width, height }) => {
    const card = tile(i, state.coloring.ordered ? nameOf(i) : entryOf(i).label, "");
    card.classList.toggle("classes", !state.coloring.ordered);
    card.style.cssText = `left: ${x}px; top: ${y}px; width: ${width}px; height: ${height}px`;
    return card;
  });
  $("cards").replaceChildren(leaders, ...tiles);
}
