// Small helpers for elements and numbers. Text only ever enters the page as text nodes.

const $ = (id) => document.getElementById(id);
const range = (count) => Array.from({ length: count }, (_, i) => i);
const clamp = (value, low, high) => Math.min(high, Math.max(low, value));
const mean = (values) => values.reduce((sum, value) => sum + value, 0) / values.length;
const whole = (value) => value.toLocaleString("en");
const percent = (share) => `${Math.round(100 * share)}%`;

/** Listen for events by type. Unlike `onkeydown` and its kin, a listener cancels none by what it returns. */
function listen(target, listeners) {
  for (const [type, listener] of Object.entries(listeners)) target.addEventListener(type, listener);
  return target;
}

/** `el("p.quiet", { title }, "text", child)`; the properties are optional. */
function el(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const node = document.createElement(tag);
  node.classList.add(...classes);
  if (children[0]?.constructor === Object) Object.assign(node, children.shift());
  node.append(...children.flat().filter(Boolean));
  return node;
}

/** A name with a note beside it. Without room a name loses its start, since ids differ at the end. */
const caption = (name, note) => el("span.caption", el("b", el("bdi", name)), el("span", note));

/** A number with about four digits, or more where that many would not resolve `unit`. */
function brief(value, unit = Math.abs(value) / 100) {
  if (!Number.isFinite(value)) return "–";
  if (value === 0 || Math.abs(value) < unit / 1e3) return "0";
  const digits = clamp(Math.floor(Math.log10(Math.abs(value))) - Math.floor(Math.log10(unit)) + 1, 1, 15);
  const notation =
    (Math.abs(value) >= 1e9 && digits < 7) || Math.abs(value) < 1e-4 ? "scientific" : "standard";
  return value.toLocaleString("en", { maximumSignificantDigits: digits, notation });
}

function extent(...arrays) {
  let [low, high] = [Infinity, -Infinity];
  for (const array of arrays) {
    for (const value of array) {
      if (value < low) low = value;
      if (value > high) high = value;
    }
  }
  return [low, high];
}

/** The items that share each whole-number key, the largest group first. */
function groupBy(items, key) {
  const groups = [];
  for (const item of items) (groups[key(item)] ??= []).push(item);
  return groups.filter(Boolean).sort((a, b) => b.length - a.length);
}

const isOn = (button) => button.ariaPressed === "true";

function onToggle(button, changed) {
  function click() {
    button.ariaPressed = !isOn(button);
    changed();
  }
  return listen(button, { click });
}

/** A list that grows by `step` items at a press, so that its length costs nothing. */
function paged(className, items, step, render) {
  const list = el(`div.${className}`);
  const more = listen(el("button.more"), { click: grow });
  function grow() {
    list.append(...items.slice(list.children.length, list.children.length + step).map(render));
    more.textContent = `Show more (${whole(items.length - list.children.length)} left)`;
    more.hidden = list.children.length === items.length;
  }
  grow();
  return el("div", list, more);
}

/** Show the tooltip beside a point of the plot, on whichever side has room. */
function showTip([x, y], ...content) {
  const [tip, plot] = [$("tip"), $("plot")];
  tip.replaceChildren(...content.flat().filter(Boolean));
  tip.hidden = false;
  const beside = (at, size, room) => Math.max(0, at + 16 + size > room ? at - 16 - size : at + 16);
  const left = beside(x, tip.offsetWidth, plot.clientWidth);
  tip.style.translate = `${left}px ${beside(y, tip.offsetHeight, plot.clientHeight)}px`;
}

$("title").textContent = document.title;
$("summary").textContent = index.summary;
