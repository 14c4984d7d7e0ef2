// GlideDateTime and its kin. The clock stands still, and every time zone is UTC.

const SECOND = 1000;
const MINUTE = 60 * SECOND;
const HOUR = 60 * MINUTE;
const DAY = 24 * HOUR;
const MONTH_NAMES = 'January February March April May June July August September October November December'.split(' ');
const DAY_NAMES = 'Sunday Monday Tuesday Wednesday Thursday Friday Saturday'.split(' ');

// NaN for text that is not a date or a date-time.
function millisecondsOf(text) {
  if (text[4] !== '-' || text[7] !== '-') return NaN;
  return NativeDate.parse(text.length === 10 ? `${text}T00:00:00Z` : `${text.slice(0, 10)}T${text.slice(11, 19)}Z`);
}

function dateTimeText(milliseconds) {
  const date = new NativeDate(milliseconds);
  return Number.isNaN(date.getTime()) ? '' : date.toISOString().slice(0, 19).replace('T', ' ');
}

function monthsLater(milliseconds, months) {
  const date = new NativeDate(milliseconds);
  const day = date.getUTCDate();
  date.setUTCMonth(date.getUTCMonth() + months + 1, 0);
  return date.setUTCDate(Math.min(day, date.getUTCDate()));
}

function formatted(milliseconds, pattern) {
  const date = new NativeDate(milliseconds);
  const hours = date.getUTCHours();
  const numbers = { y: date.getUTCFullYear(), M: date.getUTCMonth() + 1, d: date.getUTCDate(), H: hours };
  Object.assign(numbers, { h: hours % 12 || 12, m: date.getUTCMinutes(), s: date.getUTCSeconds() });
  return pattern.replace(/y{1,4}|M{1,4}|E{1,4}|dd?|HH?|hh?|mm?|ss?|a|'[^']*'/g, (code) => {
    const name = code[0] === 'E' ? DAY_NAMES[date.getUTCDay()] : code.startsWith('MMM') && MONTH_NAMES[numbers.M - 1];
    if (name) return code.length > 3 ? name : name.slice(0, 3);
    if (code === 'a') return hours < 12 ? 'AM' : 'PM';
    if (code[0] === "'") return code.slice(1, -1);
    return code === 'yy' ? `${numbers.y}`.slice(2) : `${numbers[code[0]]}`.padStart(code.length, '0');
  });
}

// Each date's milliseconds: NaN when it is invalid, or an unknown.
const moments = new WeakMap();

function momentOf(value) {
  if (moments.has(value)) return moments.get(value);
  if (holdsUnknown(value)) return unknown();
  return typeof value === 'number' ? value : millisecondsOf(textOf(value));
}

// A method that reads the date.
function showing(action) {
  return function (...args) {
    return strict(action).call(this, moments.get(this), ...args);
  };
}

// A method that changes the date.
function moving(action) {
  return function (...args) {
    moments.set(this, showing(action).apply(this, args));
  };
}

function comparing(action) {
  return function (other) {
    return strict(action)(moments.get(this), momentOf(other));
  };
}

function dated(type, milliseconds) {
  const date = Object.create(type.prototype);
  moments.set(date, milliseconds);
  return date;
}

function GlideDateTime(value) {
  return dated(GlideDateTime, value === undefined ? clock() : momentOf(value));
}

const between = strict((start, end) => dated(GlideDuration, end - start));
const dateOf = (moment) => new NativeDate(moment);
const daysInMonth = (moment) => dateOf(monthsLater(dateOf(moment).setUTCDate(1), 1) - DAY).getUTCDate();

// Here weeks begin on Sunday, and the first is the one that holds 1 January.
function weekOfYear(moment) {
  const saturday = dateOf(moment + (6 - dateOf(moment).getUTCDay()) * DAY);
  return Math.floor((saturday - NativeDate.UTC(saturday.getUTCFullYear(), 0)) / (7 * DAY)) + 1;
}

