// The page's data, as written by _pack.py: an index read at once, and blocks read on demand.

const ARRAYS = {
  uint8: Uint8Array,
  uint16: Uint16Array,
  uint32: Uint32Array,
  int32: Int32Array,
  float32: Float32Array,
  float64: Float64Array,
};
const embedded = (id) => document.getElementById(id)?.textContent;

async function unpack(base64) {
  const binary = atob(base64);
  const packed = new Uint8Array(binary.length);
  for (let k = 0; k < packed.length; k++) packed[k] = binary.charCodeAt(k);
  const stream = new Response(packed).body.pipeThrough(new DecompressionStream("deflate"));
  const bytes = await new Response(stream).arrayBuffer();
  const body = 4 + new DataView(bytes).getUint32(0, true);
  const revive = (value) => {
    if (value?.$array) return new ARRAYS[value.$array](bytes.slice(body + value.start, body + value.stop));
    if (Array.isArray(value)) return value.map(revive);
    if (value && typeof value === "object") for (const key in value) value[key] = revive(value[key]);
    return value;
  };
  return revive(JSON.parse(new TextDecoder().decode(bytes.slice(4, body))));
}

export const index = await unpack(embedded("index"));
const sideFolder = JSON.parse(embedded("folder"));
const blocks = new Map();
const arrivals = new Map();
window.narrowsBlock = (number, base64) => arrivals.get(number)(base64);

// A page opened from disk may not fetch files, but it may load scripts.
function fromSideFolder(number) {
  return new Promise((resolve, reject) => {
    if (!sideFolder)
      return reject(new Error("Too many series for a notebook: save the page to see this one."));
    const [folder, prefix] = sideFolder;
    const script = document.createElement("script");
    arrivals.set(number, resolve);
    script.src = `${encodeURIComponent(folder)}/${prefix}${number}.js`;
    script.addEventListener("load", () => script.remove());
    script.addEventListener("error", () =>
      reject(new Error(`Keep the folder “${folder}” beside this page to see the series.`)),
    );
    document.head.append(script);
  });
}

/** Row `i` of a table whose fields are lists, ragged arrays or tables. */
export function rowOf(table, i) {
  const cell = (field) => {
    if (field.offsets) return field.values.subarray(field.offsets[i], field.offsets[i + 1]);
    return field.constructor === Object ? rowOf(field, i) : field[i];
  };
  return Object.fromEntries(Object.entries(table).map(([name, field]) => [name, cell(field)]));
}

/** All that is kept about series `i`, or `{ missing }` saying why there is nothing. */
export async function loadSeries(i) {
  if (i >= index.seriesCount) return { missing: "Fitted earlier, and not given to this page." };
  const number = Math.floor(i / index.block);
  const read = async () => unpack(embedded(`block-${number}`) ?? (await fromSideFolder(number)));
  if (!blocks.has(number)) blocks.set(number, read());
  return blocks.get(number).then(
    (block) => rowOf(block, i % index.block),
    (error) => ({ missing: error.message }),
  );
}
