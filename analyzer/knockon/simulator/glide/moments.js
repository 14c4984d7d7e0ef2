// Moments, as milliseconds since 1970, and their texts. Zones and patterns are worked out in local_dates.py.

const SECOND = 1000;
const MINUTE = 60 * SECOND;
const HOUR = 60 * MINUTE;
const DAY = 24 * HOUR;
const UTC = 'UTC';
const STORED_DATE = 'yyyy-MM-dd';
const STORED_TIME = 'HH:mm:ss';
const STORED_DATE_TIME = `${STORED_DATE} ${STORED_TIME}`;

// Thrown inside the date methods, where `admitting` turns it into a gap and an unknown.
class NotModelled {
  constructor(what) {
    this.what = what;
  }
}

function refuse(what) {
  throw new NotModelled(what);
}

function admitting(action) {
  return function (...args) {
    try {
      return strict(action).apply(this, args);
    } catch (problem) {
      if (!(problem instanceof NotModelled)) throw problem;
      host('gap', `${problem.what}, which is not simulated`);
      return unknown();
    }
  };
}

const onDates = (name, ...args) => host('dates', name, ...args);

function sessionDates() {
  const [zone, date, time] = onDates('conventions');
  return { zone, date, time, dateTime: `${date} ${time}` };
}

function dateTimeText(moment) {
  if (Number.isNaN(moment)) return '';
  const text = new NativeDate(moment).toJSON() ?? '';
  return text.length === 24 ? text.slice(0, 19).replace('T', ' ') : refuse('uses a date beyond the year 9999');
}

// NaN for text that is not a date or a date-time as they are stored.
function millisecondsOf(text) {
  if (text[4] !== '-' || text[7] !== '-') return NaN;
  const whole = text.length === 10 ? `${text} 00:00:00` : text;
  const moment = NativeDate.parse(`${whole.replace(' ', 'T')}Z`);
  return !Number.isNaN(moment) && dateTimeText(moment) === whole ? moment : NaN;
}

const refuseZone = (zone) => refuse(`uses the time zone '${zone}'`);

// From UTC, and the part of that which is daylight saving.
function offsetsAt(moment, zone) {
  return zone === UTC || Number.isNaN(moment) ? [0, 0] : (onDates('offsets', moment, zone) ?? refuseZone(zone));
}

// A wall time is the moment at which clocks in UTC show what the zone's clocks do.
const wallTime = (moment, zone) => moment + offsetsAt(moment, zone)[0];

function momentAt(wall, zone) {
  return zone === UTC || Number.isNaN(wall) ? wall : (onDates('moment_at', wall, zone) ?? refuseZone(zone));
}

function formatted(moment, pattern, zone) {
  const wall = wallTime(moment, zone);
  if (Number.isNaN(moment) || pattern === STORED_DATE_TIME) return dateTimeText(wall);
  return onDates('format', moment, pattern, zone) ?? refuse(`writes a date as '${pattern}'`);
}

function parsedAs(text, patterns, zone) {
  return onDates('parse', text, patterns, zone) ?? refuse(`reads '${text}' as '${patterns[0]}'`);
}

// By the first of `preferred` that fits, else by any format that the platform tries. Empty text gives NaN.
function parsed(text, zone, preferred = []) {
  const first = preferred.length ? onDates('parse', text, preferred, zone) : null;
  const moment = first ?? momentAt(millisecondsOf(text), zone);
  if (text === '' || !Number.isNaN(moment)) return moment;
  return onDates('parse_any', text, zone) ?? refuse(`reads '${text}' as a date`);
}

// The platform's methods take whole numbers, and drop any fraction.
function wholeOf(value) {
  const number = Math.trunc(+value);
  return Number.isFinite(number) ? number : refuse(`gives '${textOf(value)}' to a date as a number`);
}

const dateOf = (moment) => new NativeDate(moment);
const startOfDay = (moment) => Math.floor(moment / DAY) * DAY;
const timeOfDay = (moment) => moment - startOfDay(moment);
const dayOfWeek = (moment) => ((dateOf(moment).getUTCDay() + 6) % 7) + 1;
const daysInMonth = (moment) => dateOf(monthsLater(dateOf(moment).setUTCDate(1), 1) - DAY).getUTCDate();

function monthsLater(moment, months) {
  const date = dateOf(moment);
  const day = date.getUTCDate();
  date.setUTCMonth(date.getUTCMonth() + months + 1, 0);
  return date.setUTCDate(Math.min(day, date.getUTCDate()));
}

// Here weeks begin on Sunday, and the first is the one that holds 1 January.
function weekOfYear(moment) {
  const saturday = dateOf(moment + (6 - dateOf(moment).getUTCDay()) * DAY);
  return Math.floor((saturday - NativeDate.UTC(saturday.getUTCFullYear(), 0)) / (7 * DAY)) + 1;
}

// For a method whose time zone the reference leaves in doubt: its answer, where the doubt makes no difference.
function inEitherZone(zone, answer) {
  const [local, universal] = [answer(zone), answer(UTC)];
  return Object.is(local, universal) ? local : refuse(`asks for a date that may be in UTC or in ${zone}`);
}

// The names of java.util.TimeZone objects.
const zoneNames = new WeakMap();

function timeZoneNamed(name) {
  const offsets = (moment = clock()) => offsetsAt(wholeOf(moment), name);
  const zone = partial('Packages.java.util.TimeZone', {
    getID: () => name,
    getOffset: admitting((moment) => offsets(moment)[0]),
    getRawOffset: admitting(() => offsets()[0] - offsets()[1]),
    toString: () => `${unmodelled('Packages.java.util.TimeZone.toString')}`,
  });
  zoneNames.set(zone, name);
  return zone;
}

const javaTimeZone = partial('Packages.java.util.TimeZone', {
  getTimeZone: admitting((name) => (offsetsAt(0, textOf(name)), timeZoneNamed(textOf(name)))),
});
const javaUtil = partial('Packages.java.util', { TimeZone: javaTimeZone });
api.Packages = partial('Packages', { java: partial('Packages.java', { util: javaUtil }) });