Object.assign(GlideDateTime.prototype, ignoring('setTZ setTimeZone'), {
  getValue: showing(dateTimeText),
  getNumericValue: showing((moment) => moment || 0),
  getByFormat: showing((moment, pattern) => formatted(moment, textOf(pattern))),
  isValid: showing((moment) => !Number.isNaN(moment)),
  getTZOffset: () => 0,
  getDate: showing((moment) => dated(GlideDate, Math.floor(moment / DAY) * DAY)),
  getTime: showing((moment) => dated(GlideTime, moment % DAY)),
  setValue(value) {
    moments.set(this, momentOf(value));
  },
  setNumericValue: moving((_, milliseconds) => +milliseconds),
  add: moving((moment, amount) => helpers['+'](moment, moments.get(amount) ?? +amount)),
  addSeconds: moving((moment, count) => moment + count * SECOND),
  subtract(amount, end) {
    if (end !== undefined) return between(momentOf(amount), momentOf(end));
    this.add(helpers.negate(moments.get(amount) ?? amount));
  },
  compareTo: comparing((own, other) => Math.sign(own - other) || 0),
  equals: comparing((own, other) => own === other),
  before: comparing((own, other) => own < other),
  after: comparing((own, other) => own > other),
  onOrBefore: comparing((own, other) => own <= other),
  onOrAfter: comparing((own, other) => own >= other),
});

for (const name of 'toString getDisplayValue getDisplayValueInternal getDisplayValueWithoutTZ'.split(' ')) {
  GlideDateTime.prototype[name] = function () {
    return this.getValue();
  };
}
for (const name of 'setDisplayValue setDisplayValueInternal setGlideDateTime setValueUTC'.split(' ')) {
  GlideDateTime.prototype[name] = function (value) {
    this.setValue(value);
    // Only the system's own format is read.
    if (Number.isNaN(moments.get(this)) && !isNil(value)) moments.set(this, unmodelled(`GlideDateTime.${name}`));
  };
}
GlideDateTime.prototype.hasDate = GlideDateTime.prototype.isValid;
GlideDateTime.prototype.getLocalDate = GlideDateTime.prototype.getDate;
GlideDateTime.prototype.getLocalTime = GlideDateTime.prototype.getTime;

const zonedMethods = {
  addDays: moving((moment, count) => moment + count * DAY),
  addWeeks: moving((moment, count) => moment + count * 7 * DAY),
  addMonths: moving((moment, count) => monthsLater(moment, +count)),
  addYears: moving((moment, count) => monthsLater(moment, count * 12)),
  getYear: showing((moment) => dateOf(moment).getUTCFullYear()),
  getMonth: showing((moment) => dateOf(moment).getUTCMonth() + 1),
  getDayOfMonth: showing((moment) => dateOf(moment).getUTCDate()),
  getDayOfWeek: showing((moment) => dateOf(moment).getUTCDay() || 7),
  getDaysInMonth: showing(daysInMonth),
  getHour: showing((moment) => dateOf(moment).getUTCHours() % 12),
  getHourOfDay: showing((moment) => dateOf(moment).getUTCHours()),
  getMinutes: showing((moment) => dateOf(moment).getUTCMinutes()),
  setYear: moving((moment, year) => monthsLater(moment, (year - dateOf(moment).getUTCFullYear()) * 12)),
  setMonth: moving((moment, month) => monthsLater(moment, month - 1 - dateOf(moment).getUTCMonth())),
  setDayOfMonth: moving((moment, day) => dateOf(moment).setUTCDate(Math.min(day, daysInMonth(moment)))),
  getWeekOfYear: showing(weekOfYear),
};
for (const [name, method] of Object.entries(zonedMethods)) {
  for (const zone of ['', 'UTC', 'LocalTime', 'NoTZ']) GlideDateTime.prototype[name + zone] = method;
}

function GlideDate(value) {
  return dated(GlideDate, value === undefined ? Math.floor(clock() / DAY) * DAY : momentOf(value));
}
GlideDate.prototype.getValue = showing((moment) => dateTimeText(moment).slice(0, 10));

// A duration is stored as that long after 1970, and typed as 'days hh:mm:ss'.
function durationOf(value) {
  const moment = momentOf(value);
  if (!Number.isNaN(moment)) return moment;
  const [seconds, minutes = 0, hours = 0, days = 0] = textOf(value).replace(' ', ':').split(':').reverse();
  return days * DAY + hours * HOUR + minutes * MINUTE + seconds * SECOND;
}

function GlideTime(value = clock() % DAY) {
  return dated(GlideTime, durationOf(value));
}
GlideTime.prototype.getDisplayValue = showing((moment) => dateTimeText(moment).slice(11));

function GlideDuration(value = 0) {
  return dated(GlideDuration, durationOf(value));
}

function durationText(length) {
  const days = Math.trunc(Math.abs(length) / DAY);
  return `${length < 0 ? '-' : ''}${days ? `${days} ` : ''}${dateTimeText(Math.abs(length)).slice(11)}`;
}

