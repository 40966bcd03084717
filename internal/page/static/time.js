// Puts times into words, always in Vigil's zone, since that is how schedules and budgets count.
// The frame sets the zone before it draws a view.

/** @typedef {string | number | Date} Time an RFC 3339 time, milliseconds since 1970, or a Date */

const dayLength = 86_400_000;

/** @type {string | undefined} Until there is a config, it is the browser's. */
let timeZone;
/** @type {Map<string, Intl.DateTimeFormat>} A format is slow to make. */
const formats = new Map();

/** @param {string | undefined} name an IANA name, or an offset such as "+01:00" */
export function setZone(name) {
  if (!name || name === timeZone) return;
  timeZone = name;
  formats.clear();
}

/** @param {Intl.DateTimeFormatOptions} parts @param {string} [locale] */
function format(parts, locale) {
  const key = JSON.stringify([parts, locale]);
  const made = formats.get(key) ?? new Intl.DateTimeFormat(locale, { ...parts, timeZone });
  formats.set(key, made);
  return made;
}

/**
 * datePart(time, {weekday: "short"}) gives any parts of a time, in the browser's language.
 * @param {Time} time @param {Intl.DateTimeFormatOptions} parts
 */
export function datePart(time, parts) {
  return format(parts).format(new Date(time));
}

/** wall is what Vigil's clock reads, as "2027-01-04T07:30". @param {Time} time */
export function wall(time) {
  // Swedish writes dates as ISO 8601 does.
  return format({ dateStyle: "short", timeStyle: "short" }, "sv-SE").format(new Date(time)).replace(" ", "T");
}

/** day is as in "2027-01-04". @param {Time} time */
function day(time) {
  return wall(time).slice(0, 10);
}

/** clock is as in "07:30". @param {Time} time */
export function clock(time) {
  return wall(time).slice(11);
}

/** when is as in "today 07:30" or "Mon, Jan 4 07:30". @param {Time} time @param {Time} [now] */
export function when(time, now = Date.now()) {
  const days = (Date.parse(day(time)) - Date.parse(day(now))) / dayLength;
  const year = Math.abs(days) > 300 ? "numeric" : undefined;
  const near = ["yesterday", "today", "tomorrow"][days + 1];
  return `${near ?? datePart(time, { weekday: "short", month: "short", day: "numeric", year })} ${clock(time)}`;
}

/** moment is `when` without "today". It names the zone if the browser's clock reads otherwise. @param {Time} time */
export function moment(time) {
  const words = day(time) === day(Date.now()) ? clock(time) : when(time);
  const date = new Date(time);
  if (new Date(wall(time)).getTime() === date.setSeconds(0, 0)) return words;
  return `${words} ${zoneName(time)}`;
}

/** zoneName is as in "GMT+1". @param {Time} time */
export function zoneName(time) {
  const parts = format({ timeZoneName: "short" }).formatToParts(new Date(time));
  return parts.find(({ type }) => type === "timeZoneName")?.value;
}

/** @param {number} ms */
export function sleep(ms) {
  return new Promise((resolve) => setTimeout(resolve, ms));
}
