// Times of standing orders. They are shown on Vigil's clock, as the schedules are written, wherever the browser is.

/** The server writes each time with its own offset, so the digits are that clock's. @param {string} time */
function onItsClock(time) {
  return new Date(`${time.slice(0, 19)}Z`);
}

/** @param {string} time @param {Intl.DateTimeFormatOptions} parts */
export function datePart(time, parts) {
  return onItsClock(time).toLocaleDateString(undefined, { ...parts, timeZone: "UTC" });
}

/** @param {string} time */
export function clock(time) {
  return time.slice(11, 16);
}

/** when gives a time as "today 07:30" or "Mon, Jan 4 07:30". @param {string} time @param {string} today a time of today */
export function when(time, today) {
  const days = (Date.parse(time.slice(0, 10)) - Date.parse(today.slice(0, 10))) / 86_400_000;
  const year = Math.abs(days) > 300 ? "numeric" : undefined;
  return `${["yesterday", "today", "tomorrow"][days + 1] ?? datePart(time, { weekday: "short", month: "short", day: "numeric", year })} ${clock(time)}`;
}
