// Numbers and times as text. Times are seconds since 1970, and are shown in the browser's zone.

export const [MINUTE, HOUR, DAY] = [60, 3600, 86400];
const UNITS = [[DAY, "d"], [HOUR, "h"], [MINUTE, "min"], [1, "s"]];
const BYTE_UNITS = ["B", "KiB", "MiB", "GiB", "TiB", "PiB"];

export const sum = (values) => values.reduce((total, value) => total + value, 0);
export const number = (value) => value.toLocaleString("en-US", value < 10 ? { maximumSignificantDigits: 2 } : { maximumFractionDigits: 0 });
export const compact = (value) => value.toLocaleString("en-US", { notation: "compact", maximumSignificantDigits: 3 });
export const plural = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
export const sentence = (text) => text.replace(/^(?!logsim)./, (first) => first.toUpperCase()) + (text.endsWith(".") ? "" : ".");

export const moment = (time) => new Date(time * 1000).toLocaleString("sv-SE"); // 2025-01-31 23:59:59
export const dateOf = (time) => moment(time).slice(0, 10);
export const zone = () => new Intl.DateTimeFormat("en-US", { timeZoneName: "short" }).formatToParts().at(-1).value;

// The date is left out if it is that of `near`, or only a few hours from it. So are the seconds, unless they are exact.
export function clock(time, { exact = true, near = Date.now() / 1000 } = {}) {
  const isNear = dateOf(time) === dateOf(near) || Math.abs(time - near) < 6 * HOUR;
  return moment(time).slice(isNear ? 11 : 0, exact ? 19 : 16);
}

export const period = (start, end) => `${clock(start, { exact: false })} – ${clock(end, { exact: false, near: start })}`;

export function duration(seconds, smallestUnit = 1) {
  const [size, unit] = UNITS.find(([size]) => seconds >= 2 * size || size === smallestUnit);
  return `${Math.floor(seconds / size)} ${unit}`;
}

// From one onset to a later one, as the difference of the times that `clock` shows. It is false if that is nothing.
export function delay(first, later) {
  const shown = ({ onset, exact }) => (exact ? Math.floor(onset) : Math.floor(onset / MINUTE) * MINUTE);
  const unit = first.exact && later.exact ? 1 : MINUTE;
  const total = Math.round((shown(later) - shown(first)) / unit) * unit;
  const parts = UNITS.map(([size, name], n) => [Math.floor((n ? total % UNITS[n - 1][0] : total) / size), name]);
  return total > 0 && `+${parts.filter(([count]) => count).flat().join(" ")}`;
}

export const ago = (time, now) => (now - time < 3 ? "now" : `${duration(now - time)} ago`);

// What a chart's bar stands for.
export function perStep(step) {
  const [size, unit] = UNITS.find(([size]) => step % size === 0) ?? UNITS.at(-1);
  return { [MINUTE]: "a minute", [HOUR]: "an hour", [DAY]: "a day" }[step] ?? `per ${step / size} ${unit}`;
}

export function seconds(amount) {
  const units = [[HOUR, "h"], [MINUTE, "min"], [1, "s"], [1e-3, "ms"], [1e-6, "µs"]];
  const [size, unit] = units.find(([size]) => Math.abs(amount) >= size) ?? units.at(-1);
  return amount ? `${Number((amount / size).toPrecision(3))} ${unit}` : "0 s";
}

export function bytes(count) {
  const power = Math.min(Math.floor(Math.log2(Math.max(count, 1)) / 10), BYTE_UNITS.length - 1);
  const amount = count / 1024 ** power;
  return `${amount < 1000 ? Number(amount.toPrecision(3)) : Math.round(amount)} ${BYTE_UNITS[power]}`;
}
