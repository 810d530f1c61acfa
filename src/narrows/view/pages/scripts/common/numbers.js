// Small helpers for numbers, arrays and points.

export const range = (count) => Array.from({ length: count }, (_, i) => i);
export const clamp = (value, low, high) => Math.min(high, Math.max(low, value));
export const mean = (values) => values.reduce((sum, value) => sum + value, 0) / values.length;
export const distanceBetween = (a, b) => Math.hypot(a[0] - b[0], a[1] - b[1]);

export function extent(...arrays) {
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
export function groupBy(items, key) {
  const groups = [];
  for (const item of items) (groups[key(item)] ??= []).push(item);
  return groups.filter(Boolean).sort((a, b) => b.length - a.length);
}

/** How many of the ascending `values` are below `value`. */
export function countBelow(values, value) {
  let [low, high] = [0, values.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (values[middle] < value) low = middle + 1;
    else high = middle;
  }
  return low;
}
