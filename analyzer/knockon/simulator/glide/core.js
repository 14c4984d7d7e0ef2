// The bridge to Python, and the limits on a running script.

const STATEMENTS_A_HOST_CALL = 10;
const STATEMENTS_BETWEEN_CLOCK_CHECKS = 32;
const CLOCK_READS_OF_A_WAIT = 1000;

const { parse, stringify } = JSON;
const NativeDate = Date;
for (const name of ['callHost', 'isOvertime', 'regexEnds', 'noteVariable', 'notePatch']) delete globalThis[name];

// What scripts see besides the language's own globals.
const api = Object.create(null);
// What instrumented code calls, as `$k`.
const helpers = { held: undefined, guesses: 0 };

// The running script. `site` says which line of which script; `stopped` says why it may not go on.
function newTurn(site, budget, variables) {
  return { site, budget, stopped: '', variables, read: new Set(), set: new Set(), clockReads: 0, lacksCode: false };
}
let turn = newTurn(0, 0, {});
let untilClockCheck = STATEMENTS_BETWEEN_CLOCK_CHECKS;

// A script can catch this, but its next statement throws it again.
function stop(reason) {
  turn.stopped ||= reason;
  turn.budget = -1;
  throw new Error(turn.stopped);
}

helpers.at = function (site, value) {
  if (--turn.budget < 0) stop('it ran for too many statements');
  turn.site = site;
  if (--untilClockCheck === 0) {
    untilClockCheck = STATEMENTS_BETWEEN_CLOCK_CHECKS;
    if (isOvertime()) stop('it ran for too long');
  }
  return value;
};

// A call on the record that has this handle, or with null, on none.
function hostOn(handle, name, args) {
  if (turn.stopped) stop('');
  turn.budget -= STATEMENTS_A_HOST_CALL;
  if (handle !== null) turn.clockReads = 0;
  const reply = callHost(name, turn.site, handle, args.length ? stringify(args) : '[]');
  if (reply === null) stop('the cascade was stopped');
  return parse(reply);
}

function host(name, ...args) {
  return hostOn(null, name, args);
}

// Asked for only when needed, so that a run which ignores the time can be repeated at any other.
// It stands still, but for a script that touches no record and keeps reading it: that is how a scoped one sleeps.
function clock() {
  turn.clock ??= host('seconds') * SECOND;
  return turn.clock + Math.max(++turn.clockReads - CLOCK_READS_OF_A_WAIT, 0) * SECOND;
}

// Every name that has been a variable in any step. A run that reads one is never repeated (reruns.py).
const variableNames = new Set();

function declareShared(name) {
  if (variableNames.has(name)) return;
  variableNames.add(name);
  noteVariable(stringify(String(name)));
}

function setShared(name) {
  declareShared(name);
  turn.set.add(name);
}

// Notes that the script looks at something that other scripts can set. What it does to an object is not seen.
function sharedValue(name, value) {
  if (!turn.set.has(name)) turn.read.add(name);
  if (typeof value === 'object' && value !== null) turn.set.add(name);
  return value;
}

function nothing() {}

// An array that also answers as the Java list that the platform gives.
function javaList(items, showsBrackets = true) {
  const methods = {
    size: () => items.length,
    get: (index) => items[index],
    isEmpty: () => !items.length,
    contains: (item) => items.includes(textOf(item)),
    toArray: () => [...items],
    toString: () => (showsBrackets ? `[${items.join(', ')}]` : items.join()),
  };
  for (const [name, value] of Object.entries(methods)) Object.defineProperty(items, name, { value });
  return items;
}

// Methods that have no effect on any record.
function ignoring(names) {
  return Object.fromEntries(names.split(' ').map((name) => [name, nothing]));
}
