// The chosen series, and the part of it that is in view.

export const state = { i: null, series: null, steps: [0, 1], hidden: new Set(), scales: null, strips: [] };
