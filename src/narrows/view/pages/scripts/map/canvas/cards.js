// Example series drawn in place: typical points of what is in view, each with a card in a gap nearby.

import { INK, liveCanvas, polyline, ring } from "../../common/canvas.js";
import { $ } from "../../common/dom.js";
import { clamp, extent, groupBy, mean, range } from "../../common/numbers.js";
import { index } from "../../common/store.js";
import { shortName, tile } from "../series/tiles.js";
import { entryOf, isAlert, state } from "../state.js";
import { camera, nearest, screenOf } from "./camera.js";

const SAMPLE = 1500;
const LEAST_CELL = 16;
const CELL_GROWTH = 1.1;

/** `rows` by square cells on screen, of the least size at which they fill no more than `count`. */
function groupByCell(rows, count) {
  const [[left], [upper]] = [0, 1].map((axis) => extent(rows.map((i) => screenOf(i)[axis])));
  for (let side = LEAST_CELL; ; side *= CELL_GROWTH) {
    const columns = Math.ceil(camera.width / side) + 1;
    const groups = groupBy(rows, (i) => {
      const [x, y] = screenOf(i);
      return Math.floor((y - upper) / side) * columns + Math.floor((x - left) / side);
    });
    if (groups.length <= count) return groups;
  }
}

/** Points that stand for `rows`: in each cell, the middle one of the commonest colour. */
function typicalPoints(rows, count) {
  const sample = rows.filter((_, k) => k % Math.ceil(rows.length / SAMPLE) === 0);
  const centreOf = (group) => [0, 1].map((axis) => mean(group.map((i) => screenOf(i)[axis])));
  const groups = groupByCell(sample, count);
  return groups.map((group) => {
    const [commonest] = groupBy(group, (i) => (state.coloring.ordered ? 0 : state.coloring.codes[i]));
    return nearest(commonest, centreOf(commonest));
  });
}

/** Which parts of the view are taken, on a coarse grid. Boxes are [x, y, width, height]. */
function occupancy(visible) {
  const CELL = 8;
  const columns = Math.ceil(camera.width / CELL) + 1;
  const taken = new Uint8Array(columns * (Math.ceil(camera.height / CELL) + 1));
  const cell = (x, y) => Math.floor(y / CELL) * columns + Math.floor(x / CELL);
  const steps = (from, length) => range(Math.ceil(length / CELL) + 2).map((k) => from + (k - 0.5) * CELL);
  const everyCell = ([x, y, width, height], test) =>
    steps(y, height).every((row) => steps(x, width).every((column) => test(cell(column, row))));
  const inView = ([x, y, width, height]) =>
    camera.sees([x - 6, y - 6]) && camera.sees([x + width + 6, y + height + 6]);
  for (const i of visible) taken[cell(...screenOf(i))] = 1;
  return {
    take: (bounds) => everyCell(bounds, (k) => (taken[k] = 1)),
    isFree: (bounds) => inView(bounds) && everyCell(bounds, (k) => !taken[k]),
  };
}

/** Whether two cards' lines cross, or one passes under the other card and would seem to end there. */
function linesClash(first, second) {
  const side = ({ point: a, centre: b }, [x, y]) => (b[0] - a[0]) * (y - a[1]) > (b[1] - a[1]) * (x - a[0]);
  const parts = (card, { point, centre }) => side(card, point) !== side(card, centre);
  const hides = ({ centre, bounds }, { point: from, centre: to }) => {
    const miss = (k, axis) => Math.abs(from[axis] + ((to[axis] - from[axis]) * k) / 20 - centre[axis]);
    return range(21).some((k) => [0, 1].every((axis) => miss(k, axis) < bounds[2 + axis] / 2 + 4));
  };
  return (parts(first, second) && parts(second, first)) || hides(first, second) || hides(second, first);
}

/** Give each typical point the first free place on a spiral around it, if there is one. */
function layOutCards(visible) {
  const [width, height] = camera.width < 600 ? [84, 42] : [136, 60];
  const count = clamp(Math.round((camera.width * camera.height) / (6.5 * width * height)), 3, 12);
  const [room, cards] = [occupancy(visible), []];
  const given = visible.filter((i) => i < index.seriesCount);
  const usual = given.filter((i) => !isAlert(i));
  for (const node of [$("tools"), $("caption"), ...$("tags").children]) {
    room.take([node.offsetLeft, node.offsetTop, node.offsetWidth, node.offsetHeight]);
  }
  for (const i of typicalPoints(usual.length ? usual : given, count)) {
    const point = screenOf(i);
    const spiral = range(500).map((k) => {
      const radius = height * (1 + 0.12 * Math.sqrt(k));
      const [x, y] = [point[0] + 1.4 * radius * Math.cos(2.4 * k), point[1] + radius * Math.sin(2.4 * k)];
      return { i, point, centre: [x, y], bounds: [x - width / 2, y - height / 2, width, height] };
    });
    const card = spiral.find(
      (card) => room.isFree(card.bounds) && !cards.some((other) => linesClash(card, other)),
    );
    if (!card) continue;
    room.take(card.bounds);
    cards.push(card);
  }
  return cards;
}

export function drawCards(visible) {
  const cards = layOutCards(visible);
  const leaders = liveCanvas("leaders", ({ ctx }) => {
    for (const { point, centre } of cards) {
      polyline(ctx, [point, centre], "#8891a0", 0.8);
      ring(ctx, ...point, 6, INK, 1);
    }
  });
  const tiles = cards.map(({ i, bounds: [x, y, width, height] }) => {
    const card = tile(i, state.coloring.ordered ? shortName(i) : entryOf(i).caption, "");
    card.classList.toggle("classes", !state.coloring.ordered);
    card.style.cssText = `left: ${x}px; top: ${y}px; width: ${width}px; height: ${height}px`;
    return card;
  });
  $("cards").replaceChildren(leaders, ...tiles);
}
