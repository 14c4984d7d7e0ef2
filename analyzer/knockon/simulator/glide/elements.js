// GlideElement: a field of a record, or of the record that a dot-walk leads to.

const STRING_METHODS = new Set(
  ('charAt charCodeAt concat endsWith includes indexOf lastIndexOf localeCompare match padEnd padStart replace ' +
    'replaceAll search slice split startsWith substr substring toLowerCase toUpperCase trim').split(' '),
);
// Catalog variables and the like look like fields, but live in other tables.
const CONTAINERS = new Set(['variables', 'variable_pool', 'vars']);

// Field names are in lower case, so a name with a capital is a method.
function isFieldName(key) {
  return key === key.toLowerCase();
}

function elementOf(handle, path) {
  const place = { handle, path };
  const element = new Proxy(place, elementTraps);
  elements.set(element, place);
  return element;
}

// The field, or undefined where it is certain not to exist (P89).
function fieldOf(handle, path) {
  if (CONTAINERS.has(path.at(-1))) {
    host('gap', `uses ${path.at(-1)}, whose values are not simulated`);
    return unknown();
  }
  return hostOn(handle, 'has', [path]) ? elementOf(handle, path) : undefined;
}

// A dot-walked field belongs to a record that no save will reach.
function assign({ handle, path }, value, call = 'assign') {
  if (path.length === 1) hostOn(handle, call, [path[0], fieldTextOf(value)]);
}

// Gives what `action` makes of the field's value, or an unknown.
function reading(element, action) {
  const value = settle(element);
  return isUnknown(value) ? value : action(value);
}

function oldReading(element) {
  const { handle, path } = elements.get(element);
  return path.length === 1 ? readingOf(hostOn(handle, 'old', [path[0]])) : settle(element);
}

function hasChanged(element) {
  const before = oldReading(element);
  return isUnknown(before) ? before : reading(element, (now) => now.value !== before.value);
}

function changedWith(element, side, wanted) {
  if (!truthy(hasChanged(element))) return false;
  const value = settle(wanted);
  if (isUnknown(side) || isUnknown(value)) return unknown();
  const text = textOf(value);
  return side.type === 'boolean' ? side.primitive === (text === 'true' || text === '1') : looselyEqual(side, text);
}

function columnOf(element) {
  const { handle, path } = elements.get(element);
  return hostOn(handle, 'column', [path]);
}

function GlideElement() {}

Object.assign(GlideElement.prototype, {
  [Symbol.toPrimitive](hint) {
    const value = settle(this);
    if (isUnknown(value)) return `${value}`;
    return hint === 'string' ? value.text : value.primitive;
  },
  toString() {
    return reading(this, (value) => value.text);
  },
  valueOf() {
    return reading(this, (value) => value.primitive);
  },
  // JSON.stringify sees a field as an object with no members of its own.
  toJSON: () => ({}),
  nil() {
    return isNil(this);
  },
  isNil() {
    return isNil(this);
  },
  hasValue() {
    return !isNil(this);
  },
  getValue() {
    return reading(this, (value) => value.value || null);
  },
  getDisplayValue(longest) {
    const { handle, path } = elements.get(this);
    const shown = fromStored(hostOn(handle, 'display', [path]));
    return strict((text) => (longest > 0 ? text.slice(0, longest) : text))(shown);
  },
  getChoiceValue() {
    return this.getDisplayValue();
  },
  getHTMLValue() {
    return this.toString();
  },
  setValue(value) {
    assign(elements.get(this), value);
  },
  setDisplayValue(value) {
    assign(elements.get(this), value, 'assign_display');
  },
  changes() {
    return hasChanged(this);
  },
  changesTo(value) {
    return changedWith(this, settle(this), value);
  },
  changesFrom(value) {
    return changedWith(this, oldReading(this), value);
  },
  getRefRecord() {
    const { handle, path } = elements.get(this);
    return reading(this, () => recordOf(hostOn(handle, 'follow', [path])));
  },
  getJournalEntry() {
    const { handle, path } = elements.get(this);
    // The platform puts a header with the time and the author's name above the entry.
    const entry = hostOn(handle, 'journal', [path.at(-1)]);
    return entry && unknown(`${UNKNOWN}\n${entry}`);
  },
  setJournalEntry(value) {
    this.setValue(value);
  },
  getGlideObject() {
    return reading(this, (value) => new (value.type === 'date' ? GlideDate : GlideDateTime)(value.value));
  },
  dateNumericValue() {
    return reading(this, (value) => millisecondsOf(value.value) || 0);
  },
  setDateNumericValue(milliseconds) {
    this.setValue(holdsUnknown(milliseconds) ? unknown() : dateTimeText(+milliseconds));
  },
  getDurationValue() {
    return reading(this, (value) => value.value && new GlideDuration(value.value).getDurationValue());
  },
  getName() {
    return elements.get(this).path.at(-1);
  },
  getLabel() {
    return columnOf(this).label;
  },
  getTableName() {
    return elements.get(this).path.length > 1 ? columnOf(this).table : this.getGlideRecord().getTableName();
  },
  getBaseTableName() {
    return host('table', columnOf(this).table).chain.at(-1);
  },
  getGlideRecord() {
    const { handle, path } = elements.get(this);
    return recordOf(path.length > 1 ? hostOn(handle, 'follow', [path.slice(0, -1)]) : handle);
  },
  getReferenceTable() {
    const { reference } = columnOf(this);
    return reference.startsWith('?') ? unmodelled('GlideElement.getReferenceTable') : reference;
  },
  getChoices() {
    const { choices } = columnOf(this);
    return choices.length ? javaList(choices) : unmodelled('GlideElement.getChoices');
  },
  getED() {
    return partial('GlideElementDescriptor', { getName: () => this.getName(), getLabel: () => this.getLabel() });
  },
  setError(message) {
    host('effect', 'error', `${this.getLabel()}: ${textOf(message)}`);
  },
});
api.GlideElement = GlideElement;

const elementTraps = {
  get(place, key, self) {
    if (key in GlideElement.prototype || typeof key === 'symbol') return GlideElement.prototype[key];
    if (key === 'length' || STRING_METHODS.has(key)) {
      // An empty field has none of these (P88).
      return reading(self, ({ value, text }) =>
        value === '' ? undefined : key === 'length' ? text.length : text[key].bind(text),
      );
    }
    if (!isFieldName(key)) return named(`GlideElement.${key}`, 'unknown-call');
    return key.startsWith('ref_') ? self : fieldOf(place.handle, [...place.path, key]);
  },
  set: () => true,
  ownKeys: () => [],
  getPrototypeOf: () => GlideElement.prototype,
};
