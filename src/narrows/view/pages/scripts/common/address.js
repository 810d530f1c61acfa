// The chosen series, kept in the page's address so that a reload or a link comes back to it.

export const rememberedName = () => new URLSearchParams(location.hash.slice(1)).get("series");

/** A notebook's frame has no address to change. */
export function remember(name) {
  if (location.protocol === "about:") return;
  window.history.replaceState(null, "", `#${new URLSearchParams(name === null ? {} : { series: name })}`);
}