Object.assign(GlideDuration.prototype, {
  getDurationValue: showing(durationText),
  getDayPart: showing((length) => Math.trunc(length / DAY)),
  getRoundedDayPart: showing((length) => Math.ceil(length / DAY - 0.5) || 0),
  getDisplayValue: showing((length) => {
    const counts = { Day: length / DAY, Hour: (length % DAY) / HOUR, Minute: (length % HOUR) / MINUTE };
    if (Math.abs(length) < MINUTE) return `${Math.trunc(length / SECOND)} Seconds`;
    const parts = Object.entries(counts).map(([unit, count]) => [Math.trunc(count), unit]);
    return parts.flatMap(([count, unit]) => (count ? `${count} ${unit}${count === 1 ? '' : 's'}` : [])).join(' ');
  }),
  add: comparing((own, other) => dated(GlideDuration, own + other)),
  subtract: comparing((own, other) => dated(GlideDuration, own - other)),
});
for (const type of [GlideTime, GlideDuration]) {
  type.prototype.setValue = type.prototype.setDisplayValue = moving((_, value) => durationOf(value));
}

partialClass('GlideDateTime', GlideDateTime);
for (const type of [GlideDate, GlideTime, GlideDuration]) partialClass(type.name, type, GlideDateTime.prototype);
GlideDateTime.subtract = GlideDate.subtract = GlideTime.subtract = (start, end) =>
  between(momentOf(start), momentOf(end));

// The first moment of the unit of time that lies `ago` units back. Weeks begin on Monday.
function startOf(unit, ago) {
  const length = { minute: MINUTE, hour: HOUR, day: DAY }[unit];
  if (length) return (Math.floor(clock() / length) - ago) * length;
  const today = dateOf(clock());
  if (unit === 'week') return startOf('day', ((today.getUTCDay() + 6) % 7) + 7 * ago);
  const months = { month: 1, quarter: 3, year: 12 }[unit];
  return NativeDate.UTC(today.getUTCFullYear(), (Math.floor(today.getUTCMonth() / months) - ago) * months);
}

// The date methods of gs.
const systemDates = {
  now: () => dateTimeText(clock()).slice(0, 10),
  nowDateTime: () => dateTimeText(clock()),
  nowNoTZ: () => dateTimeText(clock()),
  nowGlideDateTime: () => new GlideDateTime(),
  yesterday: () => dateTimeText(clock() - DAY),
  lastWeek: () => dateTimeText(clock() - 7 * DAY),
  dateGenerate: strict((date, time) => `${date} ${{ start: '00:00:00', end: '23:59:59' }[time] ?? time}`),
  dateDiff: strict((start, end, inSeconds) => {
    const length = momentOf(end) - momentOf(start) || 0;
    return truthy(inSeconds) ? `${Math.trunc(length / SECOND)}` : durationText(length);
  }),
};

const unitsAgo = {
  second: (count) => clock() - count * SECOND,
  minute: (count) => clock() - count * MINUTE,
  hour: (count) => clock() - count * HOUR,
  day: (count) => clock() - count * DAY,
  week: (count) => clock() - count * 7 * DAY,
  month: (count) => monthsLater(clock(), -count),
  quarter: (count) => monthsLater(clock(), -3 * count),
  year: (count) => monthsLater(clock(), -12 * count),
};
for (const [unit, ago] of Object.entries(unitsAgo)) {
  const start = (count) => dateTimeText(startOf(unit, +count));
  const end = (count) => dateTimeText(startOf(unit, count - 1) - SECOND);
  systemDates[`${unit}sAgo`] = strict((count) => dateTimeText(ago(+count)));
  systemDates[`${unit}sAgoStart`] = strict(start);
  systemDates[`${unit}sAgoEnd`] = strict(end);
  const title = unit[0].toUpperCase() + unit.slice(1);
  const periods = unit === 'day' ? ['Tomorrow', 'Today', 'Yesterday'] : ['Next', 'This', 'Last'].map((w) => w + title);
  periods.forEach((period, index) => {
    systemDates[`beginningOf${period}`] = () => start(index - 1);
    systemDates[`endOf${period}`] = () => end(index - 1);
  });
}
for (const days of [7, 30, 60, 90, 120]) {
  systemDates[`beginningOfLast${days}Days`] = () => systemDates.daysAgoStart(days);
  systemDates[`endOfLast${days}Days`] = systemDates.endOfToday;
}
