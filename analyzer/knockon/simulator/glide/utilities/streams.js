// Optional and Stream, which hold what a GlideQuery finds. Neither does any work until its value is asked for.

// The function that gives each Optional its value, and the one that gives each Stream its items.
const suppliers = new WeakMap();

function supplied(type, supplier) {
  const made = Object.create(type.prototype);
  suppliers.set(made, supplier);
  return made;
}

function Optional() {
  return unmodelled('Optional.constructor');
}

function lazily(supplier) {
  let held;
  return supplied(Optional, () => (held ??= [supplier()])[0]);
}

function heldBy(optional) {
  if (!suppliers.has(optional)) return guess(), unknown();
  const value = suppliers.get(optional)();
  if (isUnknown(value)) guess();
  return value;
}

const whenPresent = (optional, action) => (isNull(heldBy(optional)) ? undefined : action(heldBy(optional)));

Object.assign(Optional.prototype, {
  get() {
    if (isNull(heldBy(this))) throw new Error('get() was called on an empty Optional');
    return heldBy(this);
  },
  orElse(fallback) {
    return heldBy(this) ?? fallback;
  },
  isPresent() {
    return !isNull(heldBy(this));
  },
  isEmpty() {
    return isNull(heldBy(this));
  },
  ifPresent(action) {
    whenPresent(this, action);
  },
  map(action) {
    return lazily(() => whenPresent(this, action));
  },
  flatMap(action) {
    return lazily(() => whenPresent(this, (value) => heldBy(action(value))));
  },
  filter(test) {
    return lazily(() => whenPresent(this, (value) => (truthy(test(value)) ? value : undefined)));
  },
});

checked(
  'Optional',
  Object.assign(Optional, {
    of(value) {
      if (isNull(value)) throw new Error('Optional.of() was given no value');
      return lazily(() => value);
    },
    empty: () => lazily(nothing),
    lazy: lazily,
  }),
);

function Stream() {
  return unmodelled('Stream.constructor');
}

const streamOf = (generator) => supplied(Stream, generator);

function itemsOf(stream) {
  return suppliers.has(stream) ? suppliers.get(stream)() : (guess(), []);
}

// A method that gives a new stream, from a generator over this one's items.
function piping(generator) {
  return function (argument) {
    return streamOf(() => generator(itemsOf(this), argument));
  };
}

function* firstOf(items, count) {
  let left = +count;
  if (left > 0) for (const item of items) if ((yield item, --left <= 0)) return;
}

Object.assign(Stream.prototype, {
  map: piping(function* (items, action) {
    for (const item of items) yield action(item);
  }),
  flatMap: piping(function* (items, action) {
    for (const item of items) yield* itemsOf(action(item));
  }),
  filter: piping(function* (items, test) {
    for (const item of items) if (truthy(test(item))) yield item;
  }),
  limit: piping(firstOf),
  chunk: piping(function* (items, count) {
    let batch = [];
    for (const item of items) if (batch.push(item) >= count) yield batch, (batch = []);
    if (batch.length) yield batch;
  }),
  forEach(action) {
    for (const item of itemsOf(this)) action(item);
  },
  reduce(action, first) {
    let total = first;
    for (const item of itemsOf(this)) total = action(total, item);
    return total;
  },
  some(test) {
    for (const item of itemsOf(this)) if (truthy(test(item))) return true;
    return false;
  },
  every(test) {
    return !this.some((item) => !truthy(test(item)));
  },
  find(test) {
    const [found] = itemsOf(test ? this.filter(test) : this);
    return lazily(() => found);
  },
  toArray(count) {
    if (count > 100) host('doubt', 'asks a Stream for an array of over 100 items, which it may refuse');
    return [...firstOf(itemsOf(this), count)];
  },
});

checked('Stream', Object.assign(Stream, { fromArray: (list) => streamOf(() => list) }));
partialClass('Optional', Optional);
partialClass('Stream', Stream);
