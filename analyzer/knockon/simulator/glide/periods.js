// The date methods of gs and of its session. Periods follow the session's time zone, and are given in UTC.

const MONTHS_IN = { month: 1, quarter: 3, year: 12 };
const LENGTHS = { second: SECOND, minute: MINUTE, hour: HOUR };
const DAYS_IN = { day: 1, week: 7 };

// The same time of day, some units back.
function unitsAgo(unit, count) {
  if (unit in LENGTHS) return clock() - count * LENGTHS[unit];
  const { zone } = sessionDates();
  const now = wallTime(clock(), zone);
  const then = unit in DAYS_IN ? now - count * DAYS_IN[unit] * DAY : monthsLater(now, -count * MONTHS_IN[unit]);
  return momentAt(then, zone);
}

// The first moment of the unit of time that lies `ago` units back. Weeks begin on Monday.
function startOf(unit, ago) {
  const { zone } = sessionDates();
  const now = wallTime(clock(), zone);
  if (unit in LENGTHS) return clock() - (now % LENGTHS[unit]) - ago * LENGTHS[unit];
  if (unit in DAYS_IN) {
    const daysIntoIt = unit === 'week' ? dayOfWeek(now) - 1 : 0;
    return momentAt(startOfDay(now) - (daysIntoIt + ago * DAYS_IN[unit]) * DAY, zone);
  }
  const [today, months] = [dateOf(now), MONTHS_IN[unit]];
  const month = (Math.floor(today.getUTCMonth() / months) - ago) * months;
  return momentAt(NativeDate.UTC(today.getUTCFullYear(), month), zone);
}

function shownMoment(value) {
  const { zone, dateTime, date } = sessionDates();
  return parsed(textOf(value), zone, [dateTime, date]);
}

const dateMethods = {
  now() {
    const { zone, date } = sessionDates();
    return inEitherZone(zone, (each) => formatted(clock(), date, each));
  },
  nowDateTime() {
    const { zone, dateTime } = sessionDates();
    return formatted(clock(), dateTime, zone);
  },
  nowNoTZ: () => dateTimeText(clock()),
  nowGlideDateTime: () => new GlideDateTime(),
  yesterday: () => dateTimeText(clock() - DAY),
  lastWeek: () => dateTimeText(unitsAgo('week', 1)),
  dateGenerate(date, range) {
    const time = { start: '00:00:00', end: '23:59:59' }[textOf(range)] ?? textOf(range);
    return dateTimeText(parsedAs(`${textOf(date)} ${time}`, [STORED_DATE_TIME], sessionDates().zone));
  },
  dateDiff(start, end, inSeconds) {
    const length = shownMoment(end) - shownMoment(start) || 0;
    return truthy(inSeconds) ? `${Math.trunc(length / SECOND)}` : durationText(length);
  },
  getDurationDate(text) {
    return dateTimeText(onDates('parse_duration', textOf(text)) ?? refuse(`reads '${textOf(text)}' as a duration`));
  },
  getDateFormat: () => sessionDates().date,
  getTimeFormat: () => sessionDates().time,
  getDateTimeFormat: () => sessionDates().dateTime,
  getTimeZoneName: () => sessionDates().zone,
};

for (const unit of Object.keys({ ...LENGTHS, ...DAYS_IN, ...MONTHS_IN })) {
  const start = (count) => dateTimeText(startOf(unit, wholeOf(count)));
  const end = (count) => dateTimeText(startOf(unit, wholeOf(count) - 1) - SECOND);
  dateMethods[`${unit}sAgo`] = (count) => dateTimeText(unitsAgo(unit, wholeOf(count)));
  dateMethods[`${unit}sAgoStart`] = start;
  dateMethods[`${unit}sAgoEnd`] = end;
  const title = unit[0].toUpperCase() + unit.slice(1);
  const periods = unit === 'day' ? ['Tomorrow', 'Today', 'Yesterday'] : ['Next', 'This', 'Last'].map((w) => w + title);
  periods.forEach((period, index) => {
    dateMethods[`beginningOf${period}`] = () => start(index - 1);
    dateMethods[`endOf${period}`] = () => end(index - 1);
  });
}
// The documentation gives it both as this day of that year and as the beginning of that year.
delete dateMethods.yearsAgo;
for (const unit of ['Minute', 'Hour']) {
  for (const bound of ['beginningOf', 'endOf']) dateMethods[`${bound}Current${unit}`] = dateMethods[`${bound}This${unit}`];
}
for (const days of [7, 30, 60, 90, 120]) {
  dateMethods[`beginningOfLast${days}Days`] = () => dateMethods.daysAgoStart(days);
  dateMethods[`endOfLast${days}Days`] = dateMethods.endOfToday;
}

const beginsPeriod = {
  Week: (wall) => dayOfWeek(wall) === 1,
  Month: (wall) => calendarParts.DayOfMonth(wall) === 1,
  Year: (wall) => calendarParts.DayOfMonth(wall) === 1 && calendarParts.Month(wall) === 1,
};
for (const [period, begins] of Object.entries(beginsPeriod)) {
  for (const [which, shift] of Object.entries({ First: 0, Last: DAY })) {
    dateMethods[`is${which}DayOf${period}`] = (date) =>
      strict((moment) => inEitherZone(calendarZone(date, moment), (zone) => begins(wallTime(moment, zone) + shift)))(
        momentOf(date),
      );
  }
}

const systemDates = Object.fromEntries(Object.entries(dateMethods).map(([name, method]) => [name, admitting(method)]));

const sessionZoneMethods = {
  getTimeZoneName: systemDates.getTimeZoneName,
  getTimeZone: () => timeZoneNamed(sessionDates().zone),
  setTimeZoneName: (name) => void onDates('set_zone', textOf(name)),
};
