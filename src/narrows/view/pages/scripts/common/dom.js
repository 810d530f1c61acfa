// Small helpers for elements. Text only ever enters the page as text nodes.

import { formatCount } from "./format.js";

export const $ = (id) => document.getElementById(id);

/** Listen for events by type. Unlike `onkeydown` and its kin, a listener cancels none by what it returns. */
export function listen(target, listeners) {
  for (const [type, listener] of Object.entries(listeners)) target.addEventListener(type, listener);
  return target;
}

/** `el("p.quiet", { title }, "text", child)`; the properties are optional. */
export function el(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const node = document.createElement(tag);
  node.classList.add(...classes);
  if (children[0]?.constructor === Object) Object.assign(node, children.shift());
  node.append(...children.flat().filter(Boolean));
  return node;
}

/** A name with a note beside it, or below it where there is no room. */
export const caption = (name, note) => el("span.caption", el("b", el("bdi", name)), el("span", note));

export const table = (head, rows) =>
  el(
    "table",
    [head, ...rows].map((row, r) =>
      el(
        "tr",
        row.map((cell, c) => el(r && c ? "td" : "th", cell)),
      ),
    ),
  );

export const isOn = (button) => button.ariaPressed === "true";

export function onToggle(button, changed) {
  function click() {
    button.ariaPressed = !isOn(button);
    changed();
  }
  return listen(button, { click });
}

/**
 * A list that grows by `step` items at a press, so that its length costs nothing. The keyboard
 * goes on from the first new item.
 */
export function pagedList(className, items, step, render) {
  const list = el(`div.${className}`);
  const more = listen(el("button.more"), { click: growAndFocus });
  function growAndFocus() {
    const count = list.children.length;
    grow();
    list.children[count].focus();
  }
  function grow() {
    list.append(...items.slice(list.children.length, list.children.length + step).map(render));
    more.textContent = `Show more (${formatCount(items.length - list.children.length)} left)`;
    more.hidden = list.children.length === items.length;
  }
  grow();
  return el("div", list, more);
}

/** Show a tooltip beside a point of the element that holds it, on whichever side has room. */
export function showTip(tip, [x, y], ...content) {
  tip.replaceChildren(...content.flat().filter(Boolean));
  tip.hidden = false;
  const beside = (at, size, room) => Math.max(0, at + 16 + size > room ? at - 16 - size : at + 16);
  const left = beside(x, tip.offsetWidth, tip.parentNode.clientWidth);
  tip.style.translate = `${left}px ${beside(y, tip.offsetHeight, tip.parentNode.clientHeight)}px`;
}

export function showHeading(summary) {
  $("title").textContent = document.title;
  $("summary").textContent = summary;
}

export function download(file, lines) {
  el("a", { href: URL.createObjectURL(new Blob(lines, { type: "text/csv" })), download: file }).click();
}
