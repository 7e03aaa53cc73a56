// Figures read as they do in the terminal.

/** @typedef {import("./types").Figure} Figure */

/**
 * Rounds a tie to even, as printf does.
 * @param {number} value @param {number} decimals
 */
function fixed(value, decimals) {
  const scaled = value * 10 ** decimals;
  return (scaled % 2 === 0.5 ? (scaled - 0.5) / 10 ** decimals : value).toFixed(decimals);
}

/** @param {Figure} bytes */
export function sizeText(bytes) {
  const units = ["B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"];
  if (bytes === null) return "unknown";
  let value = bytes;
  let unit = 0;
  for (; value >= 1023.5 && unit + 1 < units.length; unit++) value /= 1024;
  const decimals = unit >= 3 ? 2 : Number(value < 9.95 && !Number.isInteger(value));
  return `${fixed(value, decimals)} ${units[unit]}`;
}

/** @param {import("./types").Peaks} peaks */
export function peaksText(peaks) {
  const { peak_allocated_bytes: allocated, peak_reserved_bytes: reserved } = peaks;
  if (peaks.mixed) return `${sizeText(peaks.peak_footprint_bytes)} held`;
  return `${sizeText(allocated)} allocated and ${sizeText(reserved)} reserved`;
}

/** @param {Figure} count */
export function countText(count) {
  return count === null ? "unknown" : count.toLocaleString("en-US");
}

/** @param {number} count @param {string} noun */
export function counted(count, noun) {
  return `${countText(count)} ${noun}${count === 1 ? "" : "s"}`;
}

/**
 * With `precision`, two times that far apart read differently.
 * @param {number} microseconds @param {number} precision
 */
export function durationText(microseconds, precision = microseconds / 100) {
  const unit = microseconds >= 1e6 ? 1e6 : 1e3;
  const digits = Math.ceil(-Math.log10(Math.max(precision, 1) / unit) - 1e-9);
  const inUnits = (/** @type {number} */ time) => (time / unit).toFixed(Math.max(digits, 0));
  if (microseconds < 100e6) return `${inUnits(microseconds)} ${unit === 1e6 ? "s" : "ms"}`;
  const minutes = Math.floor(microseconds / 60e6);
  return [
    minutes >= 60 && `${Math.floor(minutes / 60)} h`,
    `${minutes % 60} min`,
    precision < 60e6 && `${inUnits(microseconds % 60e6)} s`,
  ]
    .filter(Boolean)
    .join(" ");
}

/**
 * A moment by its time, where the input has times.
 * @param {Figure} time @param {number} event @param {number} precision
 */
export function positionText(time, event, precision) {
  return time === null ? `event ${countText(Math.floor(event))}` : durationText(time, precision);
}

/** @param {string} key */
export function keyText(key) {
  return key === "kv_cache" ? "KV cache" : key.replace(/_/g, " ");
}
